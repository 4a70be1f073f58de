// A question about a function's second derivatives at one point, with room for the answer.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <span>

#include "stan_math_like/plan/tangent_kind.hpp"
#include "stan_math_like/replay/sparse_hessian.hpp"

namespace stan_math_like {
namespace detail {
class term_graph;
}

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

  /// In place of both: for a graph that has the Hessian in the `latent` coordinates, and its derivatives.
  std::unique_ptr<detail::term_graph>* terms = nullptr;
  std::span<const std::uint32_t> latent = {};
  /// Whether another point may have such a graph, though this one has none.
  bool is_about_the_point = false;
};

}  // namespace stan_math_like
