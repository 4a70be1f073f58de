// A question about a function's second derivatives at one point, with room for the answer.
#pragma once

#include <cstddef>
#include <limits>
#include <span>

#include "stan_math_like/plan/tangent_kind.hpp"
#include "stan_math_like/replay/sparse_hessian.hpp"

namespace stan_math_like {

/// A model only passes it on. Its members are no part of the public interface.
struct hessian_query {
  std::span<const double> point;
  /// For the Hessian times `direction`.
  std::span<const double> direction = {};
  std::span<double> product = {};
  /// Or else for all of it.
  sparse_hessian* whole = nullptr;

  detail::tangent_kind kind = detail::tangent_kind::exact;
  /// A Hessian past either is not worked out.
  std::size_t most_entries = std::numeric_limits<int>::max();
  std::size_t most_products = std::numeric_limits<std::size_t>::max();

  double value = 0;
  /// Of one product, in tenths of a nanosecond, counted and not timed.
  std::size_t cost = 0;
  /// Why there is no answer.
  const char* refusal = "the model has no exact second derivatives";
  bool is_too_dense = false;
};

}  // namespace stan_math_like
