// Holds a function of matrices to central differences.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <vector>

#include "stan_math_like/linalg/dense.hpp"
#include "stan_math_like/rev/stored.hpp"
#include "stan_math_like/support/rng.hpp"
#include "test/infer/files.hpp"

namespace stan_math_like::detail::test {

using arrays = std::vector<array>;

/// A matrix from its rows.
inline array matrix_of(const std::vector<std::vector<double>>& rows) {
  dense x(rows.size(), rows.front().size());
  for (std::size_t i = 0; i < x.rows; ++i) {
    for (std::size_t j = 0; j < x.cols; ++j) x(i, j) = rows[i][j];
  }
  return std::move(x).release();
}

/// Uniform on (-1, 1), plus `ridge` on the diagonal.
inline dense random_matrix(rng& random, std::size_t rows, std::size_t cols, double ridge = 0) {
  dense x(rows, cols);
  for (std::size_t j = 0; j < cols; ++j) {
    for (std::size_t i = 0; i < rows; ++i) x(i, j) = 2 * random.uniform() - 1 + (i == j ? ridge : 0);
  }
  return x;
}

/// A sum in which each element has its own weight.
inline var weighted_sum(const array& x) {
  var sum;
  for (std::size_t i = 0; i < x.size(); ++i) sum += element(x, i) * std::sin(1 + 0.7 * static_cast<double>(i));
  return sum;
}

/// Along a random direction in each argument: with all of them variables, and with that one alone, whose elements then
/// lie scattered on the tape.
inline void expect_gradient(const arrays& at, const std::function<var(const arrays&)>& function) {
  rng random(11);
  for (std::size_t which = 0; which < at.size(); ++which) {
    const dense direction = random_matrix(random, at[which].size(), 1);
    const auto moved_by = [&](var step) {
      arrays moved = at;
      for (std::size_t i = 0; i < direction.rows; ++i) {
        set_element(moved[which], i, element(at[which], i) + step * direction(i, 0));
      }
      return function(moved);
    };
    const tape_scope tape;
    constexpr double step = 1e-6;
    const double expected = (moved_by(constant(step)).val() - moved_by(constant(-step)).val()) / (2 * step);
    const double tolerance = 1e-6 * (1 + std::fabs(expected));

    const var along(0.0);
    moved_by(along).grad();
    EXPECT_NEAR(along.adj(), expected, tolerance) << "argument " << which << " alone";

    arrays variables;
    for (const array& x : at) variables.push_back(make_variables(x));
    function(variables).grad();
    double slope = 0;
    for (std::size_t i = 0; i < direction.rows; ++i) slope += adjoints_of(variables[which])[i] * direction(i, 0);
    EXPECT_NEAR(slope, expected, tolerance) << "argument " << which << " among all";
  }
}

}  // namespace stan_math_like::detail::test
