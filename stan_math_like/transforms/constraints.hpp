// Stan's constrained types: the transform from free values with its Jacobian, the inverse, and the check.
//
// Each function takes the two expressions in the declaration's angle brackets: lower and upper for `bounded`, offset
// and multiplier for `scaled`, either of which may be `none`. A container among them repeats along the array.
#pragma once

#include <cstdint>

#include "stan_math_like/values/tensor.hpp"

namespace stan_math_like::detail::lang {

enum class constraint : std::uint8_t {
  free,
  bounded,
  scaled,
  ordered,
  positive_ordered,
  simplex,
  unit_vector,
  sum_to_zero,  // A vector or a matrix.
  row_stochastic,
  column_stochastic,
  cholesky_factor_corr,
  cholesky_factor_cov,
  corr_matrix,
  cov_matrix
};

/// The type of the free values behind a variable. Throws std::invalid_argument if no such variable can exist.
shape free_shape(constraint rule, const shape& type);

/// Adds the log of the Jacobian's determinant to `jacobian`, unless that is null.
tensor constrain(constraint rule, const shape& type, const tensor& free, const arg& first, const arg& second,
                 running_sum* jacobian);
real constrain(constraint rule, real free, const arg& first, const arg& second, running_sum* jacobian);

/// A given value, moved just inside its type where the thread's `rounding_allowance` explains why it is not.
tensor without_rounding(constraint rule, const tensor& value, const arg& first, const arg& second);

/// `value` must satisfy the constraint.
tensor unconstrain(constraint rule, const tensor& value, const arg& first, const arg& second);

/// Throws std::domain_error, naming the variable and the element. The bounds of a lazy value are checked later.
void validate(const char* name, const arg& value, constraint rule, const arg& first = none, const arg& second = none);

}  // namespace stan_math_like::detail::lang
