// One thread's means to run one stage, on either side and in either precision.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "stan_math_like/host/host_stage.hpp"
#include "stan_math_like/opencl/device_stage.hpp"
#include "stan_math_like/plan/single_plan.hpp"
#include "stan_math_like/runtime/placement.hpp"

namespace stan_math_like::detail {

/// In rows.
inline constexpr std::size_t always_worth_a_launch = 32768;

/// Whether a stage goes to the device when its plan does. Short stages beside a long one prepare its arguments or
/// finish its sums, and cost the host less than a launch, unless their arrays are resident on the device.
bool runs_on_device(const plan& whole, const stage& sweep);

/// `this_thread.rows_in_singles`, unless this work must agree with other work to the last digits: a recording with its
/// tape, a slice with the same on another thread, or one rank with the others.
bool rows_may_be_singles();

class stage_runner {
 public:
  stage_runner(const plan& whole, const stage& sweep, flattener& flat);

  /// Writes the stage's stores, and its totals to `totals`. Throws `device_error`.
  void run(const frame& state, double* totals, side where);

  bool has_used_device() const { return has_used_device_; }

 private:
  /// The stage in one precision.
  struct form {
    const plan& whole;
    const stage& sweep;
    std::optional<host_stage> on_host{};
    /// By device. Null where the stage needs doubles, and the device lacks them.
    std::map<int, std::unique_ptr<device_stage>> on_devices{};
    std::set<int> rehearsed_for{};
  };
  struct single_form {
    std::shared_ptr<const single_plan> source;
    form runs{source->whole(), source->sweep()};
    std::vector<const buffer*> arrays{};
  };

  single_form* in_floats(row_precision precision, const frame& state);
  bool ran_in_floats(single_form* singles, const frame& state, double* totals, bool on_device);
  bool uses_resident_array(const frame& state) const;
  bool ran_on_device(form& chosen, const frame& state, double* totals);
  static void run_on_host(form& chosen, const frame& state, double* totals);
  bool is_rehearsing(form& chosen) const;

  form doubles_;
  /// Made at their first use. Null where the stage has no such form.
  std::map<row_precision, std::unique_ptr<single_form>> singles_;
  bool is_worth_a_launch_;
  bool has_used_device_ = false;
};

}  // namespace stan_math_like::detail
