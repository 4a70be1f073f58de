#include "stan_math_like/runtime/recorded_call.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>

#include "stan_math_like/expr/sharp_form.hpp"
#include "stan_math_like/plan/differentiate.hpp"
#include "stan_math_like/plan/smooth_partials.hpp"
#include "stan_math_like/plan/tangents.hpp"
#include "stan_math_like/platform/pool.hpp"
#include "stan_math_like/record/replay_cost.hpp"
#include "stan_math_like/record/run_watch.hpp"
#include "stan_math_like/record/unroll.hpp"
#include "stan_math_like/runtime/plan_steps.hpp"
#include "stan_math_like/runtime/row_recording.hpp"
#include "stan_math_like/runtime/row_share.hpp"
#include "stan_math_like/runtime/scalar_program.hpp"

namespace stan_math_like::detail {

struct unrolled_row {
  rooted_graph text;
  unroller values{text.code, text.roots()};
};

struct unrolled_rows
    : std::map<std::tuple<const primitive*, kept_terms, unsigned, bool>, std::unique_ptr<unrolled_row>> {};

namespace {

recorded_value element_of_leaf(const node& leaf, std::size_t i) {
  return leaf.kind == node_kind::number ? recorded_value{leaf.number, leaf.first_id}
                                        : recorded_value{leaf.storage.values()[i], leaf.id_at(i)};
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

/// One for each variable of each leaf.
std::vector<recording::link> links_of(const std::vector<leaf_partial>& partials, const unrolled_plan& unrolled) {
  std::vector<recording::link> links;
  for (const auto& [leaf, partial] : partials) {
    for (std::size_t i = 0; i < leaf.size(); ++i) {
      if (is_traced(leaf.id_at(i))) links.push_back({leaf.id_at(i), unrolled.element(partial, i)});
    }
  }
  return links;
}

/// `given` holds the elements of the leaf `special`, if there is one.
unrolled_plan unroll(recording& into, const bound_plan& bound, const node* special = nullptr,
                     std::span<const scalar_id> given = {}) {
  return {into, bound.runner->program(), [&](const instruction& which, std::size_t i) {
            const node& leaf = leaf_of(bound, which);
            return &leaf == special ? given[i] : into.node_of(element_of_leaf(leaf, i));
          }};
}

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
  const recorded_value result =
      into.variable(unrolled.element(whole.value, 0), links_of(partials_of_value(bound), unrolled));
  if (!into.has_tangents()) return result;
  const recorded_value sum =
      into.variable(unrolled.element(whole.outputs[0], 0), links_of(partials_of_plain_sum(into, bound), unrolled));
  into.set_tangent(sum.id, result);
  return sum;
}

/// A leaf of the same form. One that is no variable is never read.
array tangent_leaf(const recording& into, const array& leaf) {
  if (!leaf.is_differentiable()) return leaf;
  if (!leaf.is_stored()) return array::number(0, into.tangent_of(leaf->first_id).id);
  array tangents = array::uninitialized(leaf.rows(), leaf.cols());
  std::fill_n(tangents->storage.values(), leaf.size(), 0.0);
  tangents->ids = pool_allocator<tape_id>{}.allocate(leaf.size());
  std::fill_n(tangents->ids, leaf.size(), 0);
  for (std::size_t i = 0; i < leaf.size(); ++i) tangents->ids[i] = into.tangent_of(leaf->id_at(i)).id;
  return tangents;
}

/// The same array for the same leaf, so that plans of one step share its cells.
using tangent_leaves = std::map<const node*, array>;

/// Given `tangents`, a recording with tangents gets a plan with them.
bound_plan bound_for(const recording& into, request asked, tangent_leaves* tangents = nullptr) {
  if (should_divide_rows(asked)) throw cannot_record{"it divides its rows among MPI ranks"};
  std::vector<array> guarded;
  if (into.options.is_careful) {
    for (const array& term : asked.terms) guarded.push_back(build::apply(primitive_of<guarded_row>, {&term, 1}));
    asked.terms = guarded;
  }
  asked.wants_gradient = into.options.wants_gradient;
  const scoped_value<recording*> outside(this_thread.recorder, nullptr);
  if (tangents == nullptr || !into.has_tangents()) return bound_plan(asked);
  asked.tangents = into.options.tangents;
  try {
    bound_plan bound(asked);
    for (std::vector<array>* leaves : {&bound.inputs, &bound.numbers}) {
      for (std::size_t k = 0, count = leaves->size(); k < count; ++k) {
        array& tangent = (*tangents)[(*leaves)[k].get()];
        if (!tangent) tangent = tangent_leaf(into, (*leaves)[k]);
        leaves->push_back(tangent);
      }
    }
    return bound;
  } catch (const no_tangent& refusal) {
    throw cannot_record{refusal.reason};
  }
}

unrolled_row& text_of_row(const primitive& row, kept_terms kept, unsigned active, bool has_tangents) try {
  std::unique_ptr<unrolled_row>& known = this_thread.rows.get()[{&row, kept, active, has_tangents}];
  if (!known) known.reset(new unrolled_row{scalar_text(row, kept, active, true, has_tangents)});
  return *known;
} catch (const no_tangent& refusal) {
  throw cannot_record{refusal.reason};
}

/// Half of the outputs of a recording with tangents are those of the other half.
void pair_with_tangents(recording& into, std::span<const array> lazy, std::vector<tape_id>& firsts) {
  for (std::size_t k = 0; into.has_tangents() && k < lazy.size(); ++k) {
    for (tape_id i = 0; i < lazy[k].size(); ++i)
      into.set_tangent(firsts[k] + i, {.id = lazy[k].is_differentiable() ? firsts[lazy.size() + k] + i : 0});
  }
  firsts.resize(lazy.size());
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
  if (into.keeps_rows) return static_cast<row_recording&>(into).row(row, kept, arguments);
  const std::size_t arity = arguments.size();
  // The arguments' tangents follow them.
  std::array<scalar_id, 2 * most_arguments> nodes{};
  std::array<recording::link, 2 * most_arguments> links{};
  unsigned active = 0;
  for (std::size_t i = 0; i < arity; ++i) {
    nodes[i] = into.node_of(arguments[i]);
    links[i].from = arguments[i].id;
    if (!is_traced(arguments[i].id) || !into.options.wants_gradient || row.whole_valued) continue;
    if (into.has_tangents()) {
      links[arity + i].from = into.tangent_of(arguments[i].id).id;
      if (links[arity + i].from == 0) continue;
      nodes[arity + i] = into.node_of({.id = links[arity + i].from});
    }
    active |= 1U << i;
  }
  const primitive& chosen = row_for(row, [&](std::size_t i) {
    return into.decide(into.scalars.add(op::less_equal, nodes[i], into.scalars.constant(row.sharp->from))) ? 0
                                                                                                           : HUGE_VAL;
  });
  auto& [text, values] = text_of_row(chosen, kept, active, into.has_tangents());
  values.run(into.scalars, nodes);
  into.require(values.now[text.failures]);
  for (std::size_t i = 0; i < text.partials.size(); ++i) links[i].partial = values.now[text.partials[i]];
  const recorded_value result = into.variable(values.now[text.value], {links.data(), text.partials.size()});
  if (!into.has_tangents()) return result;
  for (std::size_t i = 0; i < arity; ++i) links[i].partial = links[arity + i].partial;
  const recorded_value plain = into.variable(values.now[text.outputs[0]], {links.data(), arity});
  into.set_tangent(plain.id, result);
  return plain;
}

recorded_value record_sum(request asked) {
  recording& into = recording::current();
  if (into.keeps_rows) return static_cast<row_recording&>(into).sum(asked);
  const watched_plan watched(asked);
  tangent_leaves tangents;
  bound_plan bound = bound_for(into, asked, &tangents);
  const bool has_variables = std::ranges::any_of(bound.inputs, [](const array& x) { return holds_traced(*x.get()); }) ||
                             std::ranges::any_of(bound.numbers, [](const array& x) { return holds_traced(*x.get()); });
  if (const std::optional<recorded_value> sum = has_variables ? unrolled_sum(into, bound) : std::nullopt) {
    watched.is(bound.runner->program(), plan_route::unrolled);
    return *sum;
  }
  watched.is(bound.runner->program(), has_variables ? plan_route::swept : plan_route::constant);
  std::map<const node*, std::uint32_t> cell_of;
  fed_plan sum(into, std::move(bound), cell_of);
  const std::uint32_t result = into.new_cells(into.has_tangents() ? 2 : 1);
  const std::uint32_t total = result + (into.has_tangents() ? 1 : 0);
  auto step = std::make_unique<sum_step>(std::move(sum), result);
  if (!has_variables) {
    const scoped_value<recording*> outside(this_thread.recorder, nullptr);
    if (!step->forward(into.cells())) throw cannot_record{"a check fails", true};
    return {into.cells().values[total], 0};
  }
  into.run_step(std::move(step));
  const tape_id first = into.variables_in(result, total - result + 1);
  if (!into.has_tangents()) return {.id = first};
  into.set_tangent(first + 1, {.id = first});
  return {.id = first + 1};
}

std::vector<tape_id> record_outputs(std::span<const array> lazy) {
  recording& into = recording::current();
  if (into.keeps_rows) return static_cast<row_recording&>(into).outputs(lazy);
  const watched_plan watched({.outputs = lazy});
  tangent_leaves tangents;
  bound_plan bound = bound_for(into, {.outputs = lazy}, &tangents);
  const std::size_t count = bound.runner->program().outputs.size();
  std::vector<array> adjoints;
  std::vector<std::shared_ptr<bound_plan>> ways_back;
  for (std::size_t k = 0; k < count; ++k) {
    const array& x = lazy[k % lazy.size()];
    adjoints.push_back(array::uninitialized(x.rows(), x.cols()));
    const array total = weighted_sum(adjoints.back(), x);
    const bool is_needed = x.is_differentiable() && into.options.wants_gradient;
    ways_back.push_back(is_needed ? std::make_shared<bound_plan>(
                                        bound_for(into, {.terms = {&total, 1}}, k < lazy.size() ? nullptr : &tangents))
                                  : nullptr);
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
    for (std::size_t k = 0; k < count; ++k) {
      std::vector<scalar_id> nodes(adjoints[k].size());
      for (std::size_t i = 0; i < nodes.size(); ++i) nodes[i] = unrolled.element(bound.runner->program().outputs[k], i);
      firsts.push_back(into.variables(nodes));
      if (!ways_back[k]) continue;
      into.on_reverse([&into, back = ways_back[k], adjoint = adjoints[k], first = firsts[k]] {
        std::vector<scalar_id> weights(adjoint.size());
        for (tape_id i = 0; i < weights.size(); ++i) weights[i] = into.adjoint_of(first + i);
        if (std::ranges::all_of(weights, [](scalar_id weight) { return weight == scalar_graph::zero; })) return;
        for (const auto [to, partial] : links_of(partials_of_value(*back), unroll(into, *back, adjoint.get(), weights)))
          into.add_adjoint(to, scalar_graph::one, partial);
      });
    }
    pair_with_tangents(into, lazy, firsts);
    return firsts;
  }
  watched.is(bound.runner->program(), plan_route::swept);
  std::map<const node*, std::uint32_t> cell_of;
  fed_plan values(into, std::move(bound), cell_of);
  std::vector<outputs_step::output> outputs;
  std::vector<std::uint32_t> cells;
  for (std::size_t k = 0; k < count; ++k) {
    cells.push_back(into.new_cells(adjoints[k].size()));
    outputs.push_back({cells[k], adjoints[k], {}});
    if (ways_back[k]) outputs.back().way_back.emplace(into, std::move(*ways_back[k]), cell_of);
  }
  into.run_step(std::make_unique<outputs_step>(std::move(values), std::move(outputs)));
  for (std::size_t k = 0; k < count; ++k) firsts.push_back(into.variables_in(cells[k], adjoints[k].size()));
  pair_with_tangents(into, lazy, firsts);
  return firsts;
}

}  // namespace stan_math_like::detail
