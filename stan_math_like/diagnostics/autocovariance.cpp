#include "stan_math_like/diagnostics/autocovariance.hpp"

#include <bit>
#include <complex>
#include <numeric>
#include <unsupported/Eigen/FFT>

namespace stan_math_like::detail {

autocovariance::autocovariance(std::span<const double> draws, std::size_t length)
    : centred_(draws.begin(), draws.end()), length_(length) {
  for (auto rest = std::span(centred_); !rest.empty(); rest = rest.subspan(length)) {
    const auto chain = rest.first(length);
    const double mean = std::reduce(chain.begin(), chain.end()) / static_cast<double>(length);
    for (double& value : chain) value -= mean;
  }
}

double autocovariance::operator()(std::size_t lag) {
  constexpr std::size_t most_direct_lags = 100;
  if (lag > most_direct_lags && all_lags_.empty()) transform_all_lags();
  if (!all_lags_.empty()) return all_lags_[lag] / static_cast<double>(centred_.size());
  double sum = 0;
  for (const double* chain = centred_.data(); chain != centred_.data() + centred_.size(); chain += length_) {
    sum += std::transform_reduce(chain + lag, chain + length_, chain, 0.0);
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
