#include "stan_math_like/runtime/stage_runner.hpp"

#include <algorithm>

#include "stan_math_like/opencl/device_list.hpp"
#include "stan_math_like/opencl/device_preparation.hpp"
#include "stan_math_like/opencl/kernel_source.hpp"
#include "stan_math_like/opencl/resident.hpp"
#include "stan_math_like/runtime/device_notes.hpp"
#include "stan_math_like/runtime/divided_stage.hpp"

namespace stan_math_like::detail {
namespace {

constexpr std::size_t always_worth_a_launch = 32768;

}  // namespace

bool runs_on_device(const plan& whole, const stage& sweep) {
  if (!has_kernel(whole, sweep)) return false;
  const auto is_longer = [&](const plan_step& other) { return other.sweep.length > sweep.length; };
  return sweep.length >= always_worth_a_launch ||
         (sweep.length > 0 && std::none_of(whole.steps.begin(), whole.steps.end(), is_longer));
}

stage_runner::stage_runner(const plan& whole, const stage& sweep, flattener& flat)
    : whole_(whole), sweep_(sweep), on_host_(whole, sweep, flat), is_worth_a_launch_(runs_on_device(whole, sweep)) {}

void stage_runner::run(const frame& state, double* totals, side where) {
  if (where == side::device && (is_worth_a_launch_ || uses_resident_array(state)) && ran_on_device(state, totals))
    return;
  if (is_worth_a_launch_) rehearse();
  for (const int node : sweep_.reads) bring_home(*state.arrays[node]);
  for (const int node : sweep_.stores) bring_home(*state.arrays[node]);
  on_host_.run(state, totals);
}

bool stage_runner::uses_resident_array(const frame& state) const {
  const auto is_resident = [&](int node) {
    return state.arrays[node]->is_resident && state.arrays[node]->size >= least_resident_size;
  };
  return std::any_of(sweep_.reads.begin(), sweep_.reads.end(), is_resident) ||
         std::any_of(sweep_.stores.begin(), sweep_.stores.end(), is_resident);
}

bool stage_runner::ran_on_device(const frame& state, double* totals) {
  require_device();
  const int device = chosen_index();
  auto found = on_devices_.find(device);
  if (found == on_devices_.end()) found = on_devices_.emplace(device, make_divided_stage(whole_, sweep_)).first;
  return found->second && found->second->run(state, totals);
}

void stage_runner::rehearse() {
  const placement now = current_placement();
  if (now.where != side::host || now.notes == nullptr || !rehearsed_for_.insert(now.device).second) return;
  if (std::optional<kernel_text> text = kernel_for(whole_, sweep_)) {
    const std::lock_guard hold(now.notes->lock);
    now.notes->kernels.push_back(std::move(*text));
  }
}

}  // namespace stan_math_like::detail
