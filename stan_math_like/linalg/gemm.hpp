// The two routines in which all dense algebra spends its time: the matrix product and the triangular solve.
//
// Large ones run on the cores that chains leave free. The order of each element's sum depends on the sizes alone, so
// the number of threads never changes a bit.
#pragma once

#include "stan_math_like/linalg/dense.hpp"
#include "stan_math_like/linalg/kernels.hpp"

namespace stan_math_like::detail {

/// `c += factor * a * b`, on `part` of `c` only. `c` must not overlap `a` or `b`.
void add_product(double factor, matrix_ref a, matrix_ref b, matrix_ref c, triangle part = triangle::whole,
                 const dense_kernels& kernels = usable_dense_kernels().front());

/// `b = inverse(t) * b`. Only `part` of `t`, lower or upper, is read.
void solve_triangular(matrix_ref t, triangle part, matrix_ref b,
                      const dense_kernels& kernels = usable_dense_kernels().front());

}  // namespace stan_math_like::detail
