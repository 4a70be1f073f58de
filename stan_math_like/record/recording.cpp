#include "stan_math_like/record/recording.hpp"

#include <algorithm>
#include <array>

#include "stan_math_like/platform/thread_state.hpp"
#include "stan_math_like/record/copy_step.hpp"
#include "stan_math_like/record/run_watch.hpp"

namespace stan_math_like::detail {
namespace {

/// No traced variable has this id.
constexpr tape_id tangent_not_given = 1;

}  // namespace

recording::recording(std::span<const double> point, recording_options given)
    : options(given), cells_(point.begin(), point.end()) {
  variables_in(0, point.size());
  scalars.room = options.most_nodes;
}

recording::recording(recording& outer, folded_loop& of, earlier_lanes* readable)
    : options(outer.options), loop(&of), outer_(&outer), earlier_(readable), first_id_(outer.next_lane_id_) {
  scalars.hides_data = shuns_plans = true;
  outer.latest_use_.resize(outer.variables_.size());
}

recording& recording::current() {
  if (this_thread.recorder == nullptr) throw cannot_record{"a variable is used outside the thread that records it"};
  return *this_thread.recorder;
}

void recording::start_again_without(const void* site, const char* why) const {
  if (run_watch* const watch = current_watch()) watch->learn(site, why);
  options.lessons->insert(site);
  throw record_again{};
}

std::size_t recording::index_of(tape_id id) {
  if (id - first_id_ < variables_.size()) return id - first_id_;
  if (is_lane()) {
    const std::size_t index = latest_use_of(id);
    const bool is_captured =
        index < variables_.size() && variables_[index].is_in_cell && captured[scalars[variables_[index].node].a] == id;
    if (!is_captured) capture(id);
    return latest_use_of(id);
  }
  const auto after = std::ranges::upper_bound(lane_sites_, id, {}, &std::pair<tape_id, const void*>::first);
  if (after == lane_sites_.begin()) throw cannot_record{"a variable is kept from an earlier call"};
  start_again_without(after[-1].second, "a value from one iteration is used outside it");
}

std::uint32_t& recording::latest_use_of(tape_id id) {
  return is_of_earlier_lane(id) ? earlier_->latest_use[id - earlier_->first_id]
                                : outer_->latest_use_[outer_->index_of(id)];
}

void recording::capture(tape_id id) {
  latest_use_of(id) = static_cast<std::uint32_t>(variables_.size());
  const double value = is_of_earlier_lane(id) ? earlier_->values[id - earlier_->first_id]
                                              : outer_->scalars.value(outer_->node_of({.id = id}));
  append(scalars.append({op::load, static_cast<scalar_id>(captured.size())}, value), true);
  captured.push_back(id);
}

scalar_id recording::node_of(recorded_value x) {
  if (!is_traced(x.id)) return scalars.datum(x.constant);
  // The reverse sweep reads what the forward one has captured.
  if (is_lane() && x.id < first_id_ && adjoints_.empty()) capture(x.id);
  return variables_[index_of(x.id)].node;
}

tape_id recording::append(scalar_id node, bool is_in_cell) {
  // A recording of rows has no lanes, whose ids would start there.
  if (variables_.size() == (keeps_rows ? options.most_nodes : scalar_graph::most_nodes))
    throw cannot_record{keeps_rows ? "it has more than 16 million variables"
                                   : "it has more than two million variables"};
  variables_.push_back({node, static_cast<std::uint32_t>(links_.size()), is_in_cell, mask != scalar_graph::one});
  return first_id_ + static_cast<tape_id>(variables_.size() - 1);
}

std::span<const recording::link> recording::links_of(std::size_t index) const {
  const std::size_t end = index + 1 < variables_.size() ? variables_[index + 1].first_link : links_.size();
  return {links_.data() + variables_[index].first_link, links_.data() + end};
}

recorded_value recording::variable(scalar_id node, std::span<const link> links) {
  for (const link& next : is_lane() ? links : std::span<const link>()) {
    if (is_traced(next.from)) index_of(next.from);  // Any capture comes before this variable's links.
  }
  const tape_id id = append(node, false);
  for (const link& next : links) {
    if (options.wants_gradient && is_traced(next.from) && !scalars.is_constant(next.partial, 0)) {
      links_.push_back({first_id_ + static_cast<tape_id>(index_of(next.from)), next.partial});
    }
  }
  const std::span<const link> own = links_of(id - first_id_);
  const auto instead = [&](recorded_value other) {
    links_.resize(variables_.back().first_link);
    variables_.pop_back();
    return other;
  };
  if (own.empty() && scalars.is_known(node)) return instead({scalars.value(node), 0});
  if (own.size() == 1 && own[0].partial == scalar_graph::one && node_of({.id = own[0].from}) == node)
    return instead({.id = own[0].from});
  last_variable_of_.resize(std::max(last_variable_of_.size(), scalars.size()));
  tape_id& last = last_variable_of_[node];
  if (last != 0 && variables_[last - first_id_].is_masked >= variables_.back().is_masked &&
      std::ranges::equal(links_of(last - first_id_), own)) {
    return instead({.id = last});
  }
  return {.id = last = id};
}

tape_id recording::variables(std::span<const scalar_id> nodes) {
  const tape_id first = first_id_ + static_cast<tape_id>(variables_.size());
  for (const scalar_id node : nodes) append(node, false);
  return first;
}

recorded_value recording::tangent_of(tape_id id) const {
  if (!is_traced(id)) return {0, 0};
  const bool is_own = !is_lane() || id >= first_id_;
  if (!is_own && !is_of_earlier_lane(id)) return outer_->tangent_of(id);
  const std::vector<tape_id>& known = is_own ? tangents_ : earlier_->tangents;
  const std::size_t index = id - (is_own ? first_id_ : earlier_->first_id);
  if (index >= known.size() || known[index] == tangent_not_given)
    throw cannot_record{"it calls a solver, or another function with no exact second derivative"};
  return known[index] == 0 ? recorded_value{0, 0} : recorded_value{.id = known[index]};
}

void recording::set_tangent(tape_id id, recorded_value tangent) {
  if (id < first_id_) return;  // A constant, or a variable from outside the lane.
  const tape_id own = is_traced(tangent.id) ? first_id_ + static_cast<tape_id>(index_of(tangent.id)) : 0;
  tangents_.resize(variables_.size(), tangent_not_given);
  if (tangents_[id - first_id_] == tangent_not_given) tangents_[id - first_id_] = own;
}

void recording::require(scalar_id truth) {
  scalars.require(mask == scalar_graph::one ? truth : scalars.add(op::select, mask, truth, scalar_graph::one));
}

bool recording::decide(scalar_id truth) {
  const bool holds = scalars.value(truth) != 0;
  if (!scalars.is_known(truth)) {
    ++(is_lane() ? outer_ : this)->decisions;
    tell_watch(run_event::guard);
  }
  require(holds ? truth : scalars.add(op::equal, truth, scalar_graph::zero));
  return holds;
}

std::uint32_t recording::new_cells(std::size_t count) {
  if (cells_.size() + count > 8 * scalar_graph::most_nodes) throw cannot_record{"its stored arrays are too long"};
  cells_.resize(cells_.size() + count);
  return static_cast<std::uint32_t>(cells_.size() - count);
}

tape_id recording::variables_in(std::uint32_t first_cell, std::size_t count) {
  const tape_id first = first_id_ + static_cast<tape_id>(variables_.size());
  for (std::uint32_t cell = first_cell; cell < first_cell + count; ++cell)
    append(scalars.append({op::load, cell}, cells_[cell]), true);
  return first;
}

std::uint32_t recording::cells_with(std::span<const recorded_value> values) {
  if (is_lane()) throw cannot_record{"a lane holds work on long arrays"};
  const auto cell_of = [&](recorded_value x) -> std::int64_t {
    const scalar_id node = node_of(x);
    return is_traced(x.id) && variables_[index_of(x.id)].is_in_cell ? std::int64_t{scalars[node].a} : -1;
  };
  // Of the values from `i` on that lie in consecutive cells.
  const auto run_at = [&](std::uint32_t i) {
    const std::int64_t start = cell_of(values[i]);
    std::uint32_t count = 0;
    while (start >= 0 && i + count < values.size() && cell_of(values[i + count]) - start == count) ++count;
    return count;
  };
  if (values.empty()) return 0;
  if (run_at(0) == values.size()) return static_cast<std::uint32_t>(cell_of(values[0]));

  const std::uint32_t first = new_cells(values.size());
  const bool may_add_steps = !shuns_plans && mask == scalar_graph::one;
  std::vector<tape_id> sources(values.size());
  for (std::uint32_t i = 0; i < values.size();) {
    const std::uint32_t count = std::max(run_at(i), 1U);
    if (count >= copy_step::least_count && may_add_steps) {
      run_step(std::make_unique<copy_step>(static_cast<std::uint32_t>(cell_of(values[i])), first + i, count));
      i += count;
      continue;
    }
    for (const std::uint32_t end = i + count; i < end; ++i) {
      const scalar_id node = node_of(values[i]);
      scalars.append({op::store, node, first + i});
      cells_[first + i] = scalars.value(node);
      sources[i] = values[i].id;
    }
  }
  on_reverse([this, first, sources = std::move(sources)] {
    for (std::uint32_t i = 0; i < sources.size(); ++i) {
      if (is_traced(sources[i])) add_adjoint(sources[i], scalars.append({op::gather, first + i}), scalar_graph::one);
    }
  });
  return first;
}

std::size_t recording::add_step(std::unique_ptr<replay_step> step) {
  if (is_lane() || mask != scalar_graph::one) throw cannot_record{"a branch or a lane holds work on long arrays"};
  const auto which = static_cast<scalar_id>(steps.size());
  steps.push_back(std::move(step));
  scalars.append({op::dense, which});
  on_reverse([this, which] { scalars.append({op::dense, which, 1}); });
  return which;
}

void recording::run_step(std::unique_ptr<replay_step> step) {
  replay_step& added = *steps[add_step(std::move(step))];
  const scoped_value<recording*> outside(this_thread.recorder, nullptr);
  if (!added.forward(cells())) throw cannot_record{"a check fails", true};
}

void recording::on_reverse(std::function<void()> action) {
  if (options.wants_gradient) actions_.emplace_back(variables_.size(), std::move(action));
}

void recording::add_adjoint(tape_id id, scalar_id weight, scalar_id partial, bool is_guarded) {
  if (scalars.is_constant(partial, 0)) return;
  const std::size_t index = index_of(id);
  if (index >= adjoints_.size()) throw cannot_record{"a lane has a derivative by what it never read"};
  scalar_id& total = adjoints_[index];
  if ((is_guarded || options.is_careful) && !scalars.is_constant(partial, 1))
    partial = scalars.add(op::select, weight, partial, scalar_graph::zero);
  total = scalars.add(op::multiply_add, weight, partial, total);
}

void recording::sweep(std::span<const link> seeds, bool fills_cells) {
  adjoints_.assign(variables_.size(), scalar_graph::zero);
  for (const link& seed : seeds) {
    if (is_traced(seed.from)) add_adjoint(seed.from, seed.partial, scalar_graph::one);
  }
  auto action = actions_.rbegin();
  for (std::size_t left = variables_.size();;) {
    for (; action != actions_.rend() && action->first == left; ++action) action->second();
    if (left-- == 0) return;
    const scalar_id weight = adjoints_[left];
    if (scalars.is_constant(weight, 0)) continue;
    const traced_variable& next = variables_[left];
    if (next.is_in_cell && fills_cells) scalars.append({op::scatter, weight, scalars[next.node].a});
    for (const link& to : links_of(left)) add_adjoint(to.from, weight, to.partial, next.is_masked);
  }
}

void recording::claim_lane_ids() {
  if (variables_.size() + scalar_graph::most_nodes > ~first_id_) throw cannot_record{"its lanes are too many"};
  outer_->next_lane_id_ += static_cast<tape_id>(variables_.size());
}

void recording::finish_lane(recorded_value result) {
  scalars.append({op::store, node_of(result)});
  if (options.wants_gradient) sweep(std::array{link{result.id, scalar_graph::one}}, true);
  has_ended_ = true;
  claim_lane_ids();
}

void recording::pause_lane() {
  // An action would hold the first lane's data.
  if (!actions_.empty()) throw cannot_record{"a lane with outputs stores a lazy array"};
  claim_lane_ids();
  if (earlier_ == nullptr) return;
  for (const traced_variable& next : variables_) earlier_->values.push_back(scalars.value(next.node));
  earlier_->latest_use.resize(earlier_->values.size());
  if (!has_tangents()) return;
  earlier_->tangents.insert(earlier_->tangents.end(), tangents_.begin(), tangents_.end());
  earlier_->tangents.resize(earlier_->values.size(), tangent_not_given);
}

void recording::finish_lane_with(const std::map<std::size_t, std::size_t>& outputs) {
  std::vector<link> seeds;
  for (const auto& [index, column] : outputs) {
    scalars.append({op::store, variables_[index].node, static_cast<scalar_id>(column)});
    seeds.push_back(
        {first_id_ + static_cast<tape_id>(index), scalars.append({op::gather, static_cast<scalar_id>(column)})});
  }
  if (options.wants_gradient) sweep(seeds, true);
}

bool recording::does_as(const recording& other) const {
  const auto same_link = [&](const link& a, const link& b) {
    return a.from - first_id_ == b.from - other.first_id_ && a.partial == b.partial;
  };
  const auto same_tangent = [&](tape_id a, tape_id b) {
    return is_traced(a) && is_traced(b) ? a - first_id_ == b - other.first_id_ : a == b;
  };
  return scalars.does_as(other.scalars) &&
         (has_ended_ ||
          (variables_ == other.variables_ && std::ranges::equal(tangents_, other.tangents_, same_tangent) &&
           std::ranges::equal(links_, other.links_, same_link)));
}

std::uint32_t recording::finish(std::span<const recorded_value> results) {
  const std::size_t actions = actions_.size();
  const std::uint32_t first = cells_with(results);
  actions_.resize(actions);
  if (options.wants_gradient) sweep(std::array{link{results[0].id, scalar_graph::one}}, true);
  return first;
}

}  // namespace stan_math_like::detail
