// Linear algebra for C++ programs, under Stan Math's names. Each function takes any mix of matrices of numbers and of
// `var`, and gives a `matrix_cl` or a scalar of the promoted type. doc/linear-algebra.md describes them.
#pragma once

#include <tuple>

#include "stan_math_like/fun/argument_checks.hpp"
#include "stan_math_like/fun/covariance.hpp"
#include "stan_math_like/fun/views.hpp"
#include "stan_math_like/linalg/algebra.hpp"
#include "stan_math_like/linalg/diagonal.hpp"
#include "stan_math_like/linalg/sparse.hpp"
#include "stan_math_like/rev/elementwise.hpp"

namespace stan_math_like {
namespace detail {

template <typename T>
concept dense_argument = array_operand<T>;
template <typename T>
concept scalar_argument = operand<T> && has_form<operand_form::scalar, T>;

/// The typed result of a function of `arguments`.
template <typename... T>
auto result_of(array result, const T&... /*arguments*/) {
  return typed<real_element<T...>, T...>(std::move(result));
}
template <typename... T>
auto result_of(var result, const T&... /*arguments*/) {
  return from_var<real_element<T...>>(result);
}

/// Points are columns, but a std::vector lists points of one dimension.
array points_of(const auto& x) { return lower(x); }
template <typename T>
array points_of(const std::vector<T>& x) {
  return transposed(lower(x));
}

template <operand T>
length_scales scales_of(const T& x) {
  if constexpr (scalar_argument<T>) {
    return {to_var(x), {}};
  } else {
    return {{}, lower(x)};
  }
}

/// The two forms of each stationary covariance function: of one set of points, and between two.
template <stationary_kernel Kernel>
struct stationary_function {
  auto operator()(const dense_argument auto& x1, const dense_argument auto& x2, const scalar_argument auto& sigma,
                  const operand auto& length_scale) const {
    return result_of(
        stationary_covariance(Kernel, points_of(x1), points_of(x2), to_var(sigma), scales_of(length_scale)), x1, x2,
        sigma, length_scale);
  }
  auto operator()(const dense_argument auto& x, const scalar_argument auto& sigma,
                  const operand auto& length_scale) const {
    return (*this)(x, x, sigma, length_scale);
  }
};

template <system_matrix Kind>
auto divide_left(std::string_view function, const auto& a, const auto& b) {
  return result_of(solve(function, Kind, lower(a), lower(b)), a, b);
}
template <system_matrix Kind>
auto divide_right(std::string_view function, const auto& b, const auto& a) {
  return result_of(solve_right(function, Kind, lower(b), lower(a)), a, b);
}

}  // namespace detail

/// `added` is a scalar, or has one element for each of the diagonal.
template <detail::dense_argument T, operand Added>
auto add_diag(const T& x, const Added& added) {
  const detail::array& all = detail::lower(x);
  if constexpr (detail::dense_argument<Added>) {
    check_size_match("add_diag", "the vector", added.size(), "the diagonal", std::min(all.rows(), all.cols()));
  }
  return detail::typed<detail::promoted_element<T, Added>, T>(
      detail::plus_diagonal(all, detail::lower(added), all.rows(), all.cols()));
}
auto diag_matrix(const detail::dense_argument auto& x) { return add_diag(constant(0, x.size(), x.size()), x); }
template <detail::graph_handle Matrix = matrix_cl<double>>
Matrix identity_matrix(int size) {
  return diag_matrix(rep_vector(1, size));
}

auto diag_pre_multiply(const detail::dense_argument auto& diagonal, const detail::dense_argument auto& x) {
  check_vector("diag_pre_multiply", "m1", diagonal);
  return elt_multiply(rowwise_broadcast(diagonal, cols(x)), x);
}
auto diag_post_multiply(const detail::dense_argument auto& x, const detail::dense_argument auto& diagonal) {
  check_vector("diag_post_multiply", "m2", diagonal);
  return elt_multiply(x, colwise_broadcast(diagonal, rows(x)));
}
/// Divides each column of `x`, in place, by a scalar or element by element by a vector.
template <typename T, operand Divisor>
void divide_columns(matrix_cl<T>& x, const Divisor& divisor) {
  x = elt_divide(x, rowwise_broadcast(as_column_vector_or_scalar(divisor)));
}

auto matrix_vector_multiply(const detail::dense_argument auto& a, const detail::dense_argument auto& b) {
  return multiply(a, b);
}
auto tcrossprod(const detail::dense_argument auto& a) {
  return detail::result_of(detail::self_product(detail::lower(a)), a);
}
auto multiply_transpose(const detail::dense_argument auto& a) { return tcrossprod(a); }
auto crossprod(const detail::dense_argument auto& a) {
  return detail::result_of(detail::self_product(detail::transposed(detail::lower(a))), a);
}
auto multiply_lower_tri_self_transpose(const detail::dense_argument auto& a) {
  return detail::result_of(detail::self_product(detail::lower_triangle(detail::lower(a))), a);
}
auto symmetrize_from_lower_tri(const detail::dense_argument auto& a) {
  return detail::result_of(detail::mirrored_lower(detail::lower(a)), a);
}
auto symmetrize_from_upper_tri(const detail::dense_argument auto& a) {
  check_square("symmetrize_from_upper_tri", "m", a);
  return symmetrize_from_lower_tri(transpose(a));
}
/// For a vector `b` this is a 1 by 1 matrix; `trace_quad_form` gives the scalar.
auto quad_form(const detail::dense_argument auto& a, const detail::dense_argument auto& b) {
  return detail::result_of(detail::quadratic_form(detail::lower(a), detail::lower(b), false), a, b);
}
auto quad_form_sym(const detail::dense_argument auto& a, const detail::dense_argument auto& b) {
  return detail::result_of(detail::quadratic_form(detail::lower(a), detail::lower(b), true), a, b);
}
auto trace_quad_form(const detail::dense_argument auto& a, const detail::dense_argument auto& b) {
  return detail::result_of(detail::quadratic_trace(detail::lower(a), detail::lower(b)), a, b);
}
auto trace_gen_quad_form(const detail::dense_argument auto& d, const detail::dense_argument auto& a,
                         const detail::dense_argument auto& b) {
  return detail::result_of(detail::product_trace("trace_gen_quad_form", detail::lower(d),
                                                 detail::quadratic_form(detail::lower(a), detail::lower(b), false)),
                           d, a, b);
}
auto matrix_exp(const detail::dense_argument auto& a) {
  return detail::result_of(detail::matrix_exponential(detail::lower(a)), a);
}
auto matrix_power(const detail::dense_argument auto& a, int n) {
  return detail::result_of(detail::integer_power(detail::lower(a), n), a);
}

auto cholesky_decompose(const detail::dense_argument auto& a) {
  return detail::result_of(detail::cholesky("cholesky_decompose", "m", detail::lower(a)), a);
}
auto mdivide_left(const detail::dense_argument auto& a, const detail::dense_argument auto& b) {
  return detail::divide_left<detail::system_matrix::general>("mdivide_left", a, b);
}
auto mdivide_right(const detail::dense_argument auto& b, const detail::dense_argument auto& a) {
  return detail::divide_right<detail::system_matrix::general>("mdivide_right", b, a);
}
auto mdivide_left_spd(const detail::dense_argument auto& a, const detail::dense_argument auto& b) {
  return detail::divide_left<detail::system_matrix::positive_definite>("mdivide_left_spd", a, b);
}
auto mdivide_right_spd(const detail::dense_argument auto& b, const detail::dense_argument auto& a) {
  return detail::divide_right<detail::system_matrix::positive_definite>("mdivide_right_spd", b, a);
}
auto mdivide_left_tri_low(const detail::dense_argument auto& a, const detail::dense_argument auto& b) {
  return detail::divide_left<detail::system_matrix::lower>("mdivide_left_tri_low", a, b);
}
auto mdivide_left_tri_low(const detail::dense_argument auto& a) {
  return detail::result_of(detail::invert("mdivide_left_tri_low", detail::system_matrix::lower, detail::lower(a)), a);
}
auto mdivide_right_tri_low(const detail::dense_argument auto& b, const detail::dense_argument auto& a) {
  return detail::divide_right<detail::system_matrix::lower>("mdivide_right_tri_low", b, a);
}
auto inverse(const detail::dense_argument auto& a) {
  return detail::result_of(detail::invert("inverse", detail::system_matrix::general, detail::lower(a)), a);
}
auto inverse_spd(const detail::dense_argument auto& a) {
  return detail::result_of(detail::invert("inverse_spd", detail::system_matrix::positive_definite, detail::lower(a)),
                           a);
}
auto chol2inv(const detail::dense_argument auto& factor) {
  return detail::result_of(detail::invert_from_cholesky("chol2inv", detail::lower(factor)), factor);
}
auto generalized_inverse(const detail::dense_argument auto& a) {
  return detail::result_of(detail::pseudo_inverse(detail::lower(a)), a);
}
auto determinant(const detail::dense_argument auto& a) {
  return detail::result_of(detail::determinant_of(detail::lower(a)), a);
}
auto log_determinant(const detail::dense_argument auto& a) {
  return detail::result_of(detail::log_abs_determinant(detail::lower(a)), a);
}
auto log_determinant_spd(const detail::dense_argument auto& a) {
  return detail::result_of(detail::log_determinant_positive(detail::lower(a)), a);
}

auto eigendecompose_sym(const detail::dense_argument auto& a) {
  const detail::eigen_arrays parts = detail::symmetric_eigen("eigendecompose_sym", detail::lower(a));
  return std::tuple{detail::result_of(parts.vectors, a), detail::result_of(parts.values, a)};
}
auto qr_thin(const detail::dense_argument auto& a) {
  const detail::qr_arrays parts = detail::thin_qr(detail::lower(a));
  return std::tuple{detail::result_of(parts.q, a), detail::result_of(parts.r, a)};
}
auto svd(const detail::dense_argument auto& a) {
  const detail::svd_arrays parts = detail::thin_svd("svd", detail::lower(a));
  return std::tuple{detail::result_of(parts.u, a), detail::result_of(parts.values, a), detail::result_of(parts.v, a)};
}
auto eigenvectors_sym(const detail::dense_argument auto& a) { return std::get<0>(eigendecompose_sym(a)); }
auto eigenvalues_sym(const detail::dense_argument auto& a) { return std::get<1>(eigendecompose_sym(a)); }
auto qr_thin_Q(const detail::dense_argument auto& a) { return std::get<0>(qr_thin(a)); }
auto qr_thin_R(const detail::dense_argument auto& a) { return std::get<1>(qr_thin(a)); }
auto svd_U(const detail::dense_argument auto& a) { return std::get<0>(svd(a)); }
auto singular_values(const detail::dense_argument auto& a) { return std::get<1>(svd(a)); }
auto svd_V(const detail::dense_argument auto& a) { return std::get<2>(svd(a)); }
auto qr_Q(const detail::dense_argument auto& a) { return detail::result_of(detail::full_q(detail::lower(a)), a); }
auto qr_R(const detail::dense_argument auto& a) { return detail::result_of(detail::full_r(detail::lower(a)), a); }

auto gp_exp_quad_cov(const operand auto&... arguments) {
  return detail::stationary_function<detail::stationary_kernel::exp_quad>()(arguments...);
}
auto gp_exponential_cov(const operand auto&... arguments) {
  return detail::stationary_function<detail::stationary_kernel::exponential>()(arguments...);
}
auto gp_matern32_cov(const operand auto&... arguments) {
  return detail::stationary_function<detail::stationary_kernel::matern32>()(arguments...);
}
auto gp_matern52_cov(const operand auto&... arguments) {
  return detail::stationary_function<detail::stationary_kernel::matern52>()(arguments...);
}
auto gp_periodic_cov(const detail::dense_argument auto& x1, const detail::dense_argument auto& x2,
                     const detail::scalar_argument auto& sigma, const detail::scalar_argument auto& length_scale,
                     const detail::scalar_argument auto& period) {
  return detail::result_of(
      detail::periodic_covariance(detail::points_of(x1), detail::points_of(x2), detail::to_var(sigma),
                                  detail::to_var(length_scale), detail::to_var(period)),
      x1, x2, sigma, length_scale, period);
}
auto gp_periodic_cov(const detail::dense_argument auto& x, const detail::scalar_argument auto& sigma,
                     const detail::scalar_argument auto& length_scale, const detail::scalar_argument auto& period) {
  return gp_periodic_cov(x, x, sigma, length_scale, period);
}
auto gp_dot_prod_cov(const detail::dense_argument auto& x1, const detail::dense_argument auto& x2,
                     const detail::scalar_argument auto& sigma) {
  return detail::result_of(
      detail::dot_product_covariance(detail::points_of(x1), detail::points_of(x2), detail::to_var(sigma)), x1, x2,
      sigma);
}
auto gp_dot_prod_cov(const detail::dense_argument auto& x, const detail::scalar_argument auto& sigma) {
  return gp_dot_prod_cov(x, x, sigma);
}

/// The indices in `v` and `u` count from 1.
auto csr_matrix_times_vector(int rows, int cols, const detail::dense_argument auto& w,
                             const detail::dense_argument auto& v, const detail::dense_argument auto& u,
                             const detail::dense_argument auto& b) {
  return detail::result_of(
      detail::csr_times_vector({rows, cols, detail::lower(w), detail::lower(v), detail::lower(u)}, detail::lower(b)), w,
      v, u, b);
}

}  // namespace stan_math_like
