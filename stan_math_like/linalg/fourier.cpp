// Eigen's FFT takes n times the sum of the prime factors of n. Where one of them is large, Bluestein's identity
// jk = (j^2 + k^2 - (k - j)^2) / 2 turns the transform into a convolution of a length that has small ones.
//
// Only the forward transform is coded: exchanging the two parts, before and after, makes it the inverse, which is also
// its adjoint.
#define Eigen stanfuse_eigen  // As in factorisations_eigen.cpp.

#include <algorithm>
#include <cmath>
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

/// The scalar that Eigen's FFT is given: one element of each of two lines, in a vector register. It more than halves
/// the time of a line, since a product then needs no shuffle.
struct real_twins {
  using lanes = double __attribute__((vector_size(2 * sizeof(double))));

  real_twins(double both = 0) : of{both, both} {}
  explicit real_twins(lanes each) : of(each) {}

  real_twins operator-() const { return real_twins(-of); }
  friend real_twins operator+(real_twins a, real_twins b) { return real_twins(a.of + b.of); }
  friend real_twins operator-(real_twins a, real_twins b) { return real_twins(a.of - b.of); }
  friend real_twins operator*(real_twins a, real_twins b) { return real_twins(a.of * b.of); }
  void operator+=(real_twins b) { of += b.of; }
  void operator-=(real_twins b) { of -= b.of; }
  void operator*=(real_twins b) { of *= b.of; }

  lanes of;
};

using complex_twins = std::complex<real_twins>;
using complex_line = std::vector<complex_twins>;

/// A convolution costs about as much as a factor of this size.
constexpr std::size_t largest_direct_factor = 31;

bool has_factors_up_to(std::size_t n, std::size_t largest) {
  for (std::size_t factor = 2; factor <= largest; ++factor) {
    while (n % factor == 0) n /= factor;
  }
  return n == 1;
}

/// Of two lines at once, for one length over 1.
class line_transform {
 public:
  explicit line_transform(std::size_t length) : length_(length) {
    if (has_factors_up_to(length, largest_direct_factor)) return;
    std::size_t padded = 2 * length - 1;
    while (!has_factors_up_to(padded, 5)) ++padded;
    work_.resize(padded);
    for (std::uint64_t k = 0; k < length; ++k) {
      // The exact remainder keeps the angle's digits.
      const double angle = std::numbers::pi * static_cast<double>(k * k % (2 * length)) / static_cast<double>(length);
      chirp_.emplace_back(std::cos(angle), -std::sin(angle));
      work_[k] = work_[(padded - k) % padded] = std::conj(chirp_[k]) * real_twins(1 / static_cast<double>(padded));
    }
    convolution_step(work_, kernel_);
  }

  void operator()(const complex_twins* from, complex_twins* to) {
    if (chirp_.empty()) return fft_.fwd(to, from, static_cast<Eigen::Index>(length_));
    for (std::size_t k = 0; k < work_.size(); ++k) work_[k] = k < length_ ? from[k] * chirp_[k] : complex_twins();
    convolution_step(work_, spectrum_);
    for (std::size_t k = 0; k < work_.size(); ++k) spectrum_[k] = std::conj(spectrum_[k] * kernel_[k]);
    convolution_step(spectrum_, work_);
    for (std::size_t k = 0; k < length_; ++k) to[k] = std::conj(work_[k]) * chirp_[k];
  }

 private:
  void convolution_step(const complex_line& from, complex_line& to) {
    to.resize(from.size());
    fft_.fwd(to.data(), from.data(), static_cast<Eigen::Index>(from.size()));
  }

  std::size_t length_;
  Eigen::FFT<real_twins> fft_;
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
  complex_line given(rows * std::min((cols + 1) / 2, lines_together / 2)), found(given.size());
  for (std::size_t first = 0; first < cols; first += lines_together) {
    const std::size_t pairs = (std::min(lines_together, cols - first) + 1) / 2;
    // A last column without a partner is its own.
    const auto each_pair = [&](auto visit) {
      for (std::size_t i = 0; i < rows; ++i) {
        for (std::size_t k = 0; k < pairs; ++k)
          visit(k * rows + i, i, first + 2 * k, std::min(first + 2 * k + 1, cols - 1));
      }
    };
    each_pair([&](std::size_t at, std::size_t i, std::size_t j, std::size_t partner) {
      given[at] = {real_twins(real_twins::lanes{from.re(i, j), from.re(i, partner)}),
                   real_twins(real_twins::lanes{from.im(i, j), from.im(i, partner)})};
    });
    for (std::size_t k = 0; k < pairs; ++k) (*along)(&given[k * rows], &found[k * rows]);
    each_pair([&](std::size_t at, std::size_t i, std::size_t j, std::size_t partner) {
      const real_twins::lanes re = factor * found[at].real().of, im = factor * found[at].imag().of;
      to.re(i, j) = re[0];
      to.im(i, j) = im[0];
      to.re(i, partner) = re[1];
      to.im(i, partner) = im[1];
    });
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
