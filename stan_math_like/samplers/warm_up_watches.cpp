#include "stan_math_like/samplers/warm_up_watches.hpp"

#include <algorithm>
#include <cmath>

namespace stan_math_like::detail {

bool stuck_watch::sees_stuck(const transition_report& report, double log_density) {
  constexpr int stretch = 20, long_trajectory = 255;
  longest_step_ = std::max(longest_step_, report.step_size);
  lowest_ = std::min(lowest_, log_density);
  highest_ = std::max(highest_, log_density);
  // A flat density between walls stands still too, but its chain gets about in few steps.
  easy_moves_ += report.moved && !report.divergent && report.leapfrog_steps < long_trajectory ? 1 : 0;
  if (++seen_ < stretch) return false;
  const bool is_flat = lowest_ == highest_ && longest_step_ > 1e-3;
  const bool is_stuck = longest_step_ < 1e-6 || (highest_ - lowest_ < 0.01 && easy_moves_ < stretch / 2 && !is_flat);
  *this = {};
  return is_stuck;
}

void ease_watch::add(const transition_report& report) {
  constexpr int stretch = 50;
  constexpr double long_step = 0.65;
  if (report.divergent) *this = {};
  log_steps_ += std::log(report.step_size);
  if (++seen_ < stretch) return;
  is_easy_ = log_steps_ > stretch * std::log(long_step);
  log_steps_ = seen_ = 0;
}

void step_spread::add(double step_size) {
  const double deviation = std::log(step_size) - mean_;
  mean_ += deviation / ++count_;
  squares_ += deviation * (std::log(step_size) - mean_);
}

double step_spread::caution(double delta) const {
  // The tuner lags, so its spread understates the posterior's.
  constexpr double spreads = 3.5, least_caution = 0.25, fewest_steps = 50;
  if (count_ < fewest_steps) return 1;
  const double noise = std::max(0.1, (1 - delta) / 2);
  const double excess = std::sqrt(std::max(0.0, squares_ / count_ - noise * noise));
  return std::max(least_caution, std::exp(-spreads * excess));
}

}  // namespace stan_math_like::detail
