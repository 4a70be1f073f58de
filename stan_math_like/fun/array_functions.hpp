// Untyped functions of whole arrays, shared by `matrix_cl` and the run time of Stan programs. All but `cumulative_sum`
// are compositions, and fuse with their neighbours.
#pragma once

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

/// In column-major order. It forces `x`, and runs on the host.
array cumulative_sum(const array& x);

array append_row(const array& top, const array& bottom);
array append_col(const array& left, const array& right);

/// The row, or the column, of each element of such a matrix.
array row_numbers(std::size_t rows, std::size_t cols);
array column_numbers(std::size_t rows, std::size_t cols);

/// `whole`, with `part` in place of the elements of the view `steps`, which has the shape of `part`.
array with_view_replaced(const array& whole, strides steps, const array& part);

}  // namespace stan_math_like::detail
