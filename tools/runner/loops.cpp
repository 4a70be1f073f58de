// Scalar loops. A long one over plain numbers runs as machine code (plain_loop.hpp); and in a recording, the rest of a
// long one is folded (folding/folded_loop.hpp).
#include "stan_math_like/folding/folded_loop.hpp"
#include "stan_math_like/rev/traced.hpp"
#include "stan_math_like/runtime/checks.hpp"
#include "tools/runner/assembler.hpp"
#include "tools/runner/plain_loop.hpp"
#include "tools/runner/watched_code.hpp"

namespace stan_math_like::detail::runner {
namespace {

using compiler::variable;

bool reads_target(const statement& s, std::set<const compiler::function*>& seen) {
  return any_expression(s, [&](const expr& e) {
    return e.kind == expr_kind::target ||
           (e.callee && seen.insert(e.callee).second && reads_target(e.callee->body, seen));
  });
}

/// Whether each use of `total` in `body` is of the form `total = total + x`, or the same with minus.
bool only_grows(const statement& body, const variable* total) {
  int uses = 0;
  any_expression(body, [&](const expr& e) { return uses += e.var == total ? 1 : 0, false; });
  any_statement(body, [&](const statement& s) {
    if (s.kind != statement_kind::assign || s.args[0].var != total) return false;
    const expr* first = &s.args[1];
    while (first->calls(op::add) || first->calls(op::subtract)) first = first->args.data();
    uses -= first->kind == expr_kind::variable && first->var == total ? 2 : 0;
    return false;
  });
  return uses == 0;
}

/// What a loop's body does to the world outside it.
struct loop_effects {
  /// The variables that it only adds to, where null is the target; and the others that it writes reals to.
  std::set<const variable*> sums, written;
};

/// Nothing if folding is sure to fail.
std::optional<loop_effects> effects_of(const statement& body) {
  std::set<const variable*> own;
  std::set<const compiler::function*> seen;
  loop_effects effects;
  const auto is_hopeless = [&](const statement& s) {
    using enum statement_kind;
    if (s.kind == declare || s.kind == let) own.insert(s.var);
    if (s.kind == target_add || s.kind == jacobian_add) effects.sums.insert(nullptr);
    if (s.kind != assign) return s.kind == return_value || s.kind == profile;
    for (const variable* assigned : variables_assigned_by(s)) {
      if (own.contains(assigned) || !assigned->of.holds_reals()) continue;
      if (kind_of(assigned->of) == kind::tuple) return true;
      (assigned->of.is_real() && only_grows(body, assigned) ? effects.sums : effects.written).insert(assigned);
    }
    return false;
  };
  if (reads_target(body, seen) || any_statement(body, is_hopeless)) return std::nullopt;
  if (any_expression(body, [](const expr& e) { return e.has(trait::adds_to_target | trait::adds_to_jacobian); }))
    effects.sums.insert(nullptr);
  return effects;
}

/// The same, by slot.
struct loop_outputs {
  /// Whether its one sum is likely to be all that outlives it, the rest being scratch.
  bool may_be_one_sum = false;
  std::vector<std::optional<slot>> sums;
  std::vector<code> written;

  bool adds_to_target() const { return !sums.empty() && !sums[0]; }
};

struct counted_loop {
  /// The limit is computed before each iteration, and its errors belong to the loop's own line.
  [[gnu::always_inline]] int next_limit(frame& f) const {
    if (location != 0) *f.location = location;
    return limit.get(f);
  }

  [[gnu::always_inline]] flow iterate(frame& f, std::int64_t i) const {
    f.at<int>(counter) = static_cast<int>(i);
    return body.run(f);
  }

  flow run(frame& f) const {
    const scoped_value in_loop(this_thread.is_in_scalar_loop, true);
    const inner_loop marked;
    const int start = first.get(f);
    for (std::int64_t i = start, last = 0; i <= (last = next_limit(f)); ++i) {
      if (i == start && last - i >= least_plain_count && plain->run(f, start)) break;
      if (i == start) marked.between_iterations(last - start + 1);
      if (const flow how = iterate(f, i); how >= flow::broken) return how == flow::broken ? flow::next : how;
      marked.between_iterations(last - start + 1);
    }
    return flow::next;
  }

  flow run_while(frame& f) const {
    const scoped_value in_loop(this_thread.is_in_scalar_loop, true);
    const inner_loop marked;
    for (std::int64_t done = 0; next_limit(f) != 0; ++done) {
      marked.between_iterations(done);
      if (done == least_plain_count && plain->run(f, 0)) break;
      if (const flow how = body.run(f); how >= flow::broken) return how == flow::broken ? flow::next : how;
    }
    return flow::next;
  }

  flow record(frame& f, const loop_outputs& outputs, lane_end end) const {
    const scoped_value in_loop(this_thread.is_in_scalar_loop, true);
    recording& into = recording::current();
    const std::int64_t start = first.get(f);
    loop_gauge gauge(into);
    for (std::int64_t i = start, last = 0; i <= (last = next_limit(f)); ++i) {
      if (gauge.folding_repays(end, last - i + 1)) {
        folded_loop lanes(into, site, end, outputs.adds_to_target() ? &f.c->target : nullptr);
        return fold(f, i, lanes.group_iterations(gauge.operations_each()), outputs, lanes, end);
      }
      // A loop that has recorded nothing so far may well be over plain numbers.
      if (i == start + 2 && gauge.saw_no_work() && last - i >= least_plain_count && plain->run(f, static_cast<int>(i)))
        break;
      if (iterate(f, i) == flow::broken) break;
    }
    site.recall_failure(into);
    return flow::next;
  }

