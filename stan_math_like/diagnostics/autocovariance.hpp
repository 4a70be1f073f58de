// The autocovariance of chains at the lags that an estimator asks for, in rising order.
//
// A chain that mixes well is asked for a few lags, each a dot product. One that does not is asked for all, and then
// one Fourier transform keeps the cost from growing with the square of its length.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace stan_math_like::detail {

/// The sum of `term(i)` below `count`, as eight sums side by side, since one would wait on its own additions.
template <typename Term>
double sum_of_terms(std::size_t count, const Term& term) {
  double sums[8] = {};
  std::size_t i = 0;
  for (; i + 8 <= count; i += 8) {
#pragma GCC unroll 8
    for (std::size_t k = 0; k < 8; ++k) sums[k] += term(i + k);
  }
  double total = ((sums[0] + sums[4]) + (sums[2] + sums[6])) + ((sums[1] + sums[5]) + (sums[3] + sums[7]));
  for (; i < count; ++i) total += term(i);
  return total;
}

class autocovariance {
 public:
  /// `draws` holds chains of `length` draws, one after another.
  autocovariance(std::vector<double> draws, std::size_t length);

  /// The mean over the chains, each about its own mean and with `length` as the divisor.
  double operator()(std::size_t lag);

  std::size_t length() const { return length_; }
  std::size_t count() const { return centred_.size(); }
  std::span<const double> chain_means() const { return means_; }

 private:
  void transform_all_lags();

  std::vector<double> centred_;
  std::size_t length_;
  std::vector<double> means_;
  std::vector<double> all_lags_;
};

}  // namespace stan_math_like::detail
