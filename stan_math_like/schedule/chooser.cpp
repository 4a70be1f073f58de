#include "stan_math_like/schedule/chooser.hpp"

#include <algorithm>

namespace stan_math_like::detail {
namespace {

/// No device answers sooner than this, so a section that takes less never leaves the host.
constexpr double launch_latency = 20e-6;
/// The other side must take less than this share of the time to win.
constexpr double hysteresis = 0.95;
/// A side that takes this many times as long has lost after three runs.
constexpr double clear_loss = 1.5;
constexpr double time_per_trial_time = 20;
constexpr double most_backoff = 16;

}  // namespace

double chooser::recent_times::median() const {
  std::array<double, window> sorted = seconds;
  const std::size_t size = std::min(count, window);
  std::nth_element(sorted.begin(), sorted.begin() + size / 2, sorted.begin() + size);
  return sorted[size / 2];
}

void chooser::record(side where, double seconds) {
  if (where != current_) {
    if (in_trial_) record_trial(seconds);
    return;
  }
  settled_.add(seconds);
  time_to_trial_ -= seconds;
  if (in_trial_ || time_to_trial_ > 0 || settled_.count < 3) return;
  if (current_ == side::host && settled_.median() < launch_latency) {
    time_to_trial_ = 1000 * launch_latency;
    return;
  }
  in_trial_ = true;
  tried_ = {};
  trial_runs_ = 0;
  trial_seconds_ = 0;
}

void chooser::record_trial(double seconds) {
  trial_seconds_ += seconds;
  if (trial_runs_++ == 0) return;  // The first run finds the caches cold.
  tried_.add(seconds);
  const bool lost = tried_.count >= 3 && tried_.median() > clear_loss * settled_.median();
  if (!lost && tried_.count < window) return;

  in_trial_ = false;
  if (tried_.median() < hysteresis * settled_.median()) {
    // The next trial is of the slower side, and costs what that does.
    trial_seconds_ = (window + 1) * settled_.median();
    current_ = other();
    settled_ = tried_;
    backoff_ = 1;
  } else {
    backoff_ = std::min(2 * backoff_, most_backoff);
  }
  time_to_trial_ = time_per_trial_time * backoff_ * trial_seconds_;
}

}  // namespace stan_math_like::detail
