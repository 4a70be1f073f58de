// Dense algebra on untyped arrays. Each operation forces its operands, runs on the host, and puts one callback on the
// tape, unless resident.hpp takes it. A wrong size is a std::invalid_argument, and a matrix outside the domain a
// std::domain_error.
//
// As in Stan, the gradient by a symmetric matrix may be split between its two triangles in any way.
#pragma once

#include <string_view>

#include "stan_math_like/linalg/product.hpp"
#include "stan_math_like/rev/var.hpp"

namespace stan_math_like::detail {

/// a * a', exactly symmetric.
array self_product(const array& a);
/// The lower triangle, and zeros.
array lower_triangle(const array& a);
/// The lower triangle, and its mirror image.
array mirrored_lower(const array& a);
/// b' * a * b. If `symmetric`, `a` must be so, and the result is exactly so.
array quadratic_form(const array& a, const array& b, bool symmetric);
/// The trace of a * b, without the product.
var product_trace(std::string_view function, const array& a, const array& b);
/// The trace of b' * a * b.
var quadratic_trace(const array& a, const array& b);
array matrix_exponential(const array& a);
array integer_power(const array& a, int exponent);

/// The lower factor of a symmetric, positive definite matrix. The names are for messages.
array cholesky(std::string_view function, std::string_view argument, const array& a);
/// The sum of the logarithms of the diagonal: half the log determinant, for a Cholesky factor.
var log_diagonal_sum(const array& a);
array lazy_log_diagonal_sum(const array& a);

enum class system_matrix {
  general,
  positive_definite,
  lower,             ///< Only the lower triangle is read.
  lower_transposed,  ///< The transpose of that triangle.
};

/// inverse(a) * b.
array solve(std::string_view function, system_matrix kind, const array& a, const array& b);
/// b * inverse(a), for any kind but `lower_transposed`.
array solve_right(std::string_view function, system_matrix kind, const array& b, const array& a);
array invert(std::string_view function, system_matrix kind, const array& a);
/// inverse(factor * factor').
array invert_from_cholesky(std::string_view function, const array& factor);
/// The Moore-Penrose inverse.
array pseudo_inverse(const array& a);
var determinant_of(const array& a);
var log_abs_determinant(const array& a);
var log_determinant_positive(const array& a);

struct eigen_arrays {
  array vectors;
  array values;
};
eigen_arrays symmetric_eigen(std::string_view function, const array& a);

struct qr_arrays {
  array q;
  array r;
};
qr_arrays thin_qr(const array& a);
/// The square Q. For a tall matrix its last columns are arbitrary, so one that holds variables is refused.
array full_q(const array& a);
/// R with as many rows as `a`.
array full_r(const array& a);

struct svd_arrays {
  array u;
  array values;
  array v;
};
svd_arrays thin_svd(std::string_view function, const array& a);

}  // namespace stan_math_like::detail
