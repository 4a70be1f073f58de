// Estimates of the metric from draws and the gradients at them. Each minimises the Fisher divergence between the
// rescaled posterior and a standard normal, which makes the inverse metric the geometric mean of the draws' covariance
// and the inverse of the gradients' (arXiv 2603.18845). For a normal posterior the noise of the two cancels.
#pragma once

#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "stan_math_like/linalg/dense.hpp"
#include "stan_math_like/samplers/checkpoint.hpp"
#include "stan_math_like/samplers/metric.hpp"

namespace stan_math_like::detail {

/// The running variances of draws and of gradients.
class score_moments {
 public:
  explicit score_moments(std::size_t dimension);

  void add(std::span<const double> position, std::span<const double> gradient);
  std::size_t count() const { return count_; }
  /// The diagonal. A coordinate whose draws or gradients have not varied keeps its value in `fallback`.
  std::vector<double> inverse_metric(std::span<const double> fallback) const;

  void exchange(state_archive& archive) { archive(count_, means_, squares_); }

 private:
  std::size_t count_ = 0;
  // Each has the draws' figures, then the gradients'.
  std::vector<double> means_;
  std::vector<double> squares_;
};

/// The latest draws and gradients, within a bound on memory.
class score_history {
 public:
  explicit score_history(std::size_t dimension);

  void add(std::span<const double> position, std::span<const double> gradient);
  /// The directions in which `diagonal` is furthest off, judged by the last `count` draws. It is scaled to suit the
  /// other directions.
  metric_correction correction(std::size_t count, std::span<double> diagonal) const;

  void exchange(state_archive& archive) { archive(added_, ring_); }

 private:
  /// The last `count` draws and their gradients as centred columns, in the units of `diagonal`.
  std::pair<dense, dense> rescaled(std::size_t count, std::span<const double> diagonal) const;

  std::size_t dimension_;
  std::size_t capacity_;
  std::size_t added_ = 0;
  std::vector<double> ring_;  // A position, then its gradient, for each draw.
};

}  // namespace stan_math_like::detail
