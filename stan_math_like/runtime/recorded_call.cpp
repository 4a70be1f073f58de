#include "stan_math_like/runtime/recorded_call.hpp"

#include <algorithm>
#include <map>
#include <optional>

#include <cmath>
#include "stan_math_like/expr/sharp_form.hpp"
#include "stan_math_like/plan/differentiate.hpp"
#include "stan_math_like/record/replay_cost.hpp"
#include "stan_math_like/record/run_watch.hpp"
#include "stan_math_like/record/unroll.hpp"
#include "stan_math_like/runtime/plan_cache.hpp"
#include "stan_math_like/runtime/row_share.hpp"
#include "stan_math_like/runtime/scalar_program.hpp"

namespace stan_math_like::detail {

struct unrolled_row {
  rooted_graph text;
  unroller values{text.code, text.roots()};
};

struct unrolled_rows : std::map<std::tuple<const primitive*, kept_terms, unsigned>, std::unique_ptr<unrolled_row>> {};

namespace {

recorded_value element_of_leaf(const node& leaf, std::size_t i) {
  return leaf.kind == node_kind::number ? recorded_value{leaf.number, leaf.first_id}
                                        : recorded_value{leaf.storage.values()[i], leaf.id_at(i)};
}

const node& leaf_of(const bound_plan& bound, const instruction& which) {
  return *(which.code == op::input ? bound.inputs : bound.numbers)[which.offset].get();
}

/// More would leave the instruction caches.
constexpr std::size_t dearest_unrolled = 60000;

/// The costs of several plans that are unrolled together or not at all.
std::optional<unrolling_costs> costs_of(const recording& into, std::span<const bound_plan* const> plans) {
  unrolling_costs total{0, 0};
  for (const bound_plan* const next : plans) {
    const std::optional<unrolling_costs> costs = costs_of_unrolling(next->runner->program());
    if (!costs || !(into.options.unrolls_plans || into.shuns_plans)) return std::nullopt;
    total = {total.as_plan + costs->as_plan, total.as_scalars + costs->as_scalars};
  }
  // A step would undo a branch, a lane or a solver's function.
  if (into.shuns_plans || into.mask != scalar_graph::one) total.as_plan = dearest_unrolled;
  total.as_plan = std::min(total.as_plan, dearest_unrolled);
  return total;
}

/// Calls `visit(variable, partial)` for each element of each leaf.
void for_each_partial(const bound_plan& bound, const unrolled_plan& unrolled, const auto& visit) {
  const plan& whole = bound.runner->program();
  for (std::size_t k = 0; k < whole.leaves.size(); ++k) {
    const node& leaf = leaf_of(bound, whole.code[whole.leaves[k]]);
    for (std::size_t i = 0; i < leaf.size(); ++i) {
      if (is_traced(leaf.id_at(i))) visit(leaf.id_at(i), unrolled.element(whole.partials[k], i));
    }
  }
}

/// `given` holds the elements of the leaf `special`, if there is one.
unrolled_plan unroll(recording& into, const bound_plan& bound, const node* special = nullptr,
                     std::span<const scalar_id> given = {}) {
  return {into, bound.runner->program(), [&](const instruction& which, std::size_t i) {
            const node& leaf = leaf_of(bound, which);
            return &leaf == special ? given[i] : into.node_of(element_of_leaf(leaf, i));
          }};
}

/// A plan whose traced leaves are filled from cells before each run.
class fed_plan {
 public:
  fed_plan(recording& into, bound_plan given, std::map<const node*, std::uint32_t>& cell_of)
      : bound_(std::move(given)) {
    const plan& whole = program();
    const auto cell = [&](const node& leaf) {
      if (!cell_of.contains(&leaf)) cell_of[&leaf] = into.cells_with(recorded_elements(leaf));
      return cell_of[&leaf];
    };
    for (std::size_t k = 0; k < whole.leaves.size(); ++k) {
      const node& leaf = leaf_of(bound_, whole.code[whole.leaves[k]]);
      if (!holds_traced(leaf)) continue;
      shares_.push_back({whole.partials[k], cell(leaf), array::uninitialized(leaf.size(), 1)});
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

  const plan& program() const { return bound_.runner->program(); }
  plan_runner& results() const { return *bound_.runner; }

  void run(const double* cells) {
    for (const feed& next : feeds_) {
      if (next.leaf.is_stored()) {
        fill(next.leaf, cells + next.cell);
      } else {
        next.leaf->number = cells[next.cell];
      }
    }
    results().run(inputs_, numbers_, current_side(), bound_.sizes);
  }

  static void fill(const array& leaf, const double* values) {
    leaf->storage.drop_device_copy();
    std::copy_n(values, leaf.size(), leaf->storage.values());
  }

  /// Other steps may run the same plan before the partials are needed.
  void keep_partials() {
    for (const share& next : shares_) {
      if (is_array(program().code[next.partial].code)) {
        next.kept->storage.swap(results().assembled(next.partial));
      } else {
        next.kept->storage.values()[0] = results().scalar(next.partial);
      }
    }
  }

  void pass_on(double weight, double* adjoints) const {
    for (const share& next : shares_) {
      double* __restrict const into = adjoints + next.cell;
      const double* __restrict const partials = next.kept->storage.values();
      for (std::size_t i = 0, size = next.kept.size(); i < size; ++i) into[i] += weight * partials[i];
    }
  }

 private:
  struct feed {
    array leaf;
    std::uint32_t cell;
  };
  struct share {
    int partial;
    std::uint32_t cell;
    array kept;
  };

  bound_plan bound_;
  std::vector<node*> inputs_, numbers_;
  std::vector<feed> feeds_;
  std::vector<share> shares_;
};

class sum_step final : public replay_step {
 public:
  sum_step(fed_plan sum, std::uint32_t result) : sum_(std::move(sum)), result_(result) {}

  bool forward(cell_memory cells) override {
    sum_.run(cells.values);
    sum_.keep_partials();
    cells.values[result_] = sum_.results().scalar(sum_.program().value);
    sum_.results().trim();
    return sum_.results().scalar(sum_.program().failures) == 0;
  }

  void reverse(cell_memory cells) override {
    if (cells.adjoints[result_] != 0) sum_.pass_on(cells.adjoints[result_], cells.adjoints);
  }

  std::size_t cost() const override { return cost_of_plan(sum_.program()); }

 private:
  fed_plan sum_;
  std::uint32_t result_;
};

class outputs_step final : public replay_step {
 public:
  struct output {
    std::uint32_t cell;
    array adjoint;
    std::optional<fed_plan> way_back;
  };

  outputs_step(fed_plan values, std::vector<output> outputs)
      : values_(std::move(values)), outputs_(std::move(outputs)) {}

  bool forward(cell_memory cells) override {
    values_.run(cells.values);
    for (std::size_t k = 0; k < outputs_.size(); ++k) {
      const buffer& result = values_.results().assembled(values_.program().outputs[k]);
      std::copy_n(result.values(), result.size, cells.values + outputs_[k].cell);
    }
    values_.results().trim();
    return true;
  }

  void reverse(cell_memory cells) override {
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

  std::size_t cost() const override {
    std::size_t total = cost_of_plan(values_.program());
    for (const output& next : outputs_) total += next.way_back ? cost_of_plan(next.way_back->program()) : 0;
    return total;
  }

 private:
  fed_plan values_;
  std::vector<output> outputs_;
};

/// Rows with equal data and equal variables share their work, so a plan that looks too dear is given a try.
std::optional<recorded_value> unrolled_sum(recording& into, const bound_plan& bound) {
  const plan& whole = bound.runner->program();
  const std::optional<unrolling_costs> costs = costs_of(into, std::array{&bound});
  if (!costs) return std::nullopt;
  const bool is_trial = costs->as_scalars > costs->as_plan;
  if (is_trial && (into.is_lane() || costs->as_scalars > 4 * costs->as_plan || into.options.lessons->contains(&whole)))
    return std::nullopt;
  const auto first = static_cast<scalar_id>(into.scalars.size());
  const unrolled_plan unrolled = unroll(into, bound);
  std::size_t cost = 0;
  for (scalar_id node = first; is_trial && node < into.scalars.size(); ++node)
    cost += scalar_cost(into.scalars[node].code);
  if (cost > costs->as_plan) {
    into.scalars.truncate(first);
    into.options.lessons->insert(&whole);
    return std::nullopt;
  }
  std::vector<recording::link> links;
  for_each_partial(bound, unrolled, [&](tape_id from, scalar_id partial) { links.push_back({from, partial}); });
  return into.variable(unrolled.element(whole.value, 0), links);
}

bound_plan bind(const recording& into, request asked) {
  if (should_divide_rows(asked)) throw cannot_record{"it divides its rows among MPI ranks"};
  std::vector<array> guarded;
  if (into.options.is_careful) {
    for (const array& term : asked.terms) guarded.push_back(build::apply(primitive_of<guarded_row>, {&term, 1}));
    asked.terms = guarded;
  }
  asked.wants_gradient = into.options.wants_gradient;
  const scoped_value<recording*> outside(this_thread.recorder, nullptr);
  return bound_plan(asked);
}

}  // namespace

std::vector<recorded_value> recorded_elements(const node& leaf) {
  std::vector<recorded_value> all(leaf.size());
  for (std::size_t i = 0; i < all.size(); ++i) all[i] = element_of_leaf(leaf, i);
  return all;
}

array traced_array(tape_id first, std::size_t rows, std::size_t cols) {
  array result = array::uninitialized(rows, cols);
  std::fill_n(result->storage.values(), result.size(), recorded_value{}.constant);
  result->differentiable = result.size() != 0;
  result->first_id = result.size() != 0 ? first : 0;
  return result;
}

recorded_value record_row(const primitive& row, kept_terms kept, std::span<const recorded_value> arguments) {
  recording& into = recording::current();
  std::array<scalar_id, most_arguments> nodes;
  unsigned active = 0;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    nodes[i] = into.node_of(arguments[i]);
    if (is_traced(arguments[i].id) && into.options.wants_gradient && !row.whole_valued) active |= 1U << i;
  }
  const primitive& chosen = row_for(row, [&](std::size_t i) {
    return into.decide(into.scalars.add(op::less_equal, nodes[i], into.scalars.constant(row.sharp->from))) ? 0
                                                                                                           : HUGE_VAL;
  });
  std::unique_ptr<unrolled_row>& known = this_thread.rows.get()[{&chosen, kept, active}];
  if (!known) known.reset(new unrolled_row{scalar_text(chosen, kept, active, true)});
  const std::vector<scalar_id>& now = known->values.now;
  known->values.run(into.scalars, nodes);
  into.require(now[known->text.failures]);
  std::array<recording::link, most_arguments> links;
  for (std::size_t i = 0; i < arguments.size(); ++i) links[i] = {arguments[i].id, now[known->text.partials[i]]};
  return into.variable(now[known->text.value], {links.data(), arguments.size()});
}

recorded_value record_sum(request asked) {
  recording& into = recording::current();
  const watched_plan watched(asked);
  bound_plan bound = bind(into, asked);
  const bool has_variables = std::ranges::any_of(bound.inputs, [](const array& x) { return holds_traced(*x.get()); }) ||
                             std::ranges::any_of(bound.numbers, [](const array& x) { return holds_traced(*x.get()); });
  if (const std::optional<recorded_value> sum = has_variables ? unrolled_sum(into, bound) : std::nullopt) {
    watched.is(bound.runner->program(), plan_route::unrolled);
    return *sum;
  }
  watched.is(bound.runner->program(), has_variables ? plan_route::swept : plan_route::constant);
  std::map<const node*, std::uint32_t> cell_of;
  fed_plan sum(into, std::move(bound), cell_of);
  const std::uint32_t result = into.new_cells(1);
  auto step = std::make_unique<sum_step>(std::move(sum), result);
  if (!has_variables) {
    const scoped_value<recording*> outside(this_thread.recorder, nullptr);
    if (!step->forward(into.cells())) throw cannot_record{"a check fails", true};
    return {into.cells().values[result], 0};
  }
  into.run_step(std::move(step));
  return {.id = into.variables_in(result, 1)};
}

std::vector<tape_id> record_outputs(std::span<const array> lazy) {
  recording& into = recording::current();
  const watched_plan watched({.outputs = lazy});
  bound_plan bound = bind(into, {.outputs = lazy});
  std::vector<array> adjoints;
  std::vector<std::shared_ptr<bound_plan>> ways_back;
  for (const array& x : lazy) {
    adjoints.push_back(array::uninitialized(x.rows(), x.cols()));
    const array total = weighted_sum(adjoints.back(), x);
    const bool is_needed = x.is_differentiable() && into.options.wants_gradient;
    ways_back.push_back(is_needed ? std::make_shared<bound_plan>(bind(into, {.terms = {&total, 1}})) : nullptr);
  }
  std::vector<tape_id> firsts;
  std::vector<const bound_plan*> plans{&bound};
  for (const std::shared_ptr<bound_plan>& back : ways_back) {
    if (back) plans.push_back(back.get());
  }
  if (const std::optional<unrolling_costs> costs = costs_of(into, plans);
      costs && costs->as_scalars <= costs->as_plan) {
    watched.is(bound.runner->program(), plan_route::unrolled);
    const unrolled_plan unrolled = unroll(into, bound);
    for (std::size_t k = 0; k < lazy.size(); ++k) {
      std::vector<scalar_id> nodes(lazy[k].size());
      for (std::size_t i = 0; i < nodes.size(); ++i) nodes[i] = unrolled.element(bound.runner->program().outputs[k], i);
      firsts.push_back(into.variables(nodes));
      if (!ways_back[k]) continue;
      into.on_reverse([&into, back = ways_back[k], adjoint = adjoints[k], first = firsts[k]] {
        std::vector<scalar_id> weights(adjoint.size());
        for (tape_id i = 0; i < weights.size(); ++i) weights[i] = into.adjoint_of(first + i);
        if (std::ranges::all_of(weights, [](scalar_id weight) { return weight == scalar_graph::zero; })) return;
        for_each_partial(*back, unroll(into, *back, adjoint.get(), weights),
                         [&](tape_id to, scalar_id partial) { into.add_adjoint(to, scalar_graph::one, partial); });
      });
    }
    return firsts;
  }
  watched.is(bound.runner->program(), plan_route::swept);
  std::map<const node*, std::uint32_t> cell_of;
  fed_plan values(into, std::move(bound), cell_of);
  std::vector<outputs_step::output> outputs;
  std::vector<std::uint32_t> cells;
  for (std::size_t k = 0; k < lazy.size(); ++k) {
    cells.push_back(into.new_cells(lazy[k].size()));
    outputs.push_back({cells[k], adjoints[k], {}});
    if (ways_back[k]) outputs.back().way_back.emplace(into, std::move(*ways_back[k]), cell_of);
  }
  into.run_step(std::make_unique<outputs_step>(std::move(values), std::move(outputs)));
  for (std::size_t k = 0; k < lazy.size(); ++k) firsts.push_back(into.variables_in(cells[k], lazy[k].size()));
  return firsts;
}

}  // namespace stan_math_like::detail
