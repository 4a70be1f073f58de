#include "stan_math_like/builtins/algebra.hpp"

#include "stan_math_like/builtins/algebra_types.hpp"
#include "stan_math_like/builtins/reductions.hpp"
#include "stan_math_like/builtins/reshaping.hpp"
#include "stan_math_like/fun/covariance.hpp"
#include "stan_math_like/linalg/algebra.hpp"
#include "stan_math_like/linalg/sparse.hpp"
#include "stan_math_like/linalg/taped.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail::lang {
namespace {

tensor left_division(std::string_view function, system_matrix kind, const tensor& a, const tensor& b) {
  return {b.type(), solve(function, kind, a.as_matrix(), b.as_matrix())};
}

tensor right_division(std::string_view function, system_matrix kind, const tensor& b, const tensor& a) {
  return {b.type(), solve_right(function, kind, b.as_matrix(), a.as_matrix())};
}

tensor stationary(stationary_kernel kernel, const tensor& x1, const tensor& x2, real sigma, arg length_scale) {
  const length_scales scales =
      length_scale.is_scalar() ? length_scales{length_scale.scalar(), {}} : length_scales{{}, length_scale.lowered()};
  const array points = columns_of(x1);
  return matrix_tensor(stationary_covariance(kernel, points, &x1 == &x2 ? points : columns_of(x2), sigma, scales));
}

}  // namespace

tensor crossprod(const tensor& x) { return matrix_tensor(self_product(transposed(x.as_matrix()))); }
tensor tcrossprod(const tensor& x) { return matrix_tensor(self_product(x.as_matrix())); }
tensor multiply_lower_tri_self_transpose(const tensor& x) {
  return matrix_tensor(self_product(lower_triangle(x.as_matrix())));
}
tensor symmetrize_from_lower_tri(const tensor& x) { return matrix_tensor(mirrored_lower(x.as_matrix())); }

matrix_or_real quad_form(const tensor& a, const tensor& b) {
  return {matrix_tensor(quadratic_form(a.as_matrix(), b.as_matrix(), false))};
}
matrix_or_real quad_form_sym(const tensor& a, const tensor& b) {
  return {matrix_tensor(quadratic_form(a.as_matrix(), b.as_matrix(), true))};
}

real trace(const tensor& x) { return lang::sum(lang::diagonal(x)); }
real trace_dot(const tensor& a, const tensor& b) { return product_trace("trace_dot", a.as_matrix(), b.as_matrix()); }
real trace_quad_form(const tensor& a, const tensor& b) { return quadratic_trace(a.as_matrix(), b.as_matrix()); }
real trace_gen_quad_form(const tensor& d, const tensor& a, const tensor& b) {
  return product_trace("trace_gen_quad_form", d.as_matrix(), quadratic_form(a.as_matrix(), b.as_matrix(), false));
}

tensor matrix_power(const tensor& x, int n) {
  if (n < 0) throw std::domain_error(detail::concat("matrix_power: n is ", n, ", but must be nonnegative"));
  return matrix_tensor(integer_power(x.as_matrix(), n));
}

tensor matrix_exp(const tensor& x) { return matrix_tensor(matrix_exponential(x.as_matrix())); }
tensor matrix_exp_multiply(const tensor& a, const tensor& b) {
  check_multiplicable("matrix_exp_multiply", a.as_matrix(), b.as_matrix());
  return matrix_tensor(dense_product(matrix_exponential(a.as_matrix()), b.as_matrix()));
}
tensor scale_matrix_exp_multiply(real t, const tensor& a, const tensor& b) {
  return matrix_exp_multiply({a.type(), map<multiply_row>(var(t), a.elements())}, b);
}

tensor cholesky_decompose(const tensor& x) { return matrix_tensor(cholesky("cholesky_decompose", "m", x.as_matrix())); }

tensor mdivide_left(const tensor& a, const tensor& b) {
  return left_division("mdivide_left", system_matrix::general, a, b);
}
tensor mdivide_left_spd(const tensor& a, const tensor& b) {
  return left_division("mdivide_left_spd", system_matrix::positive_definite, a, b);
}
tensor mdivide_left_tri_low(const tensor& a, const tensor& b) {
  return left_division("mdivide_left_tri_low", system_matrix::lower, a, b);
}
tensor mdivide_right(const tensor& b, const tensor& a) {
  return right_division("mdivide_right", system_matrix::general, b, a);
}
tensor mdivide_right_spd(const tensor& b, const tensor& a) {
  return right_division("mdivide_right_spd", system_matrix::positive_definite, b, a);
}
tensor mdivide_right_tri_low(const tensor& b, const tensor& a) {
  return right_division("mdivide_right_tri_low", system_matrix::lower, b, a);
}

tensor inverse(const tensor& x) { return matrix_tensor(invert("inverse", system_matrix::general, x.as_matrix())); }
tensor inverse_spd(const tensor& x) {
  return matrix_tensor(invert("inverse_spd", system_matrix::positive_definite, x.as_matrix()));
}
tensor chol2inv(const tensor& factor) { return matrix_tensor(invert_from_cholesky("chol2inv", factor.as_matrix())); }
tensor generalized_inverse(const tensor& x) { return matrix_tensor(pseudo_inverse(x.as_matrix())); }
real determinant(const tensor& x) { return determinant_of(x.as_matrix()); }
real log_determinant(const tensor& x) { return log_abs_determinant(x.as_matrix()); }
real log_determinant_spd(const tensor& x) { return log_determinant_positive(x.as_matrix()); }

