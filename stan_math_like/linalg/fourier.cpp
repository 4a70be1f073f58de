// Eigen's FFT takes n times the sum of the prime factors of n. Where one of them is large, Bluestein's identity
// jk = (j^2 + k^2 - (k - j)^2) / 2 turns the transform into a convolution of a length that has small ones.
//
// Only the forward transform is coded: exchanging the two parts, before and after, makes it the inverse, which is also
// its adjoint.
#define Eigen stanfuse_eigen  // As in factorisations_eigen.cpp.

#include <algorithm>
#include <complex>
#include <cstdint>
#include <memory>
#include <numbers>
#include <unsupported/Eigen/FFT>
#include <vector>

#include "stan_math_like/linalg/complex.hpp"
#include "stan_math_like/linalg/taped.hpp"

namespace stan_math_like::detail {
namespace {

using complex_line = std::vector<std::complex<double>>;

/// A convolution costs about as much as a factor of this size.
constexpr std::size_t largest_direct_factor = 31;

bool has_factors_up_to(std::size_t n, std::size_t largest) {
  for (std::size_t factor = 2; factor <= largest; ++factor) {
    while (n % factor == 0) n /= factor;
  }
  return n == 1;
}

/// For one length, over 1.
class line_transform {
 public:
  explicit line_transform(std::size_t length) : length_(length) {
    if (has_factors_up_to(length, largest_direct_factor)) return;
    std::size_t padded = 2 * length - 1;
    while (!has_factors_up_to(padded, 5)) ++padded;
    work_.resize(padded);
    for (std::uint64_t k = 0; k < length; ++k) {
      // The exact remainder keeps the angle's digits.
      const double turns = static_cast<double>(k * k % (2 * length)) / static_cast<double>(length);
      chirp_.push_back(std::polar(1.0, -std::numbers::pi * turns));
      work_[k] = work_[(padded - k) % padded] = std::conj(chirp_[k]) / static_cast<double>(padded);
    }
    fft_.fwd(kernel_, work_);
  }

  void operator()(const std::complex<double>* from, std::complex<double>* to) {
    if (chirp_.empty()) return fft_.fwd(to, from, static_cast<Eigen::Index>(length_));
    for (std::size_t k = 0; k < work_.size(); ++k) work_[k] = k < length_ ? from[k] * chirp_[k] : 0;
    fft_.fwd(spectrum_, work_);
    for (std::size_t k = 0; k < work_.size(); ++k) spectrum_[k] = std::conj(spectrum_[k] * kernel_[k]);
    fft_.fwd(work_, spectrum_);
    for (std::size_t k = 0; k < length_; ++k) to[k] = std::conj(work_[k]) * chirp_[k];
  }

 private:
  std::size_t length_;
  Eigen::FFT<double> fft_;
  complex_line chirp_, kernel_, work_, spectrum_;
};

struct matrix_parts {
  matrix_ref re, im;

  matrix_parts exchanged_if(bool exchanges) const { return exchanges ? matrix_parts{im, re} : *this; }
  matrix_parts transposed() const { return {re.transposed(), im.transposed()}; }
};

/// Lines that are read or written together, so that across a matrix each cache line is fetched once.
constexpr std::size_t lines_together = 8;

/// `from` may be `to`.
void transform_columns(line_transform* along, matrix_parts from, matrix_parts to, double factor) {
  const std::size_t rows = from.re.rows, cols = from.re.cols;
  complex_line given(rows * std::min(cols, lines_together)), found(given.size());
  for (std::size_t first = 0; first < cols; first += lines_together) {
    const std::size_t count = std::min(lines_together, cols - first);
    for (std::size_t i = 0; i < rows; ++i) {
      for (std::size_t j = 0; j < count; ++j) given[j * rows + i] = {from.re(i, first + j), from.im(i, first + j)};
    }
    for (std::size_t j = 0; j < count; ++j) (*along)(&given[j * rows], &found[j * rows]);
    for (std::size_t i = 0; i < rows; ++i) {
      for (std::size_t j = 0; j < count; ++j) {
        to.re(i, first + j) = factor * found[j * rows + i].real();
        to.im(i, first + j) = factor * found[j * rows + i].imag();
      }
    }
  }
}

/// For one shape, of over one element. The reverse sweep uses its tables again.
class grid_transform {
 public:
  grid_transform(std::size_t rows, std::size_t cols) {
    if (rows > 1) down_ = std::make_shared<line_transform>(rows);
    if (cols > 1) across_ = rows == cols ? down_ : std::make_shared<line_transform>(cols);
  }

  /// The real and the imaginary part.
  std::pair<dense, dense> operator()(matrix_parts x, bool backward, double factor) const {
    std::pair result{dense::uninitialized(x.re.rows, x.re.cols), dense::uninitialized(x.re.rows, x.re.cols)};
    const matrix_parts from = x.exchanged_if(backward),
                       to = matrix_parts{result.first, result.second}.exchanged_if(backward);
    if (down_) transform_columns(down_.get(), from, to, across_ ? 1 : factor);
    if (across_) transform_columns(across_.get(), (down_ ? to : from).transposed(), to.transposed(), factor);
    return result;
  }

 private:
  std::shared_ptr<line_transform> down_, across_;
};

}  // namespace

complex_array fourier_transform(const complex_array& x, fourier_direction direction) {
  if (x.re.size() <= 1) return x;
  store(std::array{x.re, x.im});
  const taped_matrix re(x.re), im(x.im);
  const bool inverse = direction == fourier_direction::inverse;
  const double factor = inverse ? 1 / static_cast<double>(re.size()) : 1;
  const grid_transform transform(re.rows, re.cols);
  auto [real_values, imaginary_values] = transform({re, im}, inverse, factor);
  const bool differentiable = re.is_differentiable() || im.is_differentiable();
  const taped_matrix out_re(std::move(real_values), differentiable),
      out_im(std::move(imaginary_values), differentiable);
  if (differentiable) {
    reverse_pass_callback([=] {
      if (is_zero(out_re.adjoint()) && is_zero(out_im.adjoint())) return;
      const auto [by_re, by_im] = transform({out_re.adjoint(), out_im.adjoint()}, !inverse, factor);
      re.add_adjoint(1, by_re);
      im.add_adjoint(1, by_im);
    });
  }
  return {out_re.stored(), out_im.stored()};
}

}  // namespace stan_math_like::detail
