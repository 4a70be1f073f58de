#include "stan_math_like/builtins/complex.hpp"

#include "stan_math_like/builtins/algebra.hpp"
#include "stan_math_like/builtins/algebra_types.hpp"
#include "stan_math_like/builtins/reshaping.hpp"
#include "stan_math_like/linalg/complex.hpp"
#include "stan_math_like/linalg/taped.hpp"
#include "stan_math_like/values/calls.hpp"
#include "stan_math_like/values/elements.hpp"

namespace stan_math_like::detail::lang {
namespace {

complex_array parts_of(const tensor& re, const tensor& im) { return {re.as_matrix(), im.as_matrix()}; }

tensor_pair transformed(const tensor& re, const tensor& im, fourier_direction direction) {
  const complex_array result = fourier_transform(parts_of(re, im), direction);
  return {{re.type(), result.re}, {re.type(), result.im}};
}

tensor_pairs spectrum_parts(std::string_view function, spectrum_of kind, const tensor& re, const tensor& im) {
  const auto [vectors, values] = decompose_spectrum(function, kind, parts_of(re, im));
  return {matrix_tensor(vectors.re), matrix_tensor(vectors.im), flat_tensor(values.re), flat_tensor(values.im)};
}

}  // namespace

tensor filled_like(const tensor& like, real value) { return filled(like.type(), value); }

tensor sized_like(const tensor& x, const tensor& like) {
  check_same_sizes("to_complex", like, x);
  return x;
}

std::tuple<real, real> complex_prod(const tensor& re, const tensor& im) {
  if (re.length() == 0) return {1, 0};
  const reader x(re), y(im);
  var a = x[0], b = y[0];
  for (std::size_t i = 1; i < re.length(); ++i) std::tie(a, b) = std::pair(a * x[i] - b * y[i], a * y[i] + b * x[i]);
  return {a, b};
}

tensor_pair complex_symmetrize_from_lower_tri(const tensor& re, const tensor& im) {
  tensor real_part = lang::symmetrize_from_lower_tri(re);
  const reader lower(im);
  const std::size_t side = im.rows();
  return {std::move(real_part), generate(im.type(), [&](std::size_t at) {
            const std::size_t i = at % side, j = at / side;
            return i >= j ? lower[at] : -lower[j + i * side];
          })};
}

// A row (x, y) of real and imaginary parts is multiplied by A + Bi as by the real matrix ((A, B), (-B, A)).
tensor_pair complex_mdivide_right(const tensor& b_re, const tensor& b_im, const tensor& a_re, const tensor& a_im) {
  check_square({"mdivide_right", "A"}, a_re.as_matrix());
  check_multiplicable("mdivide_right", b_re.as_matrix(), a_re.as_matrix());
  if (b_re.length() == 0) return {b_re, b_im};
  const tensor system = lang::append_row(lang::append_col(a_re, a_im), lang::append_col(lang::minus(a_im), a_re));
  const tensor both = lang::mdivide_right(lang::to_matrix(lang::append_col(b_re, b_im)), system);
  const auto half = [&](int first) { return lang::block(both, 1, first, b_re.rows(), b_re.cols()).as(b_re.type()); };
  return {half(1), half(1 + b_re.cols())};
}

tensor_pair complex_fft(const tensor& re, const tensor& im) { return transformed(re, im, fourier_direction::forward); }
tensor_pair complex_inv_fft(const tensor& re, const tensor& im) {
  return transformed(re, im, fourier_direction::inverse);
}

tensor_pairs real_eigen(const tensor& x) {
  return spectrum_parts("eigendecompose", spectrum_of::real_matrix, x, filled_like(x, 0));
}
tensor_pairs complex_eigen(const tensor& re, const tensor& im) {
  return spectrum_parts("eigendecompose", spectrum_of::complex_matrix, re, im);
}
tensor_pairs hermitian_eigen(const tensor& re, const tensor& im) {
  return spectrum_parts("eigendecompose_sym", spectrum_of::hermitian_matrix, re, im);
}

tensor_pairs complex_schur(const tensor& re, const tensor& im) {
  const auto [u, t] = decompose_schur("complex_schur_decompose", parts_of(re, im));
  return {matrix_tensor(u.re), matrix_tensor(u.im), matrix_tensor(t.re), matrix_tensor(t.im)};
}

std::tuple<tensor, tensor, tensor, tensor, tensor> complex_svd(const tensor& re, const tensor& im) {
  const auto [u, values, v] = decompose_complex_singular("svd", parts_of(re, im));
  return {matrix_tensor(u.re), matrix_tensor(u.im), flat_tensor(values), matrix_tensor(v.re), matrix_tensor(v.im)};
}

}  // namespace stan_math_like::detail::lang
