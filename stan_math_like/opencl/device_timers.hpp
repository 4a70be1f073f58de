// Charges time to the thread's `device_usage`.
#pragma once

#include "stan_math_like/opencl/device_stage.hpp"
#include "stan_math_like/platform/clock.hpp"

namespace stan_math_like::detail {

/// Adds its lifetime to one of the times. Timers nest, and count nothing twice.
template <double device_usage::*Seconds>
class usage_timer {
 public:
  usage_timer() = default;
  ~usage_timer() { device_usage_so_far().*Seconds = before_ + (seconds_now() - started_); }
  usage_timer(const usage_timer&) = delete;
  usage_timer& operator=(const usage_timer&) = delete;

 private:
  double before_ = device_usage_so_far().*Seconds;
  double started_ = seconds_now();
};

using compile_timer = usage_timer<&device_usage::compile_seconds>;
using transfer_timer = usage_timer<&device_usage::transfer_seconds>;

/// Counts its lifetime as a one-time cost, the transfers in it included.
class start_up_timer : usage_timer<&device_usage::start_up_seconds> {
 public:
  start_up_timer() = default;
  ~start_up_timer() { device_usage_so_far().transfer_seconds = transfers_before_; }

 private:
  double transfers_before_ = device_usage_so_far().transfer_seconds;
};

}  // namespace stan_math_like::detail
