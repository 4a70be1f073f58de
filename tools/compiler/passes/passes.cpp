// The order of the passes, and those that are only a few lines.
#include "tools/compiler/passes/passes.hpp"

#include <algorithm>
#include <set>
#include <tuple>

namespace stan_math_like::detail::compiler {
namespace {

constexpr pass passes_in_order[] = {{"complex", split_complex_numbers},
                                    {"ragged", mark_ragged_arrays},
                                    {"dependence", trace_dependence},
                                    {"calls", find_called_functions},
                                    {"lift", lift_loops},
                                    {"sections", place_sections},
                                    {"unused", drop_unused_functions},
                                    {"slicing", choose_slicings},
                                    {"guards", add_guards},
                                    {"invariants", remember_invariants},
                                    {"increments", split_increments}};

/// Each cycle of calls has one to a function that is defined no earlier than its caller.
bool may_recurse(const function& f) {
  return any_expression(f.body, [&](const expr& e) {
    return e.callee && std::tie(e.callee->at.file, e.callee->at.offset) >= std::tie(f.at.file, f.at.offset);
  });
}

bool may_add_to_target(const statement& s) {
  if (!s.body.empty() || s.kind == statement_kind::return_value) return false;
  return s.kind == statement_kind::target_add || s.kind == statement_kind::jacobian_add ||
         any_expression(s, [](const expr& e) { return e.has(trait::adds_to_target | trait::adds_to_jacobian); });
}

void add_term(statement increment, expr term, std::vector<statement>& into) {
  const bool splits = term.of.is_real() && !any_part(term, has_effect);
  if (splits && term.calls(op::add)) {
    for (expr& part : term.args) add_term(increment, std::move(part), into);
    return;
  }
  if (splits && term.calls(op::subtract)) {
    add_term(increment, std::move(term.args[0]), into);
    term.args.erase(term.args.begin());
    term.builtin = find_function("minus");
    term.name = term.builtin->name;
  }
  term.lazy = term.builtin && !operator_of(term);
  increment.args.push_back(std::move(term));
  into.push_back(std::move(increment));
}

}  // namespace

void find_called_functions(program& form) {
  form.called.clear();
  std::set<const function*> seen;
  const auto note_call = [&](const expr& e) {
    if (e.callee && seen.insert(e.callee).second) form.called.push_back(e.callee);
    return false;
  };
  for (std::vector<statement>& block : form.blocks) {
    for (statement& s : block) for_each_expression(s, note_call);
  }
  for (std::size_t next = 0; next < form.called.size();) any_expression(form.called[next++]->body, note_call);
}

void drop_unused_functions(program& form) {
  const std::set<const function*> called(form.called.begin(), form.called.end());
  for (function& f : form.functions) {
    if (!called.contains(&f)) f.body.body.clear();
  }
}

void add_guards(program& form) {
  rewrite_scalar_code(form, [](statement& s, const std::vector<const statement*>& loops, std::vector<statement>& into) {
    into.push_back(std::move(s));
    if (!may_add_to_target(into.back())) return;
    statement blame{statement_kind::blame, into.back().at};
    for (const statement* loop : loops) {
      if (loop->var) blame.args.push_back(read_of(loop->var, blame.at));
    }
    into.push_back(std::move(blame));
  });
  for (function& f : form.functions) {
    if (!f.lanes && may_recurse(f))
      f.body.body.insert(f.body.body.begin(), {statement_kind::guard_stack, f.at, f.name});
  }
}

void split_increments(program& form) {
  const auto has_rows = [](const expr& e) { return e.of.rank() > 0; };
  rewrite_scalar_code(form, [&](statement& s, const std::vector<const statement*>& loops,
                                std::vector<statement>& into) {
    if (s.kind != statement_kind::target_add && s.kind != statement_kind::jacobian_add)
      return into.push_back(std::move(s));
    const std::size_t first = into.size();
    add_term({s.kind, s.at}, std::move(s.args[0]), into);
    for (const statement& each : std::span(into).subspan(first)) {
      const expr& term = each.args[0];
      if (!loops.empty() || !term.calls_family() || std::ranges::none_of(term.args, has_rows)) continue;
      form.notes.add(term.at, note_kind::fused,
                     concat(term.name, ", with the element-wise work on its arguments, if they have over 16 elements"));
    }
  });
}

std::span<const pass> all_passes() { return passes_in_order; }

void run_passes(program& form, bool lift) {
  for (const pass& next : passes_in_order) {
    if (lift || next.run != lift_loops) next.run(form);
  }
}

std::string line_from(const sources& files, location at, location reader) {
  return concat('(', at.file == reader.file ? "" : files[at.file].name + ", ", "line ", at.line, ')');
}

}  // namespace stan_math_like::detail::compiler
