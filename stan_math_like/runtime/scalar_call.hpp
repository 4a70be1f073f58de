// Runs a row on scalars, with no graph of arrays and no plan. The code comes from the same text and the same
// differentiation as a fused kernel's, and is made once per thread for each mix of variables and constants.
#pragma once

#include "stan_math_like/expr/primitive.hpp"

namespace stan_math_like::detail {

/// Checks the arguments and returns the value. Fills `partials[i]` for each bit i of `active`.
double call_on_scalars(const primitive& row, kept_terms kept, unsigned active, const double* arguments,
                       double* partials);

/// Throws the std::domain_error for argument `i` of a row, unless its rule allows `value`.
void check_rule(const primitive& row, std::size_t i, double value);

/// The row's first broken rule or relation, which must exist. Its `holds` is not set.
relation first_failure(const primitive& row, const double* arguments);

}  // namespace stan_math_like::detail
