// Changes a diagonal lazily, so that a covariance matrix goes on in one pass and need not leave the device.
#pragma once

#include "stan_math_like/expr/array.hpp"

namespace stan_math_like::detail {

/// A matrix with fewer rows costs less to write in place than to rebuild.
inline constexpr int least_lazy_square = 64;

/// `square`, with `diagonal`, a vector or a scalar, in place of its own.
array with_diagonal(const array& square, const array& diagonal);

}  // namespace stan_math_like::detail
