// Scalar loops. A long one over plain numbers runs as machine code (plain_loop.hpp); and in a recording, the rest of a
// long one that only adds to a sum is folded (record/folded_loop.hpp).
#include "stan_math_like/record/folded_loop.hpp"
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

/// The variable that the loop sums into, or null for the target. Nothing if folding it is sure to fail.
std::optional<const variable*> sum_of_loop(const statement& body) {
  std::set<const variable*> own;
  std::set<const compiler::function*> seen;
  std::vector<const variable*> sums;
  const bool is_hopeless = reads_target(body, seen) || any_statement(body, [&](const statement& s) {
                             using enum statement_kind;
                             if (s.kind == declare || s.kind == let) own.insert(s.var);
                             if (s.kind == target_add || s.kind == jacobian_add) sums.push_back(nullptr);
                             if (s.kind == return_value || s.kind == profile) return true;
                             if (s.kind != assign || s.args[0].kind == expr_kind::tuple_literal) return false;
                             const variable* assigned = root_of(s.args[0]).var;
                             if (own.contains(assigned)) return false;
                             if (assigned->of.is_real() && only_grows(body, assigned)) sums.push_back(assigned);
                             return assigned->role == compiler::variable_role::block_level;
                           });
  if (any_expression(body, [](const expr& e) { return e.has(trait::adds_to_target); })) sums.push_back(nullptr);
  if (is_hopeless || sums.empty() || std::ranges::count(sums, sums[0]) != std::ssize(sums)) return std::nullopt;
  return sums[0];
}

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
    const int start = first.get(f);
    for (std::int64_t i = start, last = 0; i <= (last = next_limit(f)); ++i) {
      if (i == start && last - i >= least_plain_count && plain->run(f, start)) break;
      if (const flow how = iterate(f, i); how >= flow::broken) return how == flow::broken ? flow::next : how;
    }
    return flow::next;
  }

  flow run_while(frame& f) const {
    for (std::int64_t done = 0; next_limit(f) != 0; ++done) {
      if (done == least_plain_count && plain->run(f, 0)) break;
      if (const flow how = body.run(f); how >= flow::broken) return how == flow::broken ? flow::next : how;
    }
    return flow::next;
  }

  /// The first iteration stores the lazy arrays that all of them read, and the next ones show what each costs.
  flow record(frame& f, std::optional<slot> total) const {
    recording& into = recording::current();
    const std::int64_t start = first.get(f);
    std::size_t nodes = 0, steps = 0;
    for (std::int64_t i = start, last = 0; i <= (last = next_limit(f)); ++i) {
      if (i == start + 1) std::tie(nodes, steps) = std::pair(into.scalars.size(), into.steps.size());
      if (i > start + 1 && steps == into.steps.size() &&
          folded_loop::repays(into, (into.scalars.size() - nodes) / (i - start - 1), last - i + 1)) {
        return fold(f, i, total);
      }
      if (iterate(f, i) == flow::broken) break;
    }
    return flow::next;
  }

  flow fold(frame& f, std::int64_t i, std::optional<slot> total) const {
    running_sum& target = f.c->target;
    const auto take_sum = [&] {
      settle_checks();
      return total ? std::exchange(f.at<real>(*total), var()) : target.take();
    };
    if (total) run_pending_terms(0);
    const var before = take_sum();
    folded_loop lanes(recording::current(), this);
    for (flow how = flow::next; how != flow::broken && i <= next_limit(f); ++i) {
      lanes.add_lane([&] {
        how = iterate(f, i);
        return to_recorded(take_sum());
      });
    }
    const var sum = before + from_recorded(lanes.finish());
    total ? void(f.at<real>(*total) = sum) : target.add(sum);
    return flow::next;
  }

  operand<int> first, limit;
  int location;
  slot counter;
  block body;
  std::unique_ptr<plain_loop> plain = {};
  std::int64_t least_plain_count = 0;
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
  const std::optional<const variable*> sum = is_masked_ ? std::nullopt : sum_of_loop(s.body[0]);
  if (!sum) return emit([loop = std::move(loop)](frame& f) { return loop.run(f); });
  emit([loop = std::move(loop), total = *sum ? std::optional(stored(**sum).at) : std::nullopt](frame& f) {
    const recording* const into = this_thread.recorder;
    if (into == nullptr) return loop.run(f);
    if (!into->options.lessons->contains(&loop)) return loop.record(f, total);
    if (run_watch* const watch = current_watch()) watch->recall(run_event::not_folded, &loop);
    return loop.run(f);
  });
}

}  // namespace stan_math_like::detail::runner
