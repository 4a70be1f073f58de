#include "stan_math_like/runtime/batch_plan.hpp"

#include <algorithm>

namespace stan_math_like::detail {

bool runs_in_batches(const plan& whole) {
  return !whole.is_general && std::ranges::all_of(whole.steps, [](const auto& step) { return step.routines.empty(); });
}

// A sweep that neither reads a matrix nor can share a launch would gain nothing for the wait.
bool is_shared_sweep(const plan& whole, const stage& sweep) {
  constexpr std::size_t least_rows = 256;
  if (sweep.length < least_rows || !runs_on_device(whole, sweep)) return false;
  const auto is_product = [&](int node) { return whole.code[node].blocked; };
  return sweep.length >= always_worth_a_launch || std::ranges::any_of(sweep.nodes, is_product) ||
         can_share_a_launch(whole, sweep);
}

batch_plan::batch_plan(const fed_plan& wiring, const node* weights, std::uint32_t first_weight)
    : wiring_(wiring), plan_(wiring.program()) {
  const graph& code = plan_.code;
  flattener flat(code, plan_.targets, plan_.roots());
  for (const plan_step& step : plan_.steps) {
    prepared_step& made = steps_.emplace_back();
    if (is_shared_sweep(plan_, step.sweep)) {
      made.shared_sweep = std::make_unique<batch_stage>(plan_, step.sweep, flat);
    } else if (step.sweep.length > 0) {
      made.own_sweep = std::make_unique<host_stage>(plan_, step.sweep, flat);
    }
    made.scalars = flat.flatten(step.scalars);
    pattern_.totals.resize(std::max<std::size_t>(pattern_.totals.size(), step.sweep.totals_width));
  }
  pattern_.registers = flat.registers();
  pattern_.arrays.resize(code.size());

  const std::vector<bool> needed = code.reachable(plan_.roots());
  for (int at = 0; at < code.size(); ++at) {
    const instruction& what = code[at];
    if (!needed[at] || (what.code != op::argument && !is_array(what.code))) continue;
    if (what.code == op::assemble) {
      own_nodes_.push_back(at);
    } else if (what.derived) {
      pattern_.arrays[at] = what.derived.get();
    } else if (const node& leaf = wiring.leaf(what); &leaf == weights || wiring.cell_of(leaf)) {
      feeds_.push_back({at, wiring.cell_of(leaf).value_or(first_weight), &leaf == weights});
      if (what.code == op::input) own_nodes_.push_back(at);
    } else if (what.code == op::input) {
      pattern_.arrays[at] = &leaf.storage;
    } else {
      pattern_.registers[at] = leaf.number;
    }
  }
}

std::size_t batch_plan::bytes_for_each_point() const {
  std::size_t doubles = pattern_.registers.size() + pattern_.arrays.size();
  for (const int node : own_nodes_) doubles += plan_.code[node].extent;
  for (const plan_step& step : plan_.steps) {
    if (step.sweep.length > 0) doubles += (1 + step.sweep.rows_in({}).chunks()) * step.sweep.totals_width;
  }
  return doubles * sizeof(double);
}

void batch_plan::make_room(std::size_t slots) {
  while (points_.size() < slots) {
    point made{pattern_.registers, pattern_.totals, pattern_.arrays, std::make_unique<buffer[]>(own_nodes_.size())};
    for (std::size_t k = 0; k < own_nodes_.size(); ++k) {
      made.own_arrays[k].allocate(plan_.code[own_nodes_[k]].extent);
      made.arrays[own_nodes_[k]] = &made.own_arrays[k];
    }
    points_.push_back(std::move(made));
  }
}

void batch_plan::start(point& at, cell_memory cells) const {
  for (const int node : own_nodes_) {
    const buffer& array = *at.arrays[node];
    array.drop_device_copy();
    if (plan_.code[node].code == op::assemble && !plan_.covered[node]) std::fill_n(array.values(), array.size, 0.0);
  }
  for (const feed& next : feeds_) {
    const double* const from = (next.is_adjoint ? cells.adjoints : cells.values) + next.cell;
    if (const buffer* const array = at.arrays[next.node]) {
      std::copy_n(from, array->size, array->values());
    } else {
      at.registers[next.node] = *from;
    }
  }
}

void batch_plan::write_to(batch_script& script) {
  const auto each = [&](auto work) {
    script.each([this, work](std::size_t slot, cell_memory cells) { return work(points_[slot], cells), true; });
  };
  each([this](point& at, cell_memory cells) { start(at, cells); });
  for (std::size_t k = 0; k < steps_.size(); ++k) {
    const prepared_step& step = steps_[k];
    const stage& sweep = plan_.steps[k].sweep;
    each([&step](point& at, cell_memory /*cells*/) {
      run_scalar_code(step.scalars, at.registers.data(), at.arrays.data());
      if (step.own_sweep) step.own_sweep->run(at.state(), at.totals.data());
    });
    if (step.shared_sweep) {
      const auto run_together = [this, &step](std::span<const std::size_t> slots) {
        sharing_.clear();
        for (const std::size_t slot : slots) sharing_.push_back({points_[slot].state(), points_[slot].totals.data()});
        step.shared_sweep->run(sharing_);
      };
      script.once(run_together, true);
    }
    if (sweep.totals.empty()) continue;
    each([this, &sweep](point& at, cell_memory /*cells*/) {
      take_totals(plan_, sweep, {at.state(), at.totals.data()});
    });
  }
}

void batch_plan::pass_on(std::size_t slot, double weight, double* adjoints) const {
  const point& at = points_[slot];
  for (const fed_plan::share& next : wiring_.shares()) {
    const buffer* const array = at.arrays[next.partial];
    double* __restrict const into = adjoints + next.cell;
    const double* __restrict const partials = array != nullptr ? array->values() : &at.registers[next.partial];
    for (std::size_t i = 0, size = next.kept.size(); i < size; ++i) into[i] += weight * partials[i];
  }
}

}  // namespace stan_math_like::detail
