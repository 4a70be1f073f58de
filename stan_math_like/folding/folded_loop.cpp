#include "stan_math_like/folding/folded_loop.hpp"

#include <algorithm>

#include "stan_math_like/folding/lanes_step.hpp"
#include "stan_math_like/platform/thread_state.hpp"
#include "stan_math_like/record/run_watch.hpp"

namespace stan_math_like::detail {

namespace {

std::size_t operations_of(const scalar_graph& lane) {
  std::size_t count = lane.size();
  for (const scalar_graph::loop_call& loop : lane.loops) count += loop.code->source ? 0 : loop.code->steps.size();
  return count;
}

}  // namespace

bool loop_gauge::folding_repays(lane_end end, std::size_t iterations_left) {
  // The first iteration is no guide, since it stores the lazy arrays that all of them read.
  bool starts_anew = calls_++ < 2;
  for (; !starts_anew && next_step_ < outer_.steps.size(); ++next_step_) {
    if (!outer_.steps[next_step_]) continue;
    const std::size_t operations = outer_.steps[next_step_]->operations_in_a_lane();
    starts_anew = operations == 0;
    operations_of_steps_ += operations;
  }
  if (starts_anew) {
    first_node_ = outer_.scalars.size();
    next_step_ = outer_.steps.size();
    iterations_ = operations_of_steps_ = 0;
    return false;
  }
  // Shorter code stays in the caches unrolled, where iterations can share what they have in common.
  constexpr std::size_t least_lanes = 8, least_nodes = 40000;
  const std::size_t least_nodes_each = end == lane_end::term ? 24 : 96;
  const std::size_t each = (outer_.scalars.size() - first_node_ + operations_of_steps_) / ++iterations_;
  return outer_.options.lifts_loops && !outer_.shuns_plans && outer_.mask == scalar_graph::one &&
         iterations_left >= least_lanes &&
         each * iterations_left >= (each >= least_nodes_each ? least_nodes : scalar_graph::most_nodes / 8);
}

folded_loop::folded_loop(recording& outer, const void* site, lane_end end) : outer_(outer), site_(site), end_(end) {
  outer.start_lanes(site);
}

void folded_loop::add_lane(function_ref<recorded_value()> iteration) {
  auto lane = std::make_unique<recording>(outer_);
  const scoped_value inside(this_thread.recorder, lane.get());
  try {
    const recorded_value term = iteration();
    end_ == lane_end::term ? lane->finish_lane(term) : lane->pause_lane();
  } catch (const cannot_record& refusal) {
    if (refusal.is_about_the_point) throw;
    outer_.start_again_without(site_, refusal.reason);
  }
  keep(std::move(lane));
}

void folded_loop::keep(std::unique_ptr<recording> lane) {
  const std::size_t hash = lane->scalars.hash(), nodes = operations_of(lane->scalars);
  const tape_id first_id = lane->first_id();
  const auto [first, end] = by_hash_.equal_range(hash);
  const auto same =
      std::find_if(first, end, [&](const auto& next) { return classes_[next.second]->first->does_as(*lane); });
  const auto which = static_cast<std::uint32_t>(same != end ? same->second : classes_.size());
  if (same != end) {
    classes_[which]->add(*lane);
  } else {
    classes_.push_back(std::make_unique<lane_class>(std::move(lane)));
    by_hash_.emplace(hash, which);
    nodes_of_classes_ += nodes;
  }
  lanes_.push_back({first_id, which, static_cast<std::uint32_t>(classes_[which]->lanes - 1)});
  nodes_of_lanes_ += nodes;
  if (nodes_of_classes_ > scalar_graph::most_nodes) outer_.start_again_without(site_, "its lanes are too large");
}

void folded_loop::close() {
  const std::size_t unrolled = nodes_of_lanes_ * (end_ == lane_end::term ? 1 : 2);
  if (2 * nodes_of_classes_ > nodes_of_lanes_ && unrolled < scalar_graph::most_nodes / 2)
    outer_.start_again_without(site_, "too few of its iterations do the same operations");
  ++outer_.folded_loops;
  tell_watch(run_event::folded, classes_.size() == 1 ? "{} lanes in 1 class" : "{} lanes in {} classes", lanes_.size(),
             classes_.size());
}

std::vector<std::unique_ptr<class_code>> folded_loop::compile() {
  std::unordered_map<tape_id, std::uint32_t> cells;
  const auto outer_cell = [&](tape_id id) {
    const auto [entry, is_new] = cells.try_emplace(id);
    const recorded_value variable{.id = id};
    if (is_new) entry->second = outer_.cells_with({&variable, 1});
    return entry->second;
  };
  std::vector<std::unique_ptr<class_code>> codes;
  for (std::unique_ptr<lane_class>& next : classes_) {
    if (end_ == lane_end::outputs) next->first->finish_lane_with(next->outputs);
    codes.push_back(std::make_unique<class_code>(*next, end_ == lane_end::term, outer_cell));
    next.reset();
  }
  return codes;
}

recorded_value folded_loop::sum_of_terms() {
  close();
  lane_work work{.classes = compile(), .sum = outer_.new_cells(1)};
  const std::uint32_t sum = *work.sum;
  outer_.run_step(make_lanes_step(std::move(work)));
  return {.id = outer_.variables_in(sum, 1)};
}

const folded_loop::placed_lane* folded_loop::lane_of(tape_id id) const {
  const auto after = std::ranges::upper_bound(lanes_, id, {}, &placed_lane::first_id);
  return after == lanes_.begin() ? nullptr : &after[-1];
}

void folded_loop::take_outputs(std::span<const std::span<tape_id>> lists) {
  close();
  struct output {
    tape_id* id;
    const placed_lane* lane;
    std::size_t column_or_cell;
  };
  std::vector<output> outputs;
  for (const std::span<tape_id> list : lists) {
    // An array that is mostly the lanes' gets consecutive cells, which a plan can read as they are.
    const auto made = static_cast<std::size_t>(std::ranges::count_if(list, [&](tape_id id) { return lane_of(id); }));
    const bool is_whole = 2 * made > list.size() && std::ranges::all_of(list, [](tape_id id) { return is_traced(id); });
    for (tape_id& id : list) {
      if (const placed_lane* const lane = lane_of(id)) {
        auto& columns = classes_[lane->which_class]->outputs;
        outputs.push_back({&id, lane, columns.emplace(id - lane->first_id, columns.size()).first->second});
      } else if (const recorded_value variable{.id = id}; is_whole) {
        outputs.push_back({&id, nullptr, outer_.cells_with({&variable, 1})});
      }
    }
  }
  lane_work work{.classes = compile()};
  std::uint32_t cell = work.first_output = outer_.new_cells(outputs.size());
  for (const output& next : outputs) {
    auto source = static_cast<std::uint32_t>(next.column_or_cell);
    if (next.lane != nullptr) {
      class_code& code = *work.classes[next.lane->which_class];
      std::uint32_t& target = code.output_cells[code.place(next.lane->row, next.column_or_cell, code.results)];
      source = target = std::min(target, cell);
    }
    if (source != cell) work.copies.push_back({source, cell});
    ++cell;
  }
  for (const std::unique_ptr<class_code>& code : work.classes) {
    for (std::uint32_t& target : code->output_cells)
      target = target == class_code::no_cell ? outer_.new_cells(1) : target;
  }
  work.output_count = outer_.cell_count() - work.first_output;
  const std::uint32_t first = work.first_output;
  outer_.run_step(make_lanes_step(std::move(work)));
  tape_id id = outer_.variables_in(first, outputs.size());
  for (const output& next : outputs) *next.id = id++;
}

}  // namespace stan_math_like::detail
