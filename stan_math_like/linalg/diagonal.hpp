// Changes a diagonal lazily, so that a covariance matrix goes on in one pass and need not leave the device.
#pragma once

#include "stan_math_like/expr/array.hpp"

namespace stan_math_like::detail {

/// A matrix with fewer rows costs less to write in place than to rebuild.
inline constexpr int least_lazy_square = 64;

/// `square`, with the vector `diagonal` in place of its own.
array with_diagonal(const array& square, const array& diagonal);

/// `x`, which is `rows` by `cols`, with `added` added to its diagonal. Either may be a scalar.
array plus_diagonal(const array& x, const array& added, std::size_t rows, std::size_t cols);

/// The row, or the column, of each element of such a matrix.
array row_numbers(std::size_t rows, std::size_t cols);
array column_numbers(std::size_t rows, std::size_t cols);

}  // namespace stan_math_like::detail
