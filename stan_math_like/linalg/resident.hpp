// Dense algebra whose results stay on the device, as nodes of the graph, so that a covariance matrix, its factor and
// all their adjoints never cross to the host.
//
// Each function gives no array if the host should do the work: the section is on the host, the operands are small or
// would cost more to move than to use, the device has failed, or the host has an error to report. Sizes are not
// checked.
#pragma once

#include "stan_math_like/linalg/dense.hpp"

namespace stan_math_like::detail {

array resident_product(const array& a, const array& b);
array resident_self_product(const array& a);
array resident_cholesky(const array& a);
/// inverse(lower) * b, or inverse(lower') * b.
array resident_solve(const array& lower, bool transpose, const array& b);
array resident_cumulative_sum(const array& x);

/// Whether `x` is a result of these functions that nothing has forced.
inline bool is_resident(const array& x) { return x->kind == node_kind::dense; }
/// Then it is lower triangular, with a positive diagonal.
bool is_resident_factor(const array& x);

/// For the host's own routines, with a copy each way. False, with `c` as it was, if the device did not do it.
bool try_product_on_device(double factor, matrix_ref a, matrix_ref b, matrix_ref c, triangle part);

}  // namespace stan_math_like::detail
