// Stan's functions of dense and sparse linear algebra, and its Gaussian process covariances, over linalg/.
#pragma once

#include <tuple>

#include "stan_math_like/builtins/complex.hpp"
#include "stan_math_like/values/tensor.hpp"

namespace stan_math_like::detail::lang {

/// What `quad_form` gives: a matrix, or for a vector one element, which `real(...)` reads.
struct matrix_or_real : tensor {
  explicit operator real() const { return (*this)[0]; }
};

tensor crossprod(const tensor& x);
tensor tcrossprod(const tensor& x);
tensor multiply_lower_tri_self_transpose(const tensor& x);
tensor symmetrize_from_lower_tri(const tensor& x);
matrix_or_real quad_form(const tensor& a, const tensor& b);
matrix_or_real quad_form_sym(const tensor& a, const tensor& b);
real trace(const tensor& x);
real trace_dot(const tensor& a, const tensor& b);
real trace_quad_form(const tensor& a, const tensor& b);
real trace_gen_quad_form(const tensor& d, const tensor& a, const tensor& b);
tensor matrix_power(const tensor& x, int n);
tensor matrix_exp(const tensor& x);
tensor matrix_exp_multiply(const tensor& a, const tensor& b);
tensor scale_matrix_exp_multiply(real t, const tensor& a, const tensor& b);

tensor cholesky_decompose(const tensor& x);
tensor mdivide_left(const tensor& a, const tensor& b);
tensor mdivide_left_spd(const tensor& a, const tensor& b);
tensor mdivide_left_tri_low(const tensor& a, const tensor& b);
tensor mdivide_right(const tensor& b, const tensor& a);
tensor mdivide_right_spd(const tensor& b, const tensor& a);
tensor mdivide_right_tri_low(const tensor& b, const tensor& a);
tensor inverse(const tensor& x);
tensor inverse_spd(const tensor& x);
tensor chol2inv(const tensor& factor);
tensor generalized_inverse(const tensor& x);
real determinant(const tensor& x);
real log_determinant(const tensor& x);
real log_determinant_spd(const tensor& x);

std::tuple<tensor, tensor> eigendecompose_sym(const tensor& x);
tensor eigenvalues_sym(const tensor& x);
tensor eigenvectors_sym(const tensor& x);
std::tuple<tensor, tensor> qr(const tensor& x);
std::tuple<tensor, tensor> qr_thin(const tensor& x);
tensor qr_Q(const tensor& x);
tensor qr_R(const tensor& x);
tensor qr_thin_Q(const tensor& x);
tensor qr_thin_R(const tensor& x);
std::tuple<tensor, tensor, tensor> svd(const tensor& x);
tensor svd_U(const tensor& x);
tensor svd_V(const tensor& x);
tensor singular_values(const tensor& x);

std::tuple<tensor, tensor, tensor> csr_extract(const tensor& x);
tensor csr_extract_w(const tensor& x);
tensor csr_extract_v(const tensor& x);
tensor csr_extract_u(const tensor& x);
tensor csr_to_dense_matrix(int rows, int cols, const tensor& w, const tensor& v, const tensor& u);
tensor csr_matrix_times_vector(int rows, int cols, const tensor& w, const tensor& v, const tensor& u, const tensor& b);

// Each `x` is an array of reals or of vectors. A length scale may be an array, with one for each dimension.
tensor gp_dot_prod_cov(const tensor& x, real sigma);
tensor gp_dot_prod_cov(const tensor& x1, const tensor& x2, real sigma);
tensor gp_exp_quad_cov(const tensor& x, real sigma, arg length_scale);
tensor gp_exp_quad_cov(const tensor& x1, const tensor& x2, real sigma, arg length_scale);
tensor gp_exponential_cov(const tensor& x, real sigma, arg length_scale);
tensor gp_exponential_cov(const tensor& x1, const tensor& x2, real sigma, arg length_scale);
tensor gp_matern32_cov(const tensor& x, real sigma, arg length_scale);
tensor gp_matern32_cov(const tensor& x1, const tensor& x2, real sigma, arg length_scale);
tensor gp_matern52_cov(const tensor& x, real sigma, arg length_scale);
tensor gp_matern52_cov(const tensor& x1, const tensor& x2, real sigma, arg length_scale);
tensor gp_periodic_cov(const tensor& x, real sigma, real length_scale, real period);
tensor gp_periodic_cov(const tensor& x1, const tensor& x2, real sigma, real length_scale, real period);

}  // namespace stan_math_like::detail::lang
