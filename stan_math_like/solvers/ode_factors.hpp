// The linear systems of an implicit step: one factorisation of I - gamma J serves the state and all its sensitivities.
#pragma once

#include "stan_math_like/solvers/linearize.hpp"

namespace stan_math_like::detail::lang {

/// LU with partial pivoting. It passes over zeros, so a banded or sparse system costs little more than its entries.
class newton_factors {
 public:
  explicit newton_factors(std::size_t size)
      : size_(size), work_(size * size), order_(size), pivots_(size), ends_(2 * size) {}

  /// Keeps the Jacobian by the state that `local` has just found.
  void take(const linearization& local, bool transposes);
  /// False if the matrix is singular.
  bool factor(double gamma);
  /// Both have rows of `width` elements.
  void solve(const double* b, double* x, std::size_t width) const;

 private:
  struct term {
    jacobian_entry at;
    double value;
  };

  std::size_t size_;
  pooled_vector<term> jacobian_;
  pooled_vector<double> work_;  // Row by row.
  pooled_vector<std::size_t> order_;
  pooled_vector<double> pivots_;  // Inverted.
  /// The rows of L from the first, and then those of U from the last, without their diagonals; and where each ends.
  pooled_vector<term> factors_;
  pooled_vector<std::size_t> ends_;
};

}  // namespace stan_math_like::detail::lang
