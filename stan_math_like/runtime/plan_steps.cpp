#include "stan_math_like/runtime/plan_steps.hpp"

#include <algorithm>

#include "stan_math_like/plan/tangents.hpp"
#include "stan_math_like/record/replay_cost.hpp"
#include "stan_math_like/runtime/recorded_call.hpp"

namespace stan_math_like::detail {

const node& leaf_of(const bound_plan& bound, const instruction& which) {
  return *(which.code == op::input ? bound.inputs : bound.numbers)[which.offset].get();
}

std::vector<leaf_partial> partials_of_value(const bound_plan& bound) {
  const plan& whole = bound.runner->program();
  std::vector<leaf_partial> all;
  for (std::size_t k = 0; k < whole.leaves.size(); ++k)
    all.push_back({leaf_of(bound, whole.code[whole.leaves[k]]), whole.partials[k]});
  return all;
}

std::vector<leaf_partial> partials_of_plain_sum(const recording& into, const bound_plan& bound) {
  const plan& whole = bound.runner->program();
  for (int node = 0; into.options.tangents == tangent_kind::local && node < whole.code.size(); ++node) {
    if (is_long_sum(whole.code[node]) && whole.code[node].active) return {};
  }
  const std::size_t half = whole.leaves.size() / 2;
  std::vector<leaf_partial> all;
  for (std::size_t k = 0; k < half; ++k)
    all.push_back({leaf_of(bound, whole.code[whole.leaves[k]]), whole.partials[half + k]});
  return all;
}

fed_plan::fed_plan(recording& into, bound_plan given, std::map<const node*, std::uint32_t>& cell_of)
    : bound_(std::move(given)) {
  const auto cell = [&](const node& leaf) {
    if (!cell_of.contains(&leaf)) cell_of[&leaf] = into.cells_with(recorded_elements(leaf));
    return cell_of[&leaf];
  };
  for (const auto& [leaf, partial] : partials_of_value(bound_)) {
    if (holds_traced(leaf)) shares_.push_back({partial, cell(leaf), array::uninitialized(leaf.size(), 1)});
  }
  if (into.has_tangents() && program().outputs.size() == 1 && !program().leaves.empty()) {
    for (const auto& [leaf, partial] : partials_of_plain_sum(into, bound_)) {
      const auto kept = std::ranges::find(shares_, partial, &share::partial);
      if (kept != shares_.end()) plain_shares_.push_back({partial, cell(leaf), kept->kept});
    }
  }
  for (const bool are_inputs : {true, false}) {
    for (const array& leaf : are_inputs ? bound_.inputs : bound_.numbers) {
      node* given_leaf = leaf.get();
      if (holds_traced(*given_leaf)) {
        feeds_.push_back({are_inputs ? array::uninitialized(leaf.size(), 1) : array::number(0), cell(*given_leaf)});
        given_leaf = feeds_.back().leaf.get();
      }
      (are_inputs ? inputs_ : numbers_).push_back(given_leaf);
    }
  }
}

std::optional<std::uint32_t> fed_plan::cell_of(const node& leaf) const {
  const auto fed = std::ranges::find(feeds_, &leaf, [](const feed& next) { return next.leaf.get(); });
  return fed == feeds_.end() ? std::nullopt : std::optional(fed->cell);
}

void fed_plan::run(const double* cells) {
  for (const feed& next : feeds_) {
    if (next.leaf.is_stored()) {
      fill(next.leaf, cells + next.cell);
    } else {
      next.leaf->number = cells[next.cell];
    }
  }
  results().run(inputs_, numbers_, current_side(), bound_.sizes);
}

void fed_plan::fill(const array& leaf, const double* values) {
  leaf->storage.drop_device_copy();
  std::copy_n(values, leaf.size(), leaf->storage.values());
}

void fed_plan::keep_partials() {
  for (const share& next : shares_) {
    if (is_array(program().code[next.partial].code)) {
      next.kept->storage.swap(results().assembled(next.partial));
    } else {
      next.kept->storage.values()[0] = results().scalar(next.partial);
    }
  }
}

void fed_plan::pass_on(double weight, double* adjoints, bool of_plain_sum) const {
  for (const share& next : of_plain_sum ? plain_shares_ : shares_) {
    double* __restrict const into = adjoints + next.cell;
    const double* __restrict const partials = next.kept->storage.values();
    for (std::size_t i = 0, size = next.kept.size(); i < size; ++i) into[i] += weight * partials[i];
  }
}

plan_dependence fed_plan::follow(dependence_graph& sets, const node* weights, std::uint32_t first_weight) const {
  return {sets, program(), bound_.sizes, [&](const instruction& which) {
            const node& read = leaf(which);
            if (&read == weights) return plan_dependence::leaf{.elements = {&sets.adjoints[first_weight], read.size()}};
            const std::optional<std::uint32_t> cell = cell_of(read);
            return cell ? plan_dependence::leaf{.elements = {&sets.values[*cell], read.size()}}
                        : plan_dependence::leaf{&read};
          }};
}

void fed_plan::pass_on(const plan_dependence& found, dependence weight, dependence_graph& sets,
                       bool of_plain_sum) const {
  for (const share& next : of_plain_sum ? plain_shares_ : shares_) {
    for (std::size_t i = 0; i < next.kept.size(); ++i)
      sets.add_to(sets.adjoints[next.cell + i], sets.joined(weight, found.of(next.partial)[i]));
  }
}

bool sum_step::forward(cell_memory cells) {
  sum_.run(cells.values);
  sum_.keep_partials();
  cells.values[result_] = sum_.results().scalar(sum_.program().value);
  if (has_tangent()) cells.values[result_ + 1] = sum_.results().scalar(sum_.program().outputs[0]);
  sum_.results().trim();
  return sum_.results().scalar(sum_.program().failures) == 0;
}

void sum_step::reverse(cell_memory cells) {
  if (cells.adjoints[result_] != 0) sum_.pass_on(cells.adjoints[result_], cells.adjoints);
  if (has_tangent() && cells.adjoints[result_ + 1] != 0)
    sum_.pass_on(cells.adjoints[result_ + 1], cells.adjoints, true);
}

void sum_step::add_dependences(dependence_graph& sets, bool is_reverse) const {
  const plan_dependence found = sum_.follow(sets);
  if (!is_reverse) return void(sets.values[result_] = found.of(sum_.program().value)[0]);
  sum_.pass_on(found, sets.adjoints[result_], sets);
  sum_.pass_on(found, sets.adjoints[result_ + 1], sets, true);
}

std::size_t sum_step::cost() const { return cost_of_plan(sum_.program()); }

bool outputs_step::forward(cell_memory cells) {
  values_.run(cells.values);
  for (std::size_t k = 0; k < outputs_.size(); ++k) {
    const buffer& result = values_.results().assembled(values_.program().outputs[k]);
    std::copy_n(result.values(), result.size, cells.values + outputs_[k].cell);
  }
  values_.results().trim();
  return true;
}

void outputs_step::reverse(cell_memory cells) {
  for (output& next : outputs_) {
    const double* const adjoint = cells.adjoints + next.cell;
    if (!next.way_back || std::all_of(adjoint, adjoint + next.adjoint.size(), [](double g) { return g == 0; }))
      continue;
    fed_plan::fill(next.adjoint, adjoint);
    next.way_back->run(cells.values);
    next.way_back->keep_partials();
    next.way_back->results().trim();
    next.way_back->pass_on(1, cells.adjoints);
  }
}

void outputs_step::add_dependences(dependence_graph& sets, bool is_reverse) const {
  if (is_reverse) {
    for (const output& next : outputs_) {
      if (next.way_back) next.way_back->pass_on(next.way_back->follow(sets, next.adjoint.get(), next.cell), 0, sets);
    }
    return;
  }
  const plan_dependence found = values_.follow(sets);
  for (std::size_t k = 0; k < outputs_.size(); ++k)
    std::ranges::copy(found.of(values_.program().outputs[k]), sets.values.begin() + outputs_[k].cell);
}

std::size_t outputs_step::cost() const {
  std::size_t total = cost_of_plan(values_.program());
  for (const output& next : outputs_) total += next.way_back ? cost_of_plan(next.way_back->program()) : 0;
  return total;
}

std::vector<const fed_plan*> plans_of_step(const replay_step* step) {
  if (const auto* const sum = dynamic_cast<const sum_step*>(step)) return {&sum->sum()};
  const auto* const stored = dynamic_cast<const outputs_step*>(step);
  if (stored == nullptr) return {};
  std::vector<const fed_plan*> all{&stored->values()};
  for (const outputs_step::output& next : stored->outputs()) {
    if (next.way_back) all.push_back(&*next.way_back);
  }
  return all;
}

}  // namespace stan_math_like::detail
