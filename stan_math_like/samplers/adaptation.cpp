#include "stan_math_like/samplers/adaptation.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <stdexcept>

namespace stan_math_like::detail {

void step_size_tuner::restart(double step_size) {
  log_anchor_ = std::log(10 * step_size);
  log_average_ = std::log(step_size);
  mean_shortfall_ = count_ = 0;
}

double step_size_tuner::learn(double accept_stat) {
  ++count_;
  mean_shortfall_ += (settings_.delta - accept_stat - mean_shortfall_) / (count_ + settings_.t0);
  const double log_step = log_anchor_ - mean_shortfall_ * std::sqrt(count_) / settings_.gamma;
  log_average_ += (log_step - log_average_) * std::pow(count_, -settings_.kappa);
  return std::exp(log_step);
}

double step_size_tuner::settled() const { return std::exp(log_average_); }

metric_windows plan_metric_windows(const adaptation_settings& settings, int warmup_iterations) {
  constexpr int least_warmup = 20;
  if (warmup_iterations < least_warmup) return {};
  if (std::int64_t{settings.init_buffer} + settings.window + settings.term_buffer > warmup_iterations) {
    return {static_cast<int>(0.15 * warmup_iterations), {warmup_iterations - warmup_iterations / 10}, true};
  }
  const int stop = warmup_iterations - settings.term_buffer;
  metric_windows windows{settings.init_buffer, {settings.init_buffer + settings.window}};
  for (std::int64_t length = 2 * std::int64_t{settings.window}; windows.ends.back() < stop; length *= 2) {
    // A window takes all that is left when the one after it would not fit.
    const std::int64_t end = windows.ends.back() + length;
    windows.ends.push_back(end + 2 * length > stop ? stop : static_cast<int>(end));
  }
  return windows;
}

metric_estimator::metric_estimator(metric_kind kind, std::size_t dimension)
    : dense_(kind == metric_kind::dense),
      mean_(dimension),
      deviation_(dimension),
      products_(dense_ ? dimension * dimension : dimension) {}

void metric_estimator::add(std::span<const double> position) {
  ++count_;
  const std::size_t size = mean_.size();
  const double share = 1 / count_;
  for (std::size_t i = 0; i < size; ++i) {
    deviation_[i] = position[i] - mean_[i];
    mean_[i] += share * deviation_[i];
    if (dense_) {
      for (std::size_t j = 0; j <= i; ++j) products_[i * size + j] += (1 - share) * deviation_[i] * deviation_[j];
    } else {
      products_[i] += (1 - share) * deviation_[i] * deviation_[i];
    }
  }
}

std::vector<double> metric_estimator::inverse_metric() const {
  constexpr double prior_draws = 5;
  constexpr double prior_variance = 1e-3;
  const std::size_t size = mean_.size();
  const double trust = count_ / (count_ + prior_draws);
  std::vector<double> estimate = products_;
  for (double& entry : estimate) {
    entry *= trust / std::max(1.0, count_ - 1);
    if (!std::isfinite(entry)) {
      throw std::runtime_error("The warm-up draws overflow. The posterior may be improper, or very wide.");
    }
  }
  for (std::size_t i = 0; i < size; ++i) {
    estimate[dense_ ? i * size + i : i] += (1 - trust) * prior_variance;
    for (std::size_t j = 0; dense_ && j < i; ++j) estimate[j * size + i] = estimate[i * size + j];
  }
  return estimate;
}

}  // namespace stan_math_like::detail
