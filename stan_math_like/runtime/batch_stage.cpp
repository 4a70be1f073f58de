#include "stan_math_like/runtime/batch_stage.hpp"

#include "stan_math_like/opencl/device_preparation.hpp"
#include "stan_math_like/runtime/device_notes.hpp"
#include "stan_math_like/runtime/device_status.hpp"
#include "stan_math_like/runtime/row_division.hpp"

namespace stan_math_like::detail {

batch_stage::batch_stage(const plan& whole, const stage& sweep, flattener& flat)
    : whole_(whole), sweep_(sweep), one_by_one_(whole, sweep, flat), doubles_(whole, sweep, flat) {}

void batch_stage::run(std::span<const point_frame> points) {
  if (rows_may_be_singles() && has_singles(points[0].state)) points = run_in_singles(points);
  const scoped_value in_doubles(this_thread.rows_in_singles, false);
  if (!points.empty() && !doubles_.ran_together(points)) run_one_by_one(points);
}

bool batch_stage::has_singles(const frame& state) {
  if (std::exchange(has_sought_singles_, true)) return singles_ != nullptr;
  single_plan_ = single_plan::of(whole_, sweep_, row_precision::singles, state);
  if (!single_plan_) return false;
  const plan& whole = single_plan_->whole();
  flattener flat(whole.code, whole.targets, whole.roots());
  singles_ = std::make_unique<form>(whole, single_plan_->sweep(), flat);
  return true;
}

std::span<const point_frame> batch_stage::run_in_singles(std::span<const point_frame> points) {
  given_.clear();
  in_singles_.clear();
  left_.clear();
  for (const point_frame& next : points) (single_plan_->takes(next.state) ? given_ : left_).push_back(next);
  if (given_.size() > arrays_.size()) arrays_.resize(given_.size());
  for (std::size_t k = 0; k < given_.size(); ++k)
    in_singles_.push_back({single_plan_->with_copies(given_[k].state, arrays_[k]), given_[k].totals});
  if (given_.empty() || !singles_->ran_together(in_singles_)) {
    run_one_by_one(given_);
    return left_;
  }
  for (const point_frame& next : given_) {
    if (!single_plan_->trusts(next.totals)) left_.push_back(next);
  }
  return left_;
}

void batch_stage::run_one_by_one(std::span<const point_frame> points) {
  for (const point_frame& next : points) one_by_one_.run(next.state, next.totals, side::device);
}

batch_stage::form::form(const plan& whole, const stage& sweep, flattener& flat)
    : whole_(whole),
      sweep_(sweep),
      can_share_a_launch_(can_share_a_launch(whole, sweep)),
      alone_(whole, sweep, flat),
      on_host_(whole, sweep, alone_) {}

bool batch_stage::form::ran_together(std::span<const point_frame> points) {
  if (current_side() == side::device && device_is_usable()) return can_share_a_launch_ && shared_a_launch(points);
  rehearse();
  on_host_.run(points);
  return true;
}

// A device that has no room for a batch may have enough for one point.
bool batch_stage::form::shared_a_launch(std::span<const point_frame> points) {
  require_device();
  const auto [found, is_new] = on_devices_.try_emplace(chosen_index());
  try {
    if (is_new && runs_whole_on_one_device(whole_, sweep_)) found->second = make_device_batch(whole_, sweep_);
    if (found->second) found->second->run_all(points);
  } catch (const device_error&) {
    found->second.reset();
  }
  return found->second != nullptr;
}

void batch_stage::form::rehearse() {
  const placement now = current_placement();
  if (now.where != side::host || now.notes == nullptr || !rehearsed_for_.insert(now.device).second) return;
  std::optional<kernel_text> text = can_share_a_launch_ ? batch_kernel_for(whole_, sweep_) : std::nullopt;
  if (!text) text = kernel_for(whole_, sweep_);
  const std::lock_guard hold(now.notes->lock);
  if (text) now.notes->kernels.push_back(std::move(*text));
}

}  // namespace stan_math_like::detail
