// What the compiler calls for Stan's functions of complex containers, where work on each part alone will not do.
// Each complex argument and result is two: its real part, and then its imaginary part.
#pragma once

#include <tuple>

#include "stan_math_like/fun/complex.hpp"
#include "stan_math_like/values/tensor.hpp"

namespace stan_math_like::detail::lang {

using tensor_pair = std::tuple<tensor, tensor>;
using tensor_pairs = std::tuple<tensor, tensor, tensor, tensor>;

/// `value` in each place of `like`.
tensor filled_like(const tensor& like, real value);
/// `x`, which must have the sizes of `like`.
tensor sized_like(const tensor& x, const tensor& like);

std::tuple<real, real> complex_prod(const tensor& re, const tensor& im);
/// The upper triangle is the conjugate of the lower one, as in CmdStan.
tensor_pair complex_symmetrize_from_lower_tri(const tensor& re, const tensor& im);
tensor_pair complex_mdivide_right(const tensor& b_re, const tensor& b_im, const tensor& a_re, const tensor& a_im);

/// Of a vector or a matrix.
tensor_pair complex_fft(const tensor& re, const tensor& im);
tensor_pair complex_inv_fft(const tensor& re, const tensor& im);

/// The vectors, and then the values.
tensor_pairs real_eigen(const tensor& x);
tensor_pairs complex_eigen(const tensor& re, const tensor& im);
tensor_pairs hermitian_eigen(const tensor& re, const tensor& im);
/// U, and then T.
tensor_pairs complex_schur(const tensor& re, const tensor& im);
std::tuple<tensor, tensor, tensor, tensor, tensor> complex_svd(const tensor& re, const tensor& im);

}  // namespace stan_math_like::detail::lang
