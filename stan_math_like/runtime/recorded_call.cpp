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
#include "stan_math_like/runtime/plan_cache.hpp"
#include "stan_math_like/runtime/plan_dependence.hpp"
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

/// A leaf of a plan, with the node of a derivative by it.
struct leaf_partial {
  const node& leaf;
  int partial;
};

std::vector<leaf_partial> partials_of_value(const bound_plan& bound) {
  const plan& whole = bound.runner->program();
  std::vector<leaf_partial> all;
  for (std::size_t k = 0; k < whole.leaves.size(); ++k)
    all.push_back({leaf_of(bound, whole.code[whole.leaves[k]]), whole.partials[k]});
  return all;
}

/// In a plan with tangents, the sum's derivatives by the leaves are its tangent's by theirs.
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

/// A plan whose traced leaves are filled from cells before each run.
class fed_plan {
 public:
  fed_plan(recording& into, bound_plan given, std::map<const node*, std::uint32_t>& cell_of)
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

  /// `of_plain_sum` is for the output of a plan with tangents.
  void pass_on(double weight, double* adjoints, bool of_plain_sum = false) const {
    for (const share& next : of_plain_sum ? plain_shares_ : shares_) {
      double* __restrict const into = adjoints + next.cell;
      const double* __restrict const partials = next.kept->storage.values();
      for (std::size_t i = 0, size = next.kept.size(); i < size; ++i) into[i] += weight * partials[i];
    }
  }

  /// `weights`, if it is one of the inputs, holds the adjoints of the cells from `first_weight`.
  plan_dependence follow(dependence_graph& sets, const node* weights = nullptr, std::uint32_t first_weight = 0) const {
    return {sets, program(), bound_.sizes, [&](const instruction& which) {
              const node* const leaf = (which.code == op::input ? inputs_ : numbers_)[which.offset];
              if (leaf == weights)
                return plan_dependence::leaf{.elements = {&sets.adjoints[first_weight], leaf->size()}};
              const auto fed = std::ranges::find(feeds_, leaf, [](const feed& next) { return next.leaf.get(); });
              if (fed == feeds_.end()) return plan_dependence::leaf{leaf};
              return plan_dependence::leaf{.elements = {&sets.values[fed->cell], leaf->size()}};
            }};
  }

  /// As `pass_on` does with numbers.
  void pass_on(const plan_dependence& found, dependence weight, dependence_graph& sets,
               bool of_plain_sum = false) const {
    for (const share& next : of_plain_sum ? plain_shares_ : shares_) {
      for (std::size_t i = 0; i < next.kept.size(); ++i)
        sets.add_to(sets.adjoints[next.cell + i], sets.joined(weight, found.of(next.partial)[i]));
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
  std::vector<share> shares_, plain_shares_;
};

/// With tangents, the cell after `result` has the sum, and `result` its tangent.
class sum_step final : public replay_step {
 public:
  sum_step(fed_plan sum, std::uint32_t result) : sum_(std::move(sum)), result_(result) {}

  bool forward(cell_memory cells) override {
    sum_.run(cells.values);
    sum_.keep_partials();
    cells.values[result_] = sum_.results().scalar(sum_.program().value);
    if (has_tangent()) cells.values[result_ + 1] = sum_.results().scalar(sum_.program().outputs[0]);
    sum_.results().trim();
    return sum_.results().scalar(sum_.program().failures) == 0;
  }

  void reverse(cell_memory cells) override {
    if (cells.adjoints[result_] != 0) sum_.pass_on(cells.adjoints[result_], cells.adjoints);
    if (has_tangent() && cells.adjoints[result_ + 1] != 0)
      sum_.pass_on(cells.adjoints[result_ + 1], cells.adjoints, true);
  }

  void add_dependences(dependence_graph& sets, bool is_reverse) const override {
    const plan_dependence found = sum_.follow(sets);
    if (!is_reverse) return void(sets.values[result_] = found.of(sum_.program().value)[0]);
    sum_.pass_on(found, sets.adjoints[result_], sets);
    sum_.pass_on(found, sets.adjoints[result_ + 1], sets, true);
  }

  std::size_t cost() const override { return cost_of_plan(sum_.program()); }

 private:
  bool has_tangent() const { return !sum_.program().outputs.empty(); }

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

  void add_dependences(dependence_graph& sets, bool is_reverse) const override {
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
