// Newton's method for a system of equations.
#pragma once

#include "stan_math_like/linalg/factorisations.hpp"
#include "stan_math_like/solvers/linearize.hpp"
#include "stan_math_like/solvers/solvers.hpp"

namespace stan_math_like::detail::lang {

/// A function from `size` values to as many. Matrices are column-major, with one row for each output.
class equations {
 public:
  explicit equations(linearization& function)
      : size(function.form.size), value(size), jacobian(size * (size + function.form.columns())), function_(function) {}

  void find_value(const double* point);
  void find_derivatives(const double* point);

  const std::size_t size;
  pooled_vector<double> value;
  pooled_vector<double> jacobian;  // By the point, and then by the columns.

 private:
  linearization& function_;
};

/// Solves with a Jacobian whose rows are first brought to one size, so that the units of an equation choose no pivot.
class jacobian_factors {
 public:
  explicit jacobian_factors(equations& local);

  dense solve(matrix_ref b) const { return factors_.solve(weighted(b)); }

 private:
  dense weighted(matrix_ref rows) const;

  dense weights_;
  lu_factors factors_;
};

/// Moves the column `x` to a root, and leaves the derivatives there in `local`. If it fails, `x` stays as it was.
bool solve_by_newton(equations& local, tolerances limits, dense& x);

}  // namespace stan_math_like::detail::lang
