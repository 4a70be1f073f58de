// One thread's means to run one stage at several points, on either side.
#pragma once

#include <map>
#include <memory>
#include <set>

#include "stan_math_like/host/host_batch.hpp"
#include "stan_math_like/opencl/device_batch.hpp"
#include "stan_math_like/runtime/stage_runner.hpp"

namespace stan_math_like::detail {

class batch_stage {
 public:
  batch_stage(const plan& whole, const stage& sweep, flattener& flat);

  /// On the thread's side. Throws `device_error` only where one point alone would.
  void run(std::span<const point_frame> points);

 private:
  bool shared_a_launch(std::span<const point_frame> points);
  void rehearse();

  const plan& whole_;
  const stage& sweep_;
  bool can_share_a_launch_;
  stage_runner one_by_one_;
  host_stage alone_;
  host_batch on_host_;
  /// By device. Null where it must take the points one by one.
  std::map<int, std::unique_ptr<device_batch>> on_devices_;
  std::set<int> rehearsed_for_;
};

}  // namespace stan_math_like::detail
