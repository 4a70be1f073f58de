// The autocovariance of chains at the lags that an estimator asks for, in rising order.
//
// A chain that mixes well is asked for a few lags, each a dot product. One that does not is asked for all, and then
// one Fourier transform keeps the cost from growing with the square of its length.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace stan_math_like::detail {

class autocovariance {
 public:
  /// `draws` holds chains of `length` draws, one after another.
  autocovariance(std::span<const double> draws, std::size_t length);

  /// The mean over the chains, each about its own mean and with `length` as the divisor.
  double operator()(std::size_t lag);

 private:
  void transform_all_lags();

  std::vector<double> centred_;
  std::size_t length_;
  std::vector<double> all_lags_;
};

}  // namespace stan_math_like::detail
