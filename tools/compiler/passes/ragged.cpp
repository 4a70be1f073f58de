// No declared variable is ragged: such an array comes from a literal, and travels through calls, indices and the
// variable of a loop.
#include "tools/compiler/passes/passes.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace stan_math_like::detail::compiler {
namespace {

bool has_container_entries(const type& of) { return of.dims > 0 && of.rank() > 1 && of.base != base_type::tuple; }

/// Whether both are literals, down to scalars, of one size.
bool are_alike(const expr& a, const expr& b) {
  if (a.of.is_scalar()) return true;
  if (a.kind != b.kind) return false;
  if (a.calls(op::transpose) && b.calls(op::transpose)) return are_alike(a.args[0], b.args[0]);
  const bool literal = a.kind == expr_kind::array_literal || a.kind == expr_kind::row_literal;
  return literal && std::ranges::equal(a.args, b.args, are_alike);
}

class ragged_marker {
 public:
  explicit ragged_marker(program& checked) {
    for (function& f : checked.functions) {
      for_each_expression(f.body, [&](const expr& e) { note_caller(e, &f); });
      functions_[&f] = &f;
      pending_.insert(&f);
    }
    for (std::vector<statement>& block : checked.blocks) {
      for (statement& s : block) for_each_expression(s, [&](const expr& e) { note_caller(e, nullptr); });
    }
    while (!pending_.empty()) {
      current_ = pending_.extract(pending_.begin()).value();
      if (current_) {
        visit(functions_.at(current_)->body);
        continue;
      }
      for (std::vector<statement>& block : checked.blocks) {
        for (statement& s : block) visit(s);
      }
    }
  }

 private:
  void note_caller(const expr& e, const function* caller) {
    if (e.callee) callers_[e.callee].insert(caller);
  }

  void pass(const expr& argument, const function& callee, std::size_t position) {
    if (argument.ragged && variables_.insert(&callee.arguments[position]).second) pending_.insert(&callee);
  }

  bool may_be_ragged(const expr& e) const {
    const bool inherits = std::ranges::any_of(e.args, &expr::ragged);
    switch (e.kind) {
      case expr_kind::variable: return variables_.contains(e.var);
      case expr_kind::array_literal:
        return inherits || !std::all_of(e.args.begin() + 1, e.args.end(),
                                        [&](const expr& entry) { return are_alike(e.args[0], entry); });
      case expr_kind::call:
        return e.callee ? results_.contains(e.callee) : inherits && (e.has(trait::gives_ragged) || e.is_elementwise());
      default: return inherits;
    }
  }

  /// The operands are marked already.
  void mark(expr& e) {
    e.ragged = has_container_entries(e.of) && may_be_ragged(e);
    if (e.kind != expr_kind::call) return;
    for (std::size_t i = 0; e.callee && i < e.args.size(); ++i) pass(e.args[i], *e.callee, i);
    if (!e.has(trait::sums_slices)) return;
    for (std::size_t i = 1; i < e.args.size(); ++i) pass(e.args[i], *e.args[0].callee, i == 1 ? 0 : i);
  }

  void visit(statement& s) {
    for_each_own_expression(s, [&](expr& e) { mark(e); });
    if (s.kind == statement_kind::let && s.args[0].ragged) variables_.insert(s.var);
    if (s.kind == statement_kind::return_value && s.args[0].ragged && results_.insert(current_).second) {
      pending_.insert(callers_[current_].begin(), callers_[current_].end());
    }
    for (statement& inner : s.body) visit(inner);
  }

  // A null function stands for the blocks.
  std::map<const function*, function*> functions_;
  std::map<const function*, std::set<const function*>> callers_;
  std::set<const function*> pending_{nullptr};
  const function* current_ = nullptr;
  std::set<const function*> results_;
  std::set<const variable*> variables_;
};

}  // namespace

void mark_ragged_arrays(program& checked) { const ragged_marker marker(checked); }

}  // namespace stan_math_like::detail::compiler
