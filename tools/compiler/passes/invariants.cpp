// An expression is invariant if it has no effect and names no variable that the loop declares or assigns to. It is
// computed at its first use, not before the loop, since that use may never come and computing it may fail.
#include <set>

#include "tools/compiler/passes/passes.hpp"

namespace stan_math_like::detail::compiler {
namespace {

bool is_costly(const expr& e) {
  if (e.kind != expr_kind::call || e.args.empty() || !e.of.holds_reals()) return false;
  return !(operator_of(e) && e.args[0].of.is_scalar() && e.args.back().of.is_scalar());
}

class invariant_finder {
 public:
  explicit invariant_finder(statement& loop) {
    any_statement(loop, [&](const statement& s) {
      if (s.var) changing_.insert(s.var);
      if (s.kind != statement_kind::assign) return false;
      for (const variable* v : variables_assigned_by(s)) changing_.insert(v);
      return false;
    });
    search(loop.body[0]);
  }

  std::vector<expr*> found;

 private:
  void search(statement& s) {
    for (expr& e : s.args) search(e);
    for (statement& inner : s.body) search(inner);
  }

  /// Returns whether `e` is invariant, and then leaves it in `found` in place of its parts.
  bool search(expr& e) {
    if (e.kind == expr_kind::remembered) return true;
    if (e.kind == expr_kind::for_each_value) changing_.insert(e.var);
    const std::size_t before = found.size();
    bool invariant = !e.lanes && e.kind != expr_kind::lane_step && !has_effect(e) && !changing_.contains(e.var);
    for (expr& part : e.args) invariant &= search(part);
    if (invariant && e.kind == expr_kind::call && e.of.holds_reals() && (is_costly(e) || found.size() > before)) {
      found.resize(before);
      found.push_back(&e);
    }
    return invariant;
  }

  std::set<const variable*> changing_;
};

/// Outer loops go first, so that a value is kept for as long as it holds.
void remember_in(program& form, std::vector<statement>& statements) {
  rewrite_each(statements, [&](statement& s, std::vector<statement>& into) {
    if (is_loop(s)) {
      const invariant_finder finder(s);
      for (expr* e : finder.found) {
        const variable* memory = form.add_variable("invariant", e->of, e->at);
        into.push_back({.kind = statement_kind::reserve, .at = s.at, .var = memory});
        expr kept{.kind = expr_kind::remembered,
                  .at = e->at,
                  .of = e->of,
                  .var = memory,
                  .ragged = e->ragged,
                  .on_parameters = e->on_parameters};
        kept.args.push_back(std::move(*e));
        *e = std::move(kept);
      }
    }
    remember_in(form, s.body);
    into.push_back(std::move(s));
  });
}

}  // namespace

void remember_invariants(program& form) {
  for_each_body(form,
                [&](std::vector<statement>& statements, const function* /*owner*/) { remember_in(form, statements); });
}

}  // namespace stan_math_like::detail::compiler
