// Builds tensors from lists, and holds gradients to finite differences.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <string>
#include <vector>

#include "stan_math_like/generated.hpp"
#include "stan_math_like/values/elements.hpp"

namespace stan_math_like::detail::lang {

using numbers = std::vector<double>;
using ::testing::DoubleNear;
using ::testing::HasSubstr;
using ::testing::Pointwise;

inline tensor tensor_of(const shape& type, const numbers& values) {
  return generate(type, [&](std::size_t i) { return values.at(i); });
}
inline tensor vector_of(const numbers& values) { return tensor_of(line_of(base::vector, values.size()), values); }
inline numbers values_in(const tensor& x) { return {x.values(), x.values() + x.length()}; }

/// Irregular values between -1 and 1.
inline numbers scattered(std::size_t size) {
  numbers values(size);
  for (std::size_t i = 0; i < size; ++i) values[i] = std::sin(1.7 * static_cast<double>(i * i + 1));
  return values;
}

template <typename Error>
std::string error_of(const std::function<void()>& action) {
  const tape_scope tape;
  try {
    action();
    settle_checks();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

using scalar_function = std::function<real(const tensor&)>;

inline void expect_gradient(const scalar_function& f, const numbers& point, double tolerance = 1e-6) {
  constexpr double step = 1e-5;
  const auto shifted = [&](std::size_t i, double by) {
    const tape_scope tape;
    numbers moved = point;
    moved[i] += by;
    return f(vector_of(moved)).val();
  };
  numbers expected;
  for (std::size_t i = 0; i < point.size(); ++i)
    expected.push_back((shifted(i, step) - shifted(i, -step)) / (2 * step));

  const tape_scope tape;
  const tensor x(line_of(base::vector, point.size()), make_variables(vector_of(point).elements()));
  f(x).grad();
  const double* const found = adjoints_of(x.elements());
  EXPECT_THAT(numbers(found, found + point.size()), Pointwise(DoubleNear(tolerance), expected));
}

/// A sum in which every element of `x` counts differently.
inline real mixed(const tensor& x) { return dot_product(to_vector(x), vector_of(scattered(x.length()))); }

}  // namespace stan_math_like::detail::lang
