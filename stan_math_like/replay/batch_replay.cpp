#include "stan_math_like/replay/batch_replay.hpp"

#include <algorithm>

#include "stan_math_like/platform/cores.hpp"
#include "stan_math_like/record/copy_step.hpp"

namespace stan_math_like::detail {
namespace {

/// More points than fit run in turns.
constexpr std::size_t most_bytes_of_a_batch = std::size_t{256} << 20;
/// With less work of their own than this, the points of a shared loop do not wait for one another at a section's
/// border, which then comes late. Starting each loop would take as long as the work.
constexpr double least_seconds_for_exact_borders = 1e-3;

/// False for a step that holds one point's state from its forward pass to its reverse one.
bool serves_many_points(const replay_step* step) {
  if (const auto* const sum = dynamic_cast<const sum_step*>(step)) return !sum->has_tangent();
  return dynamic_cast<const outputs_step*>(step) != nullptr || dynamic_cast<const border_step*>(step) != nullptr ||
         dynamic_cast<const copy_step*>(step) != nullptr;
}

void add_gain_of(const plan& whole, batch_gain& gain) {
  for (const plan_step& step : whole.steps) {
    if (!is_shared_sweep(whole, step.sweep)) continue;
    gain.shared_work += step.sweep.length * step.sweep.cost_per_row;
    gain.shares_launches = gain.shares_launches && can_share_a_launch(whole, step.sweep);
    for (const int node : step.sweep.nodes) gain.shares_a_matrix = gain.shares_a_matrix || whole.code[node].blocked;
  }
}

}  // namespace

batch_gain gain_of_batches(const replay& alone) {
  batch_gain gain;
  for (const flat_program::part& part : alone.code().parts) {
    if (part.step == nullptr || part.is_reverse) continue;
    if (const auto* const lanes = dynamic_cast<const lanes_step*>(part.step)) {
      if (lanes->has_a_kernel()) gain.shared_work += lanes->cost();
    } else if (!serves_many_points(part.step)) {
      return {};
    }
    for (const fed_plan* const use : plans_of_step(part.step)) {
      if (!runs_in_batches(use->program())) return {};
      add_gain_of(use->program(), gain);
    }
  }
  return gain;
}

batch_replay::batch_replay(const replay& alone) : alone_(alone) {
  const flat_program& code = alone.code();
  script_.each([this, &code](std::size_t slot, cell_memory cells) {
    std::ranges::copy(waiting_[slot]->point, cells.values);
    if (!waiting_[slot]->gradient.empty()) std::fill_n(cells.adjoints, code.cell_count, 0.0);
    return true;
  });
  for (const flat_program::part& part : code.parts) {
    if (part.step != nullptr) {
      part.is_reverse ? write_reverse(*part.step) : write_forward(*part.step);
    } else {
      script_.each([this, &code, &part](std::size_t slot, cell_memory /*cells*/) {
        return code.run(part, registers_[slot].data());
      });
    }
  }
  script_.each([this](std::size_t slot, cell_memory cells) {
    replayed_point& asked = *waiting_[slot];
    return asked.is_done = alone_.give_results(cells, asked.results, asked.gradient) == replay::outcome::done;
  });
  loops_.resize(script_.passes.size());

  std::size_t bytes = code.registers.size() * sizeof(double);
  for (const batch_plan& next : plans_) bytes += next.bytes_for_each_point();
  for (const auto& [lanes, points] : lanes_) bytes += lanes->bytes_for_each_point();
  most_slots_ = std::max(most_bytes_of_a_batch / bytes, points_in_a_product);
}

void batch_replay::write_forward(replay_step& step) {
  if (auto* const border = dynamic_cast<border_step*>(&step)) {
    const auto pass = [this, border](std::span<const std::size_t> slots) {
      border->points = slots.size();
      started_.push_back(border);
      border->forward({});
    };
    script_.once(pass, false);
  } else if (const auto* const sum = dynamic_cast<const sum_step*>(&step)) {
    batch_plan& run = plans_.emplace_back(sum->sum());
    sums_[sum] = &run;
    run.write_to(script_);
    script_.each([&run, &whole = sum->sum().program(), result = sum->result()](std::size_t slot, cell_memory cells) {
      cells.values[result] = run.scalar(slot, whole.value);
      return run.scalar(slot, whole.failures) == 0;
    });
  } else if (const auto* const outputs = dynamic_cast<const outputs_step*>(&step)) {
    batch_plan& run = plans_.emplace_back(outputs->values());
    run.write_to(script_);
    script_.each([&run, outputs](std::size_t slot, cell_memory cells) {
      for (std::size_t k = 0; k < outputs->outputs().size(); ++k) {
        const buffer& result = run.assembled(slot, outputs->values().program().outputs[k]);
        std::copy_n(result.values(), result.size, cells.values + outputs->outputs()[k].cell);
      }
      return true;
    });
  } else if (auto* const lanes = dynamic_cast<lanes_step*>(&step)) {
    write_forward_of_lanes(*lanes);
  } else {
    script_.each([&step](std::size_t /*slot*/, cell_memory cells) { return step.forward(cells); });
  }
}

void batch_replay::write_forward_of_lanes(lanes_step& lanes) {
  const auto pass = [this, &lanes, &points = lanes_[&lanes]](std::span<const std::size_t> slots) {
    points.clear();
    for (const std::size_t slot : slots) points.push_back({cells_of(slot)});
    lanes.forward_all(points);
    for (std::size_t k = 0; k < slots.size(); ++k) has_failed_[slots[k]] = static_cast<char>(!points[k].holds);
  };
  script_.once(pass, true);
}

void batch_replay::write_reverse(replay_step& step) {
  if (dynamic_cast<border_step*>(&step) != nullptr) {
    script_.once([&step](std::span<const std::size_t> /*slots*/) { step.reverse({}); }, false);
  } else if (const auto* const sum = dynamic_cast<const sum_step*>(&step)) {
    script_.each([run = sums_.at(sum), result = sum->result()](std::size_t slot, cell_memory cells) {
      if (cells.adjoints[result] != 0) run->pass_on(slot, cells.adjoints[result], cells.adjoints);
      return true;
    });
  } else if (const auto* const outputs = dynamic_cast<const outputs_step*>(&step)) {
    for (const outputs_step::output& next : outputs->outputs()) {
      if (!next.way_back) continue;
      batch_plan& run = plans_.emplace_back(*next.way_back, next.adjoint.get(), next.cell);
      run.write_to(script_);
      script_.each([&run, &next](std::size_t slot, cell_memory cells) {
        const std::span weights(cells.adjoints + next.cell, next.adjoint.size());
        if (std::ranges::any_of(weights, [](double g) { return g != 0; })) run.pass_on(slot, 1, cells.adjoints);
        return true;
      });
    }
  } else if (auto* const lanes = dynamic_cast<lanes_step*>(&step)) {
    script_.once([this, lanes](std::span<const std::size_t> /*slots*/) { lanes->reverse_all(lanes_.at(lanes)); }, true);
  } else {
    script_.each([&step](std::size_t /*slot*/, cell_memory cells) { return step.reverse(cells), true; });
  }
}

void batch_replay::make_room(std::size_t slots) {
  for (batch_plan& next : plans_) next.make_room(slots);
  while (registers_.size() < slots) registers_.push_back(alone_.code().registers);
}

cell_memory batch_replay::cells_of(std::size_t slot) {
  double* const first = registers_[slot].data() + alone_.code().first_cell;
  return {first, first + alone_.code().cell_count};
}

std::size_t batch_replay::run(std::span<replayed_point> points) {
  std::size_t done = 0;
  for (auto next = points.begin(); next != points.end();) {
    for (waiting_.clear(); next != points.end() && waiting_.size() < most_slots_; ++next) {
      if (!next->is_done) waiting_.push_back(&*next);
    }
    run_waiting();
    done += std::ranges::count_if(waiting_, &replayed_point::is_done);
  }
  return done;
}

void batch_replay::run_waiting() {
  const scoped_value outer(this_thread.at, current_placement());
  try {
    make_room(waiting_.size());
    run_passes();
  } catch (const std::exception&) {  // Each point meets it again alone.
  }
  for (; !started_.empty(); started_.pop_back()) {
    started_.back()->finish();
    started_.back()->points = 1;
  }
}

void batch_replay::run_passes() {
  running_.resize(waiting_.size());
  for (std::size_t slot = 0; slot < running_.size(); ++slot) running_[slot] = slot;
  has_failed_.assign(waiting_.size(), 0);
  const double own_work = std::exchange(own_seconds_, 0) * static_cast<double>(running_.size());
  const bool has_late_borders = own_work >= paced_loop::least_shared_seconds &&
                                own_work < least_seconds_for_exact_borders && core_claim::any_free();
  const auto drop_failures = [&] { std::erase_if(running_, [&](std::size_t slot) { return has_failed_[slot] != 0; }); };
  const std::vector<batch_script::pass>& all = script_.passes;
  for (std::size_t first = 0, end = 0; first < all.size() && !running_.empty(); first = end) {
    end = first + 1;
    while (has_late_borders && end < all.size() && !all[end - 1].is_a_sweep) ++end;
    const std::span passes(&all[first], end - first);
    if (std::ranges::any_of(passes, [](const batch_script::pass& next) { return !next.own.empty(); })) {
      loops_[first].run(running_.size(), [&](std::size_t i) {
        const std::size_t slot = running_[i];
        const auto holds = [&, cells = cells_of(slot)](const batch_script::own_work& work) {
          return work(slot, cells);
        };
        if (!std::ranges::all_of(passes, [&](const auto& next) { return std::ranges::all_of(next.own, holds); }))
          has_failed_[slot] = 1;
      });
      own_seconds_ += loops_[first].seconds_each();
      drop_failures();
    }
    for (const batch_script::pass& next : passes) {
      if (next.common && !running_.empty()) next.common(running_);
    }
    drop_failures();
  }
}

}  // namespace stan_math_like::detail
