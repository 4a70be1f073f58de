// The adjoints of the operations in resident.hpp.
#pragma once

#include "stan_math_like/expr/dense_routine.hpp"

namespace stan_math_like::detail {

extern const dense_rule product_rule;
extern const dense_rule self_product_rule;
extern const dense_rule cholesky_rule;
extern const dense_rule solve_rule;
extern const dense_rule transposed_solve_rule;
extern const dense_rule cumulative_sum_rule;

}  // namespace stan_math_like::detail
