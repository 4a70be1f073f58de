#include "stan_math_like/folding/folded_loop.hpp"

#include <algorithm>

#include "stan_math_like/folding/lanes_step.hpp"
#include "stan_math_like/platform/thread_state.hpp"
#include "stan_math_like/record/run_watch.hpp"
#include "stan_math_like/rev/traced.hpp"
#include "stan_math_like/runtime/checks.hpp"

namespace stan_math_like::detail {

namespace {

std::size_t operations_of(const scalar_graph& lane) {
  std::size_t count = lane.size();
  for (const scalar_graph::loop_call& loop : lane.loops) count += loop.code->source ? 0 : loop.code->steps.size();
  return count;
}

/// Until the lanes' outputs have cells, an input that is one of them keeps its id, which no cell can be taken for.
static_assert(8 * scalar_graph::most_nodes < first_traced);

}  // namespace

std::optional<lane_end> loop_site::next_way(const recording& outer, bool may_be_one_sum) const {
  may_be_one_sum = may_be_one_sum && !outer.has_tangents();  // Its tangent is a second one.
  for (const lane_end way : {lane_end::term, lane_end::outputs, lane_end::chain, lane_end::pieces}) {
    if ((may_be_one_sum || way != lane_end::term) && !outer.options.lessons->contains(of(way))) return way;
  }
  return std::nullopt;
}

void loop_site::recall_failure(const recording& outer) const {
  run_watch* const watch = current_watch();
  for (auto way = ways_.rbegin(); watch != nullptr && way != ways_.rend(); ++way) {
    if (outer.options.lessons->contains(&*way)) return watch->recall(run_event::not_folded, &*way);
  }
}

bool loop_gauge::folding_repays(lane_end end, std::size_t iterations_left) {
  // The first iteration is no guide, since it stores the lazy arrays that all of them read.
  bool starts_anew = calls_++ < 2;
  std::size_t cost_of_others = 0;
  for (; !starts_anew && next_step_ < outer_.steps.size(); ++next_step_) {
    if (!outer_.steps[next_step_]) continue;
    const std::size_t operations = outer_.steps[next_step_]->operations_in_a_lane();
    operations_of_steps_ += operations;
    cost_of_others += operations == 0 ? outer_.steps[next_step_]->cost() : 0;
  }
  // A lane would work on a plan's arrays element by element, which repays only if they are not most of its work.
  constexpr std::size_t cost_of_a_node = 20;
  if (starts_anew || cost_of_others > cost_of_a_node * (outer_.scalars.size() - first_node_) / (iterations_ + 1)) {
    first_node_ = outer_.scalars.size();
    next_step_ = outer_.steps.size();
    iterations_ = operations_of_steps_ = 0;
    return false;
  }
  // Shorter code stays in the caches unrolled, where iterations can share what they have in common.
  constexpr std::size_t least_lanes = 8, least_nodes = 40000, room = scalar_graph::most_nodes;
  const std::size_t each = each_ = (outer_.scalars.size() - first_node_ + operations_of_steps_) / ++iterations_;
  const bool is_thin = each < (end == lane_end::term ? 24 : 96);
  const std::size_t least = end == lane_end::chain               ? room / 4
                            : end == lane_end::pieces || is_thin ? room / 8
                                                                 : least_nodes;
  return outer_.options.lifts_loops && !outer_.shuns_plans && outer_.mask == scalar_graph::one &&
         iterations_left >= least_lanes && each * iterations_left >= least;
}

folded_loop::folded_loop(recording& outer, const loop_site& site, lane_end end, running_sum* target)
    : outer_(outer), site_(site), end_(end), target_(target), earlier_{outer.start_lanes(site.of(end))} {
  add_up(cut_terms_);
}

std::size_t folded_loop::group_iterations(std::size_t operations_each) {
  constexpr std::size_t most_operations_each = 64, iterations = 16;
  is_grouped_ = end_ == lane_end::chain && operations_each <= most_operations_each &&
                !outer_.options.lessons->contains(site_.of_grouping());
  return is_grouped_ ? iterations : 1;
}

void folded_loop::add_lane(function_ref<recorded_value()> iteration) {
  auto lane = std::make_unique<recording>(outer_, *this, is_chain() ? &earlier_ : nullptr);
  const scoped_value inside(this_thread.recorder, lane.get());
  try {
    const recorded_value term = iteration();
    end_ == lane_end::term ? lane->finish_lane(term) : lane->pause_lane();
  } catch (const cannot_record& refusal) {
    if (refusal.is_about_the_point) throw;
    has_long_inner_loop_ = has_long_inner_loop_ && lane->is_full();
    give_up(refusal.reason);
  }
  keep(std::move(lane));
  ++iterations_;
}

// Callers hold references to the lane, so the next piece takes its address.
void folded_loop::cut(recording& lane) {
  run_pending_terms(0);
  settle_checks();
  if (target_ != nullptr) cut_terms_.push_back(target_->take());
  lane.pause_lane();
  auto piece = std::make_unique<recording>(std::move(lane));
  std::destroy_at(&lane);
  std::construct_at(&lane, outer_, *this, &earlier_);
  keep(std::move(piece));
}

void folded_loop::give_up(const char* why) const {
  const lane_end last = has_long_inner_loop_ ? std::max(end_, lane_end::chain) : lane_end::pieces;
  for (const lane_end way : {lane_end::term, lane_end::outputs, lane_end::chain})
    outer_.options.lessons->insert(site_.of(way));
  outer_.start_again_without(site_.of(last), why);
}

void folded_loop::keep(std::unique_ptr<recording> lane) {
  const std::size_t hash = lane->scalars.hash(), nodes = operations_of(lane->scalars);
  const tape_id first_id = lane->first_id();
  const auto [first, end] = by_hash_.equal_range(hash);
  const auto same =
      std::find_if(first, end, [&](const auto& next) { return classes_[next.second]->first->does_as(*lane); });
  const auto which = static_cast<std::uint32_t>(same != end ? same->second : classes_.size());
  const bool may_be_cut = has_long_inner_loop_ && end_ != lane_end::pieces && !lane->has_actions();
  std::uint32_t level = 0;
  for (const tape_id id : is_chain() ? std::span(lane->captured) : std::span<tape_id>()) {
    const placed_lane* const source = lane_of(id);
    if (source == nullptr) continue;
    column_of(*source, id);
    level = std::max(level, source->level + 1);
    reads_other_iterations_ |= source->iteration != iterations_;
  }
  if (same != end) {
    classes_[which]->add(*lane);
  } else {
    classes_.push_back(std::make_unique<lane_class>(std::move(lane)));
    by_hash_.emplace(hash, which);
    nodes_of_classes_ += nodes;
  }
  lanes_.push_back({first_id, which, static_cast<std::uint32_t>(classes_[which]->lanes - 1), iterations_, level});
  nodes_of_lanes_ += nodes;
  constexpr std::size_t most_classes_of_groups = 64;
  if (is_grouped_ && classes_.size() > most_classes_of_groups) outer_.start_again_without(site_.of_grouping(), "");
  const bool is_varied = may_be_cut && nodes_of_lanes_ < 16 * nodes_of_classes_;
  if (nodes_of_classes_ > scalar_graph::most_nodes / (is_varied ? 8 : 1))
    give_up("its iterations are too large, and too few of them do the same operations");
}

void folded_loop::close() {
  const std::size_t unrolled = nodes_of_lanes_ * (end_ == lane_end::term ? 1 : 2);
  if (2 * nodes_of_classes_ > nodes_of_lanes_ && unrolled < scalar_graph::most_nodes / 2)
    give_up("too few of its iterations do the same operations");
  ++outer_.folded_loops;
  const char* const texts[][2] = {{"{} lanes in 1 class", "{} lanes in {} classes"},
                                  {"{} chained lanes in 1 class", "{} chained lanes in {} classes"}};
  tell_watch(run_event::folded, texts[is_chain()][classes_.size() > 1], lanes_.size(), classes_.size());
}

std::vector<std::unique_ptr<class_code>> folded_loop::compile() {
  std::unordered_map<tape_id, std::uint32_t> cells;
  const auto outer_cell = [&](tape_id id) -> std::uint32_t {
    if (id >= earlier_.first_id) return id;
    const auto [entry, is_new] = cells.try_emplace(id);
    const recorded_value variable{.id = id};
    if (is_new) entry->second = outer_.cells_with({&variable, 1});
    return entry->second;
  };
  std::vector<std::unique_ptr<class_code>> codes;
  for (std::unique_ptr<lane_class>& next : classes_) {
    if (end_ != lane_end::term) next->first->finish_lane_with(next->outputs);
    codes.push_back(std::make_unique<class_code>(*next, end_ == lane_end::term, earlier_.first_id, outer_cell));
    next->forget_lanes();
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

const placed_lane* folded_loop::lane_of(tape_id id) const {
  const auto after = std::ranges::upper_bound(lanes_, id, {}, &placed_lane::first_id);
  return after == lanes_.begin() ? nullptr : &after[-1];
}

std::size_t folded_loop::column_of(const placed_lane& lane, tape_id id) {
  auto& columns = classes_[lane.which_class]->outputs;
  return columns.try_emplace(id - lane.first_id, columns.size()).first->second;
}

void folded_loop::link_lanes(lane_work& work) {
  const auto cell_of = [&](tape_id id) {
    const placed_lane& lane = *lane_of(id);
    const class_code& code = *work.classes[lane.which_class];
    return code.output_cells[code.place(lane.row, column_of(lane, id), code.results)];
  };
  for (const lane_strand& strand : work.strands) {
    // Strands run at once, so each adds to adjoints of its own.
    std::unordered_map<std::uint32_t, std::uint32_t> own_copies;
    const auto own_copy = [&](std::uint32_t cell) {
      const auto [entry, is_new] = own_copies.try_emplace(cell);
      if (is_new) work.input_copies.push_back({cell, entry->second = outer_.new_cells(1)});
      return entry->second;
    };
    for (const lane_run& run : strand) {
      class_code& code = *work.classes[run.which_class];
      for (std::uint32_t& cell :
           std::span(code.own_cells).subspan(run.first * code.own_inputs, run.count * code.own_inputs))
        cell = cell >= earlier_.first_id ? cell_of(cell) : work.strands.size() > 1 ? own_copy(cell) : cell;
    }
  }
  for (std::vector<var>* const terms : sums_) {
    lane_work::total& total = work.totals.emplace_back(lane_work::total{outer_.new_cells(1), {}});
    std::erase_if(*terms,
                  [&](var term) { return lane_of(term.id()) && (total.terms.push_back(cell_of(term.id())), true); });
  }
}

void folded_loop::take_outputs(std::span<const std::span<tape_id>> lists) {
  outer_.has_tangents() ? place_outputs_with_tangents(lists) : place_outputs(lists);
  if (target_ != nullptr) std::ranges::for_each(cut_terms_, [&](var term) { target_->add(term); });
}

void folded_loop::place_outputs_with_tangents(std::span<const std::span<tape_id>> lists) {
  // Within its lane, a tangent has the same place as in the first lane of its class.
  const auto tangent_of = [&](tape_id id) {
    const placed_lane* const lane = lane_of(id);
    if (lane == nullptr) return outer_.tangent_of(id).id;
    const recording& first = *classes_[lane->which_class]->first;
    const tape_id tangent = first.tangent_of(id - lane->first_id + first.first_id()).id;
    return tangent == 0 ? 0 : tangent - first.first_id() + lane->first_id;
  };
  std::vector<std::vector<tape_id>> of_lists(lists.size());
  std::vector<std::span<tape_id>> both(lists.begin(), lists.end());
  for (std::size_t k = 0; k < lists.size(); ++k) {
    for (const tape_id id : lists[k]) of_lists[k].push_back(tangent_of(id));
    both.emplace_back(of_lists[k]);
  }
  std::vector<std::vector<var>> of_sums(sums_.size());
  for (std::size_t k = 0; k < of_sums.size(); ++k) {
    for (const var term : *sums_[k]) {
      if (lane_of(term.id()) != nullptr) of_sums[k].push_back(from_recorded({0, tangent_of(term.id())}));
    }
    add_up(of_sums[k]);
  }
  place_outputs(both);
  sums_.resize(of_sums.size());
  for (std::size_t k = 0; k < lists.size(); ++k) {
    for (std::size_t i = 0; i < lists[k].size(); ++i) outer_.set_tangent(lists[k][i], {.id = of_lists[k][i]});
  }
  for (std::size_t k = 0; k < sums_.size(); ++k)
    outer_.set_tangent(sums_[k]->back().id(), to_recorded(of_sums[k].back()));
}

void folded_loop::place_outputs(std::span<const std::span<tape_id>> lists) {
  close();
  lane_work work;
  if (is_chain()) {
    earlier_ = {earlier_.first_id};
    work.strands = put_in_order(lanes_, classes_, reads_other_iterations_ ? 1 : iterations_);
  }
  for (const std::vector<var>* const terms : sums_) {
    for (const var term : *terms) {
      if (const placed_lane* const lane = lane_of(term.id())) column_of(*lane, term.id());
    }
  }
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
        outputs.push_back({&id, lane, column_of(*lane, id)});
      } else if (const recorded_value variable{.id = id}; is_whole) {
        outputs.push_back({&id, nullptr, outer_.cells_with({&variable, 1})});
      }
    }
  }
  work.classes = compile();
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
  link_lanes(work);
  const std::uint32_t first = work.first_output, first_total = work.totals[0].cell;
  outer_.run_step(make_lanes_step(std::move(work)));
  tape_id id = outer_.variables_in(first, outputs.size());
  for (const output& next : outputs) *next.id = id++;
  id = outer_.variables_in(first_total, sums_.size());
  for (std::vector<var>* const terms : sums_) terms->push_back(from_recorded({.id = id++}));
}

inner_loop::inner_loop() : owner_(this_thread.recorder != nullptr ? this_thread.recorder->loop : nullptr) {
  if (owner_ != nullptr) ++owner_->inner_depth_;
}

inner_loop::~inner_loop() {
  if (owner_ != nullptr) --owner_->inner_depth_;
}

// The outermost loop in a lane is likely to be over time, and a short one inside it over states.
void inner_loop::offer_cut(std::size_t count) const {
  constexpr std::size_t least_count = 5, least_count_within = 16, least_nodes = 24;
  recording& lane = recording::current();
  if (count < (owner_->inner_depth_ == 1 ? least_count : least_count_within) || lane.mask != scalar_graph::one) return;
  owner_->has_long_inner_loop_ = true;
  if (owner_->end_ == lane_end::pieces && lane.scalars.size() >= least_nodes) owner_->cut(lane);
}

}  // namespace stan_math_like::detail
