#include "stan_math_like/diagnostics/autocovariance.hpp"

#include <bit>
#include <complex>
#include <unsupported/Eigen/FFT>
#include <utility>

namespace stan_math_like::detail {

autocovariance::autocovariance(std::vector<double> draws, std::size_t length)
    : centred_(std::move(draws)), length_(length) {
  for (double* chain = centred_.data(); chain != centred_.data() + centred_.size(); chain += length) {
    const double mean = sum_of_terms(length, [&](std::size_t i) { return chain[i]; }) / static_cast<double>(length);
    for (std::size_t i = 0; i < length; ++i) chain[i] -= mean;
    means_.push_back(mean);
  }
}

double autocovariance::operator()(std::size_t lag) {
  constexpr std::size_t most_direct_lags = 250;
  if (lag > most_direct_lags && all_lags_.empty()) transform_all_lags();
  if (!all_lags_.empty()) return all_lags_[lag] / static_cast<double>(centred_.size());
  double sum = 0;
  for (const double* chain = centred_.data(); chain != centred_.data() + centred_.size(); chain += length_) {
    sum += sum_of_terms(length_ - lag, [&, later = chain + lag](std::size_t i) { return chain[i] * later[i]; });
  }
  return sum / static_cast<double>(centred_.size());
}

void autocovariance::transform_all_lags() {
  // Padding to twice the length keeps the circular products from wrapping round.
  const std::size_t size = std::bit_ceil(2 * length_);
  Eigen::FFT<double> fourier;
  std::vector<std::complex<double>> spectrum;
  std::vector<std::complex<double>> power(size);
  for (const double* chain = centred_.data(); chain != centred_.data() + centred_.size(); chain += length_) {
    std::vector<double> padded(chain, chain + length_);
    padded.resize(size);
    fourier.fwd(spectrum, padded);
    for (std::size_t i = 0; i < size; ++i) power[i] += std::norm(spectrum[i]);
  }
  fourier.inv(all_lags_, power);
}

}  // namespace stan_math_like::detail
