// Coordinates in which the parameters are close to independent, by a sparse and triangular change.
//
// Coordinate j becomes w_j = x_j + sum(weight * x_i) over the terms of j, whose sources i all come later in `order`.
// For a normal of precision L D L', with L a unit triangle, these are the weights in L, and the w have the precisions
// D.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace stan_math_like::detail {

/// Write x = T w. With no terms, T is the identity.
struct sparse_basis {
  /// The coordinates that have terms, from 0, and where the terms of each end.
  std::vector<std::uint32_t> order, ends;
  std::vector<std::uint32_t> sources;
  std::vector<double> weights;

  bool empty() const { return order.empty(); }
  /// Coordinates must come in their order.
  void add_term(std::uint32_t coordinate, std::uint32_t source, double weight);
  /// Throws std::invalid_argument unless it is as described.
  void check(std::size_t dimension) const;

  // Each works in place.
  /// T w.
  void to_plain(std::span<double> position) const;
  void to_basis(std::span<double> position) const;
  /// T' g.
  void gradient_to_basis(std::span<double> gradient) const;
  void gradient_to_plain(std::span<double> gradient) const;
};

}  // namespace stan_math_like::detail
