// Untyped functions of whole arrays, shared by `matrix_cl` and the run time of Stan programs. Most are compositions,
// and fuse with their neighbours.
#pragma once

#include "stan_math_like/linalg/diagonal.hpp"
#include "stan_math_like/rev/operations.hpp"

namespace stan_math_like::detail {

/// The result of a reduction along `along`, repeated to the shape of `like`.
array spread(axis along, const array& reduced, const array& like);

array minimum(axis along, const array& x);
array log_sum_exp(axis along, const array& x);
array softmax(axis along, const array& x);
array log_softmax(axis along, const array& x);
array mean(axis along, const array& x);
/// The sample variance; of one element, 0.
array variance(axis along, const array& x);

// These four force their arguments, and run on the host.

/// In column-major order.
array cumulative_sum(const array& x);
/// The log density of a mixture, summed over observations, each of which has `count` consecutive `log_densities`.
var log_mixture(const array& weights, const array& log_densities, std::size_t count);
/// The positions of the elements by rising value times `sign`; ties keep their order. NaN is a std::domain_error.
pooled_vector<int> sorted_positions(const char* function, const array& x, double sign);
/// The elements in that order.
array sorted(const char* function, const array& x, double sign);

array append_row(const array& top, const array& bottom);
array append_col(const array& left, const array& right);

/// `whole`, with `part` in place of the elements of the view `steps`, which has the shape of `part`.
array with_view_replaced(const array& whole, strides steps, const array& part);

}  // namespace stan_math_like::detail
