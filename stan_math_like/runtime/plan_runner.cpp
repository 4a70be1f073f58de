#include "stan_math_like/runtime/plan_runner.hpp"

#include <algorithm>

#include "stan_math_like/opencl/device_algebra.hpp"
#include "stan_math_like/opencl/device_room.hpp"
#include "stan_math_like/opencl/resident.hpp"
#include "stan_math_like/plan/point_frame.hpp"
#include "stan_math_like/platform/pool.hpp"
#include "stan_math_like/runtime/device_status.hpp"

namespace stan_math_like::detail {
namespace {

constexpr std::size_t largest_array_kept = 4096;

/// The arrays that kernels alone write, if the plan runs on the device, and that are long enough to be left there.
std::vector<bool> arrays_that_may_reside(const plan& whole) {
  const graph& code = whole.code;
  std::vector<bool> resides(code.size());
  for (const plan_step& step : whole.steps) {
    for (const int array : step.sweep.stores) resides[array] = true;
  }
  for (const plan_step& step : whole.steps) {
    if (runs_on_device(whole, step.sweep)) continue;
    for (const int array : step.sweep.stores) resides[array] = false;
  }
  for (const plan_step& step : whole.steps) {
    for (const int routine : step.routines) {
      for (const int array : code[routine].operands) resides[array] = true;
    }
  }
  const auto is_store = [&](int write) { return code[write].code == op::store; };
  for (int node = 0; node < code.size(); ++node) {
    const instruction& array = code[node];
    resides[node] = resides[node] && array.extent >= least_resident_size && !is_open(array.extent) &&
                    std::all_of(array.operands.begin(), array.operands.end(), is_store);
  }
  return resides;
}

/// Those that the scalar code reads or writes.
std::vector<int> arrays_of(const plan& whole, const std::vector<int>& scalars) {
  std::vector<int> arrays;
  for (const int node : scalars) {
    if (whole.targets[node] >= 0) arrays.push_back(whole.targets[node]);
    const std::vector<int>& operands = whole.code[node].operands;
    std::copy_if(operands.begin(), operands.end(), std::back_inserter(arrays),
                 [&](int operand) { return is_array(whole.code[operand].code); });
  }
  std::sort(arrays.begin(), arrays.end());
  arrays.erase(std::unique(arrays.begin(), arrays.end()), arrays.end());
  return arrays;
}

}  // namespace

plan_runner::plan_runner(std::shared_ptr<const plan> whole)
    : plan_(std::move(whole)), may_reside_(arrays_that_may_reside(*plan_)), arrays_(plan_->code.size()) {
  const graph& code = plan_->code;
  flattener flat(code, plan_->targets, plan_->roots());
  for (const plan_step& step : plan_->steps) {
    auto sweep = step.sweep.length > 0 ? std::make_unique<stage_runner>(*plan_, step.sweep, flat) : nullptr;
    steps_.push_back({flat.flatten(step.scalars), arrays_of(*plan_, step.scalars), std::move(sweep)});
    totals_.resize(std::max<std::size_t>(totals_.size(), step.sweep.totals_width));
  }
  registers_ = flat.registers();

  const std::vector<bool> needed = code.reachable(plan_->roots());
  for (int node = 0; node < code.size(); ++node) {
    if (!needed[node]) continue;
    arrays_[node] = code[node].derived.get();
    if (code[node].code == op::argument)
      (code[node].hidden ? size_arguments_ : arguments_).push_back({node, code[node].offset});
    if (code[node].code == op::input && !code[node].derived) inputs_.push_back({node, code[node].offset});
    if (is_array(code[node].code) && code[node].code != op::input) own_nodes_.push_back(node);
  }
  own_arrays_ = std::make_unique<buffer[]>(own_nodes_.size());
  for (std::size_t k = 0; k < own_nodes_.size(); ++k) arrays_[own_nodes_[k]] = &own_arrays_[k];
}

void plan_runner::run(std::span<node* const> inputs, std::span<node* const> numbers, side where,
                      const run_sizes& sizes) {
  sizes_ = sizes.data();
  for (const binding& next : size_arguments_) registers_[next.node] = sizes[next.which];
  for (const binding& next : inputs_) arrays_[next.node] = &inputs[next.which]->storage;
  for (const binding& next : arguments_) registers_[next.node] = numbers[next.which]->number;
  if (where == side::device && device_is_usable()) {
    try {
      return run_steps(side::device);
    } catch (const device_error& error) {
      report_device_failure(error);
    }
  }
  run_steps(side::host);
}

buffer& plan_runner::assembled(int node) {
  bring_home(*arrays_[node]);
  return assembled_anywhere(node);
}

void plan_runner::run_steps(side where) {
  for (std::size_t k = 0; k < own_nodes_.size(); ++k) start_array(own_nodes_[k], own_arrays_[k], where);
  for (std::size_t k = 0; k < steps_.size(); ++k) {
    for (const int array : steps_[k].arrays_read) bring_home(*arrays_[array]);
    run_scalar_code(steps_[k].scalars, registers_.data(), arrays_.data());
    for (const int routine : plan_->steps[k].routines) run_routine(routine, where);
    if (steps_[k].sweep) run_stage(*steps_[k].sweep, plan_->steps[k].sweep, where);
  }
}

void plan_runner::start_array(int node, buffer& array, side where) {
  const std::size_t size = extent_in_run(plan_->code[node].extent, sizes_);
  if (array.memory == nullptr || array.size != size) array.allocate(size);
  array.drop_device_copy();
  if (plan_->code[node].code == op::dense) return;
  if (where == side::device && may_reside_[node] && device_has_doubles() && is_short_enough_to_reside(array)) {
    plan_->covered[node] ? reside_on_device(array) : reside_as_zeros(array);
  } else if (!plan_->covered[node]) {
    std::fill_n(array.values(), array.size, 0.0);
  }
}

void plan_runner::run_routine(int node, side where) {
  const instruction& call = plan_->code[node];
  pooled_vector<const buffer*> operands;
  for (const int operand : call.operands) operands.push_back(arrays_[operand]);
  if (where == side::device && device_runs_algebra())
    return call.routine->on_device(call.sides, operands, *arrays_[node]);
  for (const buffer* operand : operands) bring_home(*operand);
  call.routine->on_host(call.sides, operands, *arrays_[node]);
}

void plan_runner::run_stage(stage_runner& runner, const stage& sweep, side where) {
  const point_frame point{{registers_.data(), arrays_.data(), sizes_}, totals_.data()};
  runner.run(point.state, point.totals, where);
  take_totals(*plan_, sweep, point);
}

bool plan_runner::has_used_device() const {
  return std::any_of(steps_.begin(), steps_.end(),
                     [](const prepared_step& step) { return step.sweep && step.sweep->has_used_device(); });
}

std::size_t plan_runner::bytes_held() const {
  // An instruction also has its operands, its place in the graph's index, a register and a step.
  std::size_t bytes =
      plan_->code.size() * (2 * sizeof(instruction) + sizeof(tile_step)) + totals_.size() * sizeof(double);
  for (const int node : own_nodes_)
    bytes += std::min<std::size_t>(plan_->code[node].extent, largest_array_kept) * sizeof(double);
  return bytes;
}

void plan_runner::trim() {
  for (buffer& array : std::span(own_arrays_.get(), own_nodes_.size())) {
    if (array.size > largest_array_kept) array.release();
  }
}

}  // namespace stan_math_like::detail
