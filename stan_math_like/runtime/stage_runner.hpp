// One thread's means to run one stage, on either side.
#pragma once

#include <map>
#include <memory>
#include <set>

#include "stan_math_like/host/host_stage.hpp"
#include "stan_math_like/opencl/device_stage.hpp"
#include "stan_math_like/plan/plan.hpp"
#include "stan_math_like/runtime/placement.hpp"

namespace stan_math_like::detail {

/// Whether a stage goes to the device when its plan does. Short stages beside a long one prepare its arguments or
/// finish its sums, and cost the host less than a launch, unless their arrays are resident on the device.
bool runs_on_device(const plan& whole, const stage& sweep);

class stage_runner {
 public:
  stage_runner(const plan& whole, const stage& sweep, flattener& flat);

  /// Writes the stage's stores, and its totals to `totals`. Throws `device_error`.
  void run(const frame& state, double* totals, side where);

  bool has_used_device() const { return !on_devices_.empty(); }

 private:
  bool uses_resident_array(const frame& state) const;
  bool ran_on_device(const frame& state, double* totals);
  void rehearse();

  const plan& whole_;
  const stage& sweep_;
  host_stage on_host_;
  /// By device. Null where the stage needs doubles, and the device lacks them.
  std::map<int, std::unique_ptr<device_stage>> on_devices_;
  std::set<int> rehearsed_for_;
  bool is_worth_a_launch_;
};

}  // namespace stan_math_like::detail
