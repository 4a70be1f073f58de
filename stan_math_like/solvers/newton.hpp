// Newton's method for a system of equations.
#pragma once

#include "stan_math_like/linalg/factorisations.hpp"
#include "stan_math_like/solvers/linearize.hpp"

namespace stan_math_like::detail::lang {

/// Solves with a Jacobian whose rows are first brought to one size, so that the units of an equation choose no pivot.
class jacobian_factors {
 public:
  explicit jacobian_factors(linearization& local);

  dense solve(matrix_ref b) const { return factors_.solve(weighted(b)); }

 private:
  dense weighted(matrix_ref rows) const;

  dense weights_;
  lu_factors factors_;
};

/// Moves the column `x` to a root, and leaves the derivatives there in `local`. If it fails, `x` stays as it was.
bool solve_by_newton(function_ref<tensor(const tensor&)> residual, linearization& local, tolerances limits, dense& x);

}  // namespace stan_math_like::detail::lang
