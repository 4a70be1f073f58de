#include "stan_math_like/runtime/stage_runner.hpp"

#include <algorithm>

#include "stan_math_like/opencl/device_list.hpp"
#include "stan_math_like/opencl/device_preparation.hpp"
#include "stan_math_like/opencl/kernel_source.hpp"
#include "stan_math_like/opencl/resident.hpp"
#include "stan_math_like/opencl/single_work.hpp"
#include "stan_math_like/runtime/batch_plan.hpp"
#include "stan_math_like/runtime/device_notes.hpp"
#include "stan_math_like/runtime/divided_stage.hpp"

namespace stan_math_like::detail {
namespace {

void note_kernel(const plan& whole, const stage& sweep) {
  std::optional<kernel_text> text = kernel_for(whole, sweep);
  if (!text) return;
  device_notes& notes = *current_placement().notes;
  const std::lock_guard hold(notes.lock);
  notes.kernels.push_back(std::move(*text));
}

}  // namespace

bool runs_on_device(const plan& whole, const stage& sweep) {
  if (!has_kernel(whole, sweep)) return false;
  const auto is_longer = [&](const plan_step& other) { return other.sweep.length > sweep.length; };
  return sweep.length >= always_worth_a_launch ||
         (sweep.length > 0 && std::none_of(whole.steps.begin(), whole.steps.end(), is_longer));
}

bool rows_may_be_singles() {
  return this_thread.rows_in_singles && !this_thread.runs_unseen && !this_thread.wants_repeatable_plans &&
         !this_thread.is_in_step;
}

stage_runner::stage_runner(const plan& whole, const stage& sweep, flattener& flat)
    : doubles_{whole, sweep}, is_worth_a_launch_(runs_on_device(whole, sweep)) {
  doubles_.on_host.emplace(whole, sweep, flat);
}

void stage_runner::run(const frame& state, double* totals, side where) {
  const bool on_device = where == side::device && (is_worth_a_launch_ || uses_resident_array(state));
  if (rows_may_be_singles() && ran_in_floats(in_floats(row_precision::singles, state), state, totals, on_device))
    return;
  if (on_device && ran_on_device(doubles_, state, totals)) return;
  const auto stand_in = [&] { return device_has_doubles() ? nullptr : in_floats(row_precision::exact_singles, state); };
  if (on_device && ran_in_floats(stand_in(), state, totals, true)) return;
  if (is_rehearsing(doubles_)) {
    const single_form* const exact = stand_in();
    const form& chosen = exact != nullptr ? exact->runs : doubles_;
    note_kernel(chosen.whole, chosen.sweep);
  }
  run_on_host(doubles_, state, totals);
}

stage_runner::single_form* stage_runner::in_floats(row_precision precision, const frame& state) {
  if (const auto found = singles_.find(precision); found != singles_.end()) return found->second.get();
  std::unique_ptr<single_form> made;
  // A batch runs the sweeps that it does not share in doubles, and a point must get the same bits alone.
  const auto suits = precision == row_precision::singles ? is_shared_sweep : is_single_work;
  if (suits(doubles_.whole, doubles_.sweep)) {
    if (auto source = single_plan::of(doubles_.whole, doubles_.sweep, precision, state))
      made = std::make_unique<single_form>(single_form{std::move(source)});
  }
  return (singles_[precision] = std::move(made)).get();
}

bool stage_runner::ran_in_floats(single_form* singles, const frame& state, double* totals, bool on_device) {
  if (singles == nullptr || !singles->source->takes(state)) return false;
  form& chosen = singles->runs;
  const frame with_copies = singles->source->with_copies(state, singles->arrays);
  if (!on_device || !ran_on_device(chosen, with_copies, totals)) {
    if (is_rehearsing(chosen)) note_kernel(chosen.whole, chosen.sweep);
    run_on_host(chosen, with_copies, totals);
  }
  return singles->source->trusts(totals);
}

bool stage_runner::uses_resident_array(const frame& state) const {
  const auto is_resident = [&](int node) {
    return state.arrays[node]->is_resident && state.arrays[node]->size >= least_resident_size;
  };
  return std::ranges::any_of(doubles_.sweep.reads, is_resident) ||
         std::ranges::any_of(doubles_.sweep.stores, is_resident);
}

bool stage_runner::ran_on_device(form& chosen, const frame& state, double* totals) {
  require_device();
  const int device = chosen_index();
  auto found = chosen.on_devices.find(device);
  if (found == chosen.on_devices.end())
    found = chosen.on_devices.emplace(device, make_divided_stage(chosen.whole, chosen.sweep)).first;
  has_used_device_ = true;
  return found->second && found->second->run(state, totals);
}

void stage_runner::run_on_host(form& chosen, const frame& state, double* totals) {
  if (!chosen.on_host) {
    flattener flat(chosen.whole.code, chosen.whole.targets, chosen.whole.roots());
    chosen.on_host.emplace(chosen.whole, chosen.sweep, flat);
  }
  for (const int node : chosen.sweep.reads) bring_home(*state.arrays[node]);
  for (const int node : chosen.sweep.stores) bring_home(*state.arrays[node]);
  chosen.on_host->run(state, totals);
}

/// True once for each device, in a run on the host that lists the kernels which that device would need.
bool stage_runner::is_rehearsing(form& chosen) const {
  const placement& now = current_placement();
  return is_worth_a_launch_ && now.where == side::host && now.notes != nullptr &&
         chosen.rehearsed_for.insert(now.device).second;
}

}  // namespace stan_math_like::detail
