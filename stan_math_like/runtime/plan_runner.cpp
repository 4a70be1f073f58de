#include "stan_math_like/runtime/plan_runner.hpp"

#include <algorithm>

#include "stan_math_like/runtime/device_status.hpp"

namespace stan_math_like::detail {
namespace {

constexpr std::size_t largest_array_kept = 4096;
constexpr std::size_t always_worth_a_launch = 32768;

}  // namespace

bool runs_on_device(const plan& whole, const stage& sweep) {
  const auto is_longer = [&](const plan_step& other) { return other.sweep.length > sweep.length; };
  return sweep.length >= always_worth_a_launch ||
         (sweep.length > 0 && std::none_of(whole.steps.begin(), whole.steps.end(), is_longer));
}

plan_runner::plan_runner(std::shared_ptr<const plan> whole) : plan_(std::move(whole)), arrays_(plan_->code.size()) {
  const graph& code = plan_->code;
  flattener flat(code, plan_->targets, plan_->roots());
  for (const plan_step& step : plan_->steps) {
    auto on_host = step.sweep.length > 0 ? std::make_unique<host_stage>(*plan_, step.sweep, flat) : nullptr;
    steps_.push_back({flat.flatten(step.scalars), std::move(on_host), nullptr, runs_on_device(*plan_, step.sweep)});
    totals_.resize(std::max<std::size_t>(totals_.size(), step.sweep.totals_width));
  }
  registers_ = flat.registers();

  const std::vector<bool> needed = code.reachable(plan_->roots());
  for (int node = 0; node < code.size(); ++node) {
    if (!needed[node]) continue;
    arrays_[node] = code[node].derived.get();
    if (code[node].code == op::argument) arguments_.push_back({node, code[node].offset});
    if (code[node].code == op::input && !code[node].derived) inputs_.push_back({node, code[node].offset});
    if (code[node].code == op::assemble) own_nodes_.push_back(node);
  }
  own_arrays_ = std::make_unique<buffer[]>(own_nodes_.size());
  for (std::size_t k = 0; k < own_nodes_.size(); ++k) arrays_[own_nodes_[k]] = &own_arrays_[k];
}

void plan_runner::run(std::span<node* const> inputs, std::span<node* const> numbers, side where) {
  for (const binding& next : inputs_) arrays_[next.node] = &inputs[next.which]->storage;
  for (const binding& next : arguments_) registers_[next.node] = numbers[next.which]->number;
  if (where == side::device && device_is_usable()) {
    try {
      return run_steps(side::device);
    } catch (const device_error& error) {
      report_device_failure(error.what());
    }
  }
  run_steps(side::host);
}

void plan_runner::run_steps(side where) {
  for (std::size_t k = 0; k < own_nodes_.size(); ++k) {
    buffer& array = own_arrays_[k];
    if (array.memory == nullptr) array.allocate(plan_->code[own_nodes_[k]].extent);
    if (!plan_->covered[own_nodes_[k]]) std::fill_n(array.values(), array.size, 0.0);
  }
  for (std::size_t k = 0; k < steps_.size(); ++k) {
    run_scalar_code(steps_[k].scalars, registers_.data(), arrays_.data());
    if (steps_[k].on_host) run_stage(steps_[k], plan_->steps[k].sweep, where);
  }
}

void plan_runner::run_stage(prepared_step& step, const stage& sweep, side where) {
  const frame state{registers_.data(), arrays_.data()};
  const bool wants_device = where == side::device && step.for_device;
  if (wants_device && !step.on_device) {
    step.on_device = make_device_stage(*plan_, sweep);
    step.for_device = step.on_device != nullptr;
  }
  const bool is_done = wants_device && step.on_device && step.on_device->run(state, totals_.data());
  if (!is_done) step.on_host->run(state, totals_.data());
  for (const total& part : sweep.totals) {
    const instruction& sink = plan_->code[part.sink];
    const double* __restrict const from = totals_.data() + part.offset;
    if (is_reduction(sink.code)) {
      registers_[part.sink] = *from;
      continue;
    }
    double* __restrict const into = arrays_[plan_->targets[part.sink]]->values() + sink.offset;
    for (std::size_t i = 0; i < part.width; ++i) into[i] += from[i];
  }
}

bool plan_runner::has_used_device() const {
  return std::any_of(steps_.begin(), steps_.end(), [](const prepared_step& step) { return step.on_device != nullptr; });
}

void plan_runner::trim() {
  for (buffer& array : std::span(own_arrays_.get(), own_nodes_.size())) {
    if (array.size > largest_array_kept) array.release();
  }
}

}  // namespace stan_math_like::detail
