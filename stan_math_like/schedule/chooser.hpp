// Picks the side for one section from its measured times. It reads no clock and knows no device, so tests can feed it.
//
// The section stays where it is, and now and then tries the other side for a few runs. A trial is due only once the
// time spent since the last one is many times what the trial will cost, which bounds the share of trials in any run.
#pragma once

#include <array>
#include <cstddef>

#include "stan_math_like/runtime/placement.hpp"

namespace stan_math_like::detail {

class chooser {
 public:
  /// `patience` is how many seconds the host must spend before the device is first tried.
  explicit chooser(double patience) : time_to_trial_(patience) {}

  side next() const { return in_trial_ ? other() : current_; }
  /// The side that has measured faster, or the host if the device has not been tried.
  side current() const { return current_; }

  /// The time of one run, forward and reverse, without one-time costs.
  void record(side where, double seconds);

 private:
  static constexpr std::size_t window = 9;

  /// The latest times of one side. Their median ignores outliers, and follows a lasting change.
  struct recent_times {
    std::array<double, window> seconds{};
    std::size_t count = 0;

    void add(double next) { seconds[count++ % window] = next; }
    double median() const;
  };

  side other() const { return current_ == side::host ? side::device : side::host; }
  void record_trial(double seconds);

  side current_ = side::host;
  recent_times settled_;
  recent_times tried_;
  bool in_trial_ = false;
  std::size_t trial_runs_ = 0;
  double trial_seconds_ = 0;
  double time_to_trial_;
  double backoff_ = 1;
};

}  // namespace stan_math_like::detail
