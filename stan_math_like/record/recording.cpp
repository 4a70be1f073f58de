#include "stan_math_like/record/recording.hpp"

#include <algorithm>

#include "stan_math_like/platform/thread_state.hpp"

namespace stan_math_like::detail {

recording::recording(std::span<const double> point, recording_options given)
    : options(given), input_count(point.size()), cells_(point.begin(), point.end()) {
  variables_in(0, point.size());
}

recording& recording::current() {
  if (this_thread.recorder == nullptr) throw cannot_record{"a variable is used outside the thread that records it"};
  return *this_thread.recorder;
}

scalar_id recording::node_of(recorded_value x) {
  if (!is_traced(x.id)) return scalars.constant(x.constant);
  if (x.id - first_traced >= variables_.size()) throw cannot_record{"a variable is kept from an earlier call"};
  return variables_[x.id - first_traced].node;
}

tape_id recording::append(scalar_id node, bool is_in_cell) {
  if (variables_.size() == scalar_graph::most_nodes) throw cannot_record{"it has more than two million variables"};
  variables_.push_back({node, static_cast<std::uint32_t>(links_.size()), is_in_cell, mask != scalar_graph::one});
  return first_traced + static_cast<tape_id>(variables_.size() - 1);
}

std::span<const recording::link> recording::links_of(std::size_t index) const {
  const std::size_t end = index + 1 < variables_.size() ? variables_[index + 1].first_link : links_.size();
  return {links_.data() + variables_[index].first_link, links_.data() + end};
}

recorded_value recording::variable(scalar_id node, std::span<const link> links) {
  const tape_id id = append(node, false);
  for (const link& next : links) {
    if (options.wants_gradient && is_traced(next.from) && !scalars.is_constant(next.partial, 0)) links_.push_back(next);
  }
  const std::span<const link> own = links_of(id - first_traced);
  const auto instead = [&](recorded_value other) {
    links_.resize(variables_.back().first_link);
    variables_.pop_back();
    return other;
  };
  if (own.empty() && scalars.is_constant(node)) return instead({scalars.value(node), 0});
  if (own.size() == 1 && own[0].partial == scalar_graph::one && node_of({.id = own[0].from}) == node)
    return instead({.id = own[0].from});
  last_variable_of_.resize(std::max(last_variable_of_.size(), scalars.size()));
  tape_id& last = last_variable_of_[node];
  if (last != 0 && variables_[last - first_traced].is_masked >= variables_.back().is_masked &&
      std::ranges::equal(links_of(last - first_traced), own)) {
    return instead({.id = last});
  }
  return {.id = last = id};
}

tape_id recording::variables(std::span<const scalar_id> nodes) {
  const tape_id first = first_traced + static_cast<tape_id>(variables_.size());
  for (const scalar_id node : nodes) append(node, false);
  return first;
}

void recording::require(scalar_id truth) {
  scalars.require(mask == scalar_graph::one ? truth : scalars.add(op::select, mask, truth, scalar_graph::one));
}

bool recording::decide(scalar_id truth) {
  const bool holds = scalars.value(truth) != 0;
  require(holds ? truth : scalars.add(op::equal, truth, scalar_graph::zero));
  return holds;
}

std::uint32_t recording::new_cells(std::size_t count) {
  if (cells_.size() + count > 8 * scalar_graph::most_nodes) throw cannot_record{"its stored arrays are too long"};
  cells_.resize(cells_.size() + count);
  return static_cast<std::uint32_t>(cells_.size() - count);
}

tape_id recording::variables_in(std::uint32_t first_cell, std::size_t count) {
  const tape_id first = first_traced + static_cast<tape_id>(variables_.size());
  for (std::uint32_t cell = first_cell; cell < first_cell + count; ++cell)
    append(scalars.append({op::load, cell}, cells_[cell]), true);
  return first;
}

std::uint32_t recording::cells_with(std::span<const recorded_value> values) {
  const auto cell_of = [&](recorded_value x) -> std::int64_t {
    const scalar_id node = node_of(x);
    return is_traced(x.id) && variables_[x.id - first_traced].is_in_cell ? std::int64_t{scalars[node].a} : -1;
  };
  const std::int64_t start = values.empty() ? 0 : cell_of(values[0]);
  std::size_t in_place = 0;
  while (start >= 0 && in_place < values.size() && cell_of(values[in_place]) - start == std::int64_t(in_place))
    ++in_place;
  if (in_place == values.size()) return static_cast<std::uint32_t>(start);

  const std::uint32_t first = new_cells(values.size());
  std::vector<tape_id> sources;
  for (std::uint32_t i = 0; i < values.size(); ++i) {
    const scalar_id node = node_of(values[i]);
    scalars.append({op::store, node, first + i});
    cells_[first + i] = scalars.value(node);
    sources.push_back(values[i].id);
  }
  on_reverse([this, first, sources = std::move(sources)] {
    for (std::uint32_t i = 0; i < sources.size(); ++i) {
      if (is_traced(sources[i])) add_adjoint(sources[i], scalars.append({op::gather, first + i}), scalar_graph::one);
    }
  });
  return first;
}

std::size_t recording::add_step(std::unique_ptr<replay_step> step) {
  if (mask != scalar_graph::one) throw cannot_record{"a branch holds work on long arrays"};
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
  scalar_id& total = adjoints_[id - first_traced];
  if ((is_guarded || options.is_careful) && !scalars.is_constant(partial, 1))
    partial = scalars.add(op::select, weight, partial, scalar_graph::zero);
  total = scalars.add(op::multiply_add, weight, partial, total);
}

void recording::sweep(tape_id result) {
  adjoints_.assign(variables_.size(), scalar_graph::zero);
  if (is_traced(result)) adjoints_[result - first_traced] = scalar_graph::one;
  for (std::size_t left = variables_.size();;) {
    for (; !actions_.empty() && actions_.back().first == left; actions_.pop_back()) actions_.back().second();
    if (left-- == 0) return;
    const scalar_id weight = adjoints_[left];
    if (scalars.is_constant(weight, 0)) continue;
    const traced_variable& next = variables_[left];
    if (next.is_in_cell) scalars.append({op::scatter, weight, scalars[next.node].a});
    for (const link& to : links_of(left)) add_adjoint(to.from, weight, to.partial, next.is_masked);
  }
}

std::uint32_t recording::finish(std::span<const recorded_value> results) {
  const std::size_t actions = actions_.size();
  const std::uint32_t first = cells_with(results);
  actions_.resize(actions);
  if (options.wants_gradient) sweep(results[0].id);
  return first;
}

}  // namespace stan_math_like::detail
