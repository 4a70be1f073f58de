// An expression is invariant if it has no effect and names no variable that the loop declares or assigns to.
#include "tools/compiler/invariants.hpp"

#include <set>

#include "tools/compiler/spelling.hpp"

namespace stan_math_like::detail::compiler {
namespace {

bool is_costly(const expr& e) {
  if (e.kind != expr_kind::call || e.args.empty() || !e.of.holds_reals()) return false;
  return !(find_cpp_operator(e) && e.args[0].of.is_scalar() && e.args.back().of.is_scalar());
}

}  // namespace

std::vector<const expr*> invariants_of(const statement& loop) {
  std::set<const variable*> changing;
  any_statement(loop, [&](const statement& s) {
    if (s.var) changing.insert(s.var);
    if (s.kind == statement_kind::assign) {
      for (const variable* v : variables_assigned_by(s)) changing.insert(v);
    }
    return false;
  });

  std::vector<const expr*> found;
  // Returns whether `e` is invariant, and then leaves it in `found` in place of its parts.
  const auto search = [&](const expr& e, const auto& self) -> bool {
    const std::size_t before = found.size();
    bool invariant = !has_effect(e) && !changing.contains(e.var);
    for (const expr& part : e.args) invariant &= self(part, self);
    if (invariant && e.kind == expr_kind::call && e.of.holds_reals() && (is_costly(e) || found.size() > before)) {
      found.resize(before);
      found.push_back(&e);
    }
    return invariant;
  };
  any_statement(loop.body[0], [&](const statement& s) {
    for (const expr& e : s.args) search(e, search);
    return false;
  });
  return found;
}

}  // namespace stan_math_like::detail::compiler
