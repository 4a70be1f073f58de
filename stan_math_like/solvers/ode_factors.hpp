// The linear systems of an implicit step: one factorisation of M - gamma J serves the state and all its sensitivities.
// J is the Jacobian by the state. M is the identity, or for a DAE the Jacobian by the state's derivative.
#pragma once

#include "stan_math_like/solvers/linearize.hpp"

namespace stan_math_like::detail::lang {

/// LU with partial pivoting. It passes over zeros, so a banded or sparse system costs little more than its entries.
class newton_factors {
 public:
  struct term {
    jacobian_entry at;
    double value;
  };

  explicit newton_factors(std::size_t size)
      : size_(size), work_(size * size), order_(size), pivots_(size), ends_(2 * size) {}

  /// Keeps the Jacobians that `local` has just found.
  void take(const linearization& local, bool transposes);
  /// Of `scale` M - `gamma` J. False if that is singular.
  bool factor(double gamma, double scale = 1);
  /// Both have rows of `width` elements.
  void solve(const double* b, double* x, std::size_t width) const;

  /// The entries of M, row by row.
  std::span<const term> mass() const { return mass_; }

 private:
  std::size_t size_;
  pooled_vector<term> jacobian_, mass_;
  pooled_vector<double> work_;  // Row by row.
  pooled_vector<std::size_t> order_;
  pooled_vector<double> pivots_;  // Inverted.
  /// The rows of L from the first, and then those of U from the last, without their diagonals; and where each ends.
  pooled_vector<term> factors_;
  pooled_vector<std::size_t> ends_;
};

}  // namespace stan_math_like::detail::lang
