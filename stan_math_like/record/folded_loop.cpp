#include "stan_math_like/record/folded_loop.hpp"

#include <algorithm>

#include "stan_math_like/platform/thread_state.hpp"
#include "stan_math_like/record/run_watch.hpp"

namespace stan_math_like::detail {

bool folded_loop::repays(const recording& outer, lane_end end, std::size_t nodes_each, std::size_t iterations_left) {
  // Shorter code stays in the caches unrolled, where iterations can share what they have in common.
  constexpr std::size_t least_lanes = 8, least_nodes = 40000;
  const std::size_t least_nodes_each = end == lane_end::term ? 24 : 96;
  return outer.options.lifts_loops && !outer.shuns_plans && outer.mask == scalar_graph::one &&
         iterations_left >= least_lanes &&
         nodes_each * iterations_left >= (nodes_each >= least_nodes_each ? least_nodes : scalar_graph::most_nodes / 8);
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
  constexpr std::size_t most_nodes_of_lanes = std::size_t{1} << 28;
  const std::size_t hash = lane->scalars.hash(), nodes = lane->scalars.size();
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
  if (nodes_of_classes_ > scalar_graph::most_nodes || nodes_of_lanes_ > most_nodes_of_lanes)
    outer_.start_again_without(site_, "its lanes are too large");
}

void folded_loop::close() {
  const std::size_t unrolled = nodes_of_lanes_ * (end_ == lane_end::term ? 1 : 2);
  if (2 * nodes_of_classes_ > nodes_of_lanes_ && unrolled < scalar_graph::most_nodes / 2)
    outer_.start_again_without(site_, "too few of its iterations do the same operations");
  ++outer_.folded_loops;
  tell_watch(run_event::folded, classes_.size() == 1 ? "{} lanes in 1 class" : "{} lanes in {} classes", lanes_.size(),
             classes_.size());
}

recorded_value folded_loop::sum_of_terms() {
  close();
  return record_sum_of_lanes(outer_, std::move(classes_));
}

void folded_loop::take_outputs(std::span<const std::span<tape_id>> lists) {
  close();
  struct output {
    tape_id* id;
    const placed_lane* lane;
    std::size_t column;
  };
  std::vector<output> outputs;
  for (const std::span<tape_id> list : lists) {
    for (tape_id& id : list) {
      const auto after = std::ranges::upper_bound(lanes_, id, {}, &placed_lane::first_id);
      if (after == lanes_.begin()) continue;
      auto& columns = classes_[after[-1].which_class]->outputs;
      outputs.push_back({&id, &after[-1], columns.emplace(id - after[-1].first_id, columns.size()).first->second});
    }
  }
  const std::vector<output_cells> places = record_outputs_of_lanes(outer_, std::move(classes_));
  for (const output& next : outputs)
    *next.id = outer_.variables_in(places[next.lane->which_class].of(next.lane->row, next.column), 1);
}

}  // namespace stan_math_like::detail
