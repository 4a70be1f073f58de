// A stage on a device whose memory others use too. Its arrays stay there if there is room, and else are sent for each
// run. Both give the same bits, so what other plans and chains hold changes no result.
#pragma once

#include <functional>
#include <memory>

#include "stan_math_like/opencl/device_stage.hpp"

namespace stan_math_like::detail {

/// About what a stage takes of a device's memory beside its arrays, in bytes. Each chain takes this for itself.
struct working_bytes {
  std::size_t fixed = 0;
  std::size_t per_row = 0;
  std::size_t widest_row = 0;  // The largest part of `per_row` that is in one buffer.
};
working_bytes working_bytes_of(const plan& whole, const stage& sweep);

/// For the thread's device, which must be the same in each run.
class fitted_stage {
 public:
  fitted_stage(const plan& whole, const stage& sweep) : whole_(whole), sweep_(sweep) {}

  /// As `device_stage::run`. Calls `meanwhile` once unless it throws, and while the device is busy if it can.
  bool run(const frame& state, double* totals, const std::function<void()>& meanwhile = {});

 private:
  bool run_kept(const frame& state, double* totals, const std::function<void()>& meanwhile);
  bool keep_or_stream(const frame& state, double* totals);
  bool stream(const frame& state, double* totals) const;
  std::size_t bytes_missing(const frame& state) const;

  const plan& whole_;
  const stage& sweep_;
  bool is_kept_ = false;
  std::unique_ptr<device_stage> kept_;  // Null also if the device lacks the stage's precision.
  int runs_streamed_ = 0;
};

}  // namespace stan_math_like::detail