std::tuple<tensor, tensor> eigendecompose_sym(const tensor& x) {
  const eigen_arrays parts = symmetric_eigen("eigendecompose_sym", x.as_matrix());
  return {matrix_tensor(parts.vectors), flat_tensor(parts.values)};
}
tensor eigenvalues_sym(const tensor& x) {
  return flat_tensor(symmetric_eigen("eigenvalues_sym", x.as_matrix()).values);
}
tensor eigenvectors_sym(const tensor& x) {
  return matrix_tensor(symmetric_eigen("eigenvectors_sym", x.as_matrix()).vectors);
}

std::tuple<tensor, tensor> qr(const tensor& x) { return {qr_Q(x), qr_R(x)}; }
std::tuple<tensor, tensor> qr_thin(const tensor& x) {
  const qr_arrays parts = thin_qr(x.as_matrix());
  return {matrix_tensor(parts.q), matrix_tensor(parts.r)};
}
tensor qr_Q(const tensor& x) { return matrix_tensor(full_q(x.as_matrix())); }
tensor qr_R(const tensor& x) { return matrix_tensor(full_r(x.as_matrix())); }
tensor qr_thin_Q(const tensor& x) { return std::get<0>(qr_thin(x)); }
tensor qr_thin_R(const tensor& x) { return std::get<1>(qr_thin(x)); }

std::tuple<tensor, tensor, tensor> svd(const tensor& x) {
  const svd_arrays parts = thin_svd("svd", x.as_matrix());
  return {matrix_tensor(parts.u), flat_tensor(parts.values), matrix_tensor(parts.v)};
}
tensor svd_U(const tensor& x) { return std::get<0>(svd(x)); }
tensor singular_values(const tensor& x) { return std::get<1>(svd(x)); }
tensor svd_V(const tensor& x) { return std::get<2>(svd(x)); }

std::tuple<tensor, tensor, tensor> csr_extract(const tensor& x) {
  const csr_arrays sparse = csr_from_dense(x.as_matrix());
  return {flat_tensor(sparse.weights), flat_tensor(sparse.columns, base::integer),
          flat_tensor(sparse.starts, base::integer)};
}
tensor csr_extract_w(const tensor& x) { return std::get<0>(csr_extract(x)); }
tensor csr_extract_v(const tensor& x) { return std::get<1>(csr_extract(x)); }
tensor csr_extract_u(const tensor& x) { return std::get<2>(csr_extract(x)); }
tensor csr_to_dense_matrix(int rows, int cols, const tensor& w, const tensor& v, const tensor& u) {
  return matrix_tensor(csr_to_dense({rows, cols, w.elements(), v.elements(), u.elements()}));
}
tensor csr_matrix_times_vector(int rows, int cols, const tensor& w, const tensor& v, const tensor& u, const tensor& b) {
  return flat_tensor(csr_times_vector({rows, cols, w.as_matrix(), v.elements(), u.elements()}, b.as_matrix()));
}

tensor gp_dot_prod_cov(const tensor& x, real sigma) {
  const array points = columns_of(x);
  return matrix_tensor(dot_product_covariance(points, points, sigma));
}
tensor gp_dot_prod_cov(const tensor& x1, const tensor& x2, real sigma) {
  return matrix_tensor(dot_product_covariance(columns_of(x1), columns_of(x2), sigma));
}

tensor gp_exp_quad_cov(const tensor& x, real sigma, arg length_scale) {
  return gp_exp_quad_cov(x, x, sigma, length_scale);
}
tensor gp_exp_quad_cov(const tensor& x1, const tensor& x2, real sigma, arg length_scale) {
  return stationary(stationary_kernel::exp_quad, x1, x2, sigma, length_scale);
}

tensor gp_exponential_cov(const tensor& x, real sigma, arg length_scale) {
  return gp_exponential_cov(x, x, sigma, length_scale);
}
tensor gp_exponential_cov(const tensor& x1, const tensor& x2, real sigma, arg length_scale) {
  return stationary(stationary_kernel::exponential, x1, x2, sigma, length_scale);
}

tensor gp_matern32_cov(const tensor& x, real sigma, arg length_scale) {
  return gp_matern32_cov(x, x, sigma, length_scale);
}
tensor gp_matern32_cov(const tensor& x1, const tensor& x2, real sigma, arg length_scale) {
  return stationary(stationary_kernel::matern32, x1, x2, sigma, length_scale);
}

tensor gp_matern52_cov(const tensor& x, real sigma, arg length_scale) {
  return gp_matern52_cov(x, x, sigma, length_scale);
}
tensor gp_matern52_cov(const tensor& x1, const tensor& x2, real sigma, arg length_scale) {
  return stationary(stationary_kernel::matern52, x1, x2, sigma, length_scale);
}

tensor gp_periodic_cov(const tensor& x, real sigma, real length_scale, real period) {
  return gp_periodic_cov(x, x, sigma, length_scale, period);
}
tensor gp_periodic_cov(const tensor& x1, const tensor& x2, real sigma, real length_scale, real period) {
  return matrix_tensor(periodic_covariance(columns_of(x1), columns_of(x2), sigma, length_scale, period));
}

}  // namespace stan_math_like::detail::lang
