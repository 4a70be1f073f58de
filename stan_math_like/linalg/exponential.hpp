// The exponential of a plain matrix, and its derivative.
#pragma once

#include "stan_math_like/linalg/dense.hpp"

namespace stan_math_like::detail {

dense exponential(matrix_ref a);

/// Adds the derivative of the exponential at `at` along `direction`.
void add_exponential_slope(matrix_ref at, matrix_ref direction, matrix_ref into);

}  // namespace stan_math_like::detail