  flow fold(frame& f, std::int64_t i, std::size_t group, const loop_outputs& outputs, folded_loop& lanes,
            lane_end end) const {
    // Each lane starts its sums from zero.
    std::vector<std::vector<var>> terms(outputs.sums.size());
    const auto take_sums = [&] {
      run_pending_terms(0);
      settle_checks();
      for (std::size_t k = 0; k < terms.size(); ++k) {
        const std::optional<slot>& sum = outputs.sums[k];
        terms[k].push_back(sum ? std::exchange(f.at<real>(*sum), var()) : f.c->target.take());
      }
    };
    take_sums();
    for (flow how = flow::next; how != flow::broken && i <= next_limit(f);) {
      lanes.add_lane([&] {
        how = iterate(f, i++);
        for (std::size_t k = 1; k < group && how != flow::broken && i <= next_limit(f); ++k) how = iterate(f, i++);
        take_sums();
        if (end == lane_end::term) return to_recorded(terms[0].back());
        for (const code& next : outputs.written) {
          if (next.of == kind::tensor && is_traced_and_lazy(f.at<tensor>(next.at)))
            store(f.at<tensor>(next.at).elements());
        }
        return recorded_value{};
      });
    }
    if (end == lane_end::term) {
      terms[0] = {terms[0][0], from_recorded(lanes.sum_of_terms())};
    } else {
      std::vector<std::span<tape_id>> lists;
      for (std::vector<var>& of_one_sum : terms) lanes.add_up(of_one_sum);
      for (const code& next : outputs.written) lists.push_back(ids_in(f, next));
      lanes.take_outputs(lists);
    }
    for (std::size_t k = 0; k < terms.size(); ++k) {
      for (const var term : terms[k])
        outputs.sums[k] ? void(f.at<real>(*outputs.sums[k]) += term) : f.c->target.add(term);
    }
    return flow::next;
  }

  static bool is_traced_and_lazy(const tensor& x) { return !x.elements().is_stored() && is_traced(x.elements()); }

  static std::span<tape_id> ids_in(frame& f, const code& stored) {
    if (stored.of == kind::real) return {&f.at<real>(stored.at).vi_, 1};
    array& elements = f.at<tensor>(stored.at).elements();
    if (!elements.is_differentiable()) return {};
    make_writable(elements, true);
    return {elements->ids, elements.size()};
  }

  operand<int> first, limit;
  int location;
  slot counter;
  block body;
  std::unique_ptr<plain_loop> plain = {};
  std::int64_t least_plain_count = 0;
  loop_site site = {};
};

}  // namespace

void assembler::add_loop(const statement& s) {
  counted_loop loop{{}, integer(s.args.back()), s.args.back().args.empty() ? 0 : location_, {}, {}};
  if (s.kind == statement_kind::for_range) {
    loop.first = integer(s.args[0]);
    loop.counter = bind(*s.var).at;
  }
  loop.body = block_of(s.body[0]);
  if (current_watch() != nullptr) count_iterations(*this, loop.body);
  plain_loop::variable_slots outer;
  any_expression(s, [&](const expr& e) {
    if (const auto found = variables_.find(e.var); found != variables_.end()) outer[e.var] = found->second.at;
    return false;
  });
  loop.plain = std::make_unique<plain_loop>(s, std::move(outer));
  loop.least_plain_count = any_statement(s.body[0], compiler::is_loop) ? 16 : 256;
  if (s.kind == statement_kind::while_loop)
    return emit([loop = std::move(loop)](frame& f) { return loop.run_while(f); });
  const std::optional<loop_effects> effects = is_masked_ ? std::nullopt : effects_of(s.body[0]);
  if (!effects) return emit([loop = std::move(loop)](frame& f) { return loop.run(f); });
  const auto is_local = [](const variable* v) { return v->role != compiler::variable_role::block_level; };
  loop_outputs outputs{effects->sums.size() == 1 && std::ranges::all_of(effects->written, is_local), {}, {}};
  for (const variable* sum : effects->sums) outputs.sums.push_back(sum ? std::optional(stored(*sum).at) : std::nullopt);
  for (const variable* written : effects->written) outputs.written.push_back(stored(*written));
  // A set of pointers has no fixed order, and sums must.
  std::ranges::sort(outputs.sums, {}, [](const std::optional<slot>& sum) { return sum ? sum->offset + 1 : 0; });
  std::ranges::sort(outputs.written, {}, [](const code& written) { return written.at.offset; });
  emit([loop = std::move(loop), outputs = std::move(outputs)](frame& f) {
    const recording* const into = this_thread.recorder;
    if (into == nullptr || into->is_lane()) return loop.run(f);
    if (const auto way = loop.site.next_way(*into, outputs.may_be_one_sum)) return loop.record(f, outputs, *way);
    loop.site.recall_failure(*into);
    return loop.run(f);
  });
}

}  // namespace stan_math_like::detail::runner
