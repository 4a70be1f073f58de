#include "stan_math_like/runtime/batch_stage.hpp"

#include "stan_math_like/opencl/device_preparation.hpp"
#include "stan_math_like/runtime/device_notes.hpp"
#include "stan_math_like/runtime/device_status.hpp"

namespace stan_math_like::detail {

batch_stage::batch_stage(const plan& whole, const stage& sweep, flattener& flat)
    : whole_(whole),
      sweep_(sweep),
      can_share_a_launch_(can_share_a_launch(whole, sweep)),
      one_by_one_(whole, sweep, flat),
      alone_(whole, sweep, flat),
      on_host_(whole, sweep, alone_) {}

void batch_stage::run(std::span<const point_frame> points) {
  if (current_side() == side::host || !device_is_usable()) {
    rehearse();
    return on_host_.run(points);
  }
  if (can_share_a_launch_ && shared_a_launch(points)) return;
  for (const point_frame& next : points) one_by_one_.run(next.state, next.totals, side::device);
}

// A device that has no room for a batch may have enough for one point.
bool batch_stage::shared_a_launch(std::span<const point_frame> points) {
  require_device();
  const auto [found, is_new] = on_devices_.try_emplace(chosen_index());
  try {
    if (is_new) found->second = make_device_batch(whole_, sweep_);
    if (found->second) found->second->run_all(points);
  } catch (const device_error&) {
    found->second.reset();
  }
  return found->second != nullptr;
}

void batch_stage::rehearse() {
  const placement now = current_placement();
  if (now.where != side::host || now.notes == nullptr || !rehearsed_for_.insert(now.device).second) return;
  std::optional<kernel_text> text = can_share_a_launch_ ? batch_kernel_for(whole_, sweep_) : std::nullopt;
  if (!text) text = kernel_for(whole_, sweep_);
  const std::lock_guard hold(now.notes->lock);
  if (text) now.notes->kernels.push_back(std::move(*text));
}

}  // namespace stan_math_like::detail
