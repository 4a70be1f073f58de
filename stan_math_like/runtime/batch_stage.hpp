// One thread's means to run one stage at several points, on either side and in either precision. Each point's values
// alone decide its precision, so its bits do not depend on its company.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <vector>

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
  /// The stage in one precision.
  class form {
   public:
    form(const plan& whole, const stage& sweep, flattener& flat);

    /// False, with nothing done, if the thread's device must take the points one by one.
    bool ran_together(std::span<const point_frame> points);

   private:
    bool shared_a_launch(std::span<const point_frame> points);
    void rehearse();

    const plan& whole_;
    const stage& sweep_;
    bool can_share_a_launch_;
    host_stage alone_;
    host_batch on_host_;
    /// By device. Null where it must take the points one by one.
    std::map<int, std::unique_ptr<device_batch>> on_devices_;
    std::set<int> rehearsed_for_;
  };

  bool has_singles(const frame& state);
  /// Returns the points that are left for doubles.
  std::span<const point_frame> run_in_singles(std::span<const point_frame> points);
  void run_one_by_one(std::span<const point_frame> points);

  const plan& whole_;
  const stage& sweep_;
  stage_runner one_by_one_;
  form doubles_;
  bool has_sought_singles_ = false;
  std::shared_ptr<const single_plan> single_plan_;  // Null if the stage must stay in doubles.
  std::unique_ptr<form> singles_;
  std::vector<std::vector<const buffer*>> arrays_;  // For each point in singles.
  std::vector<point_frame> given_, in_singles_, left_;
};

}  // namespace stan_math_like::detail
