// The settings of a warm-up, and the parts of Stan's: dual averaging, the windows, and the variance of draws.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "stan_math_like/samplers/checkpoint.hpp"
#include "stan_math_like/samplers/metric.hpp"

namespace stan_math_like {

struct adaptation_settings {
  bool engaged = true;
  double gamma = 0.05;
  double delta = 0.8;
  double kappa = 0.75;
  double t0 = 10;
  int init_buffer = 75;
  int term_buffer = 50;
  int window = 25;
  /// Whether the metric comes from draws and gradients together. That scheme has no use for the three sizes above.
  bool fisher = false;
  bool low_rank = false;
};

namespace detail {

/// Nesterov's dual averaging, as in Hoffman and Gelman (2014), section 3.2.
class step_size_tuner {
 public:
  explicit step_size_tuner(const adaptation_settings& settings) : settings_(settings) {}

  void restart(double step_size);
  /// The step size to try next.
  double learn(double accept_stat);
  /// The step size to keep.
  double settled() const;

  void exchange(state_archive& archive) { archive(log_anchor_, log_average_, mean_shortfall_, count_); }

 private:
  adaptation_settings settings_;
  double log_anchor_ = 0;
  double log_average_ = 0;
  double mean_shortfall_ = 0;
  double count_ = 0;
};

/// The warm-up iterations whose draws estimate the metric: from `start`, in windows that stop before each of `ends`.
struct metric_windows {
  int start = 0;
  std::vector<int> ends;
  /// Whether the configured stages did not fit, and 15%, 75% and 10% of the warm-up stand in for them.
  bool shrunk = false;
};

metric_windows plan_metric_windows(const adaptation_settings& settings, int warmup_iterations);

/// Welford's running variance or covariance.
class metric_estimator {
 public:
  metric_estimator(metric_kind kind, std::size_t dimension);

  void add(std::span<const double> position);
  /// The estimate, shrunk towards a small multiple of the identity, laid out as `metric::inverse`.
  std::vector<double> inverse_metric() const;

  void exchange(state_archive& archive) { archive(count_, mean_, products_); }

 private:
  bool dense_;
  double count_ = 0;
  std::vector<double> mean_;
  std::vector<double> deviation_;
  std::vector<double> products_;
};

}  // namespace detail
}  // namespace stan_math_like
