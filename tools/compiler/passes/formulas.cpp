// Scalar arithmetic makes a variable on the tape for each operation; a formula makes one in all.
#include "tools/compiler/passes/passes.hpp"

namespace stan_math_like::detail::compiler {
namespace {

/// Each operation rescales the partials of all inputs below it, so a long formula costs more than it saves.
constexpr int most_inputs = 8;

bool has_derivative(const expr& e) { return e.on_parameters && e.of.holds_reals() && !is_plain_number(e); }

bool is_step(const expr& e) { return e.has(trait::formula_step) && e.of.is_real() && e.args[0].of.is_real(); }

struct formula_size {
  int inputs = 0, steps = 0;
};

formula_size measure_formula(const expr& e) {
  if (!has_derivative(e)) return {};
  if (!is_step(e)) return {1, 0};
  formula_size size{0, 1};
  for (const expr& operand : e.args) {
    const formula_size part = measure_formula(operand);
    size = {size.inputs + part.inputs, size.steps + part.steps};
  }
  // A parameter may reach a value through integers alone, and then no derivative does.
  return size.inputs == 0 ? formula_size{} : size;
}

void wrap(expr& e, expr_kind kind) {
  expr outer{.kind = kind, .at = e.at, .of = e.of, .on_parameters = e.on_parameters};
  e.lazy = false;
  outer.args.push_back(std::move(e));
  e = std::move(outer);
}

void find_formulas(expr& e);

void mark_leaves(expr& e) {
  const bool is_constant = measure_formula(e).inputs == 0;
  if (!is_constant && is_step(e)) {
    for (expr& operand : e.args) mark_leaves(operand);
    return;
  }
  find_formulas(e);
  wrap(e, is_constant ? expr_kind::formula_constant : expr_kind::formula_input);
}

void find_formulas(expr& e) {
  // What is remembered runs once.
  if (e.kind == expr_kind::remembered) return;
  const formula_size size = is_step(e) ? measure_formula(e) : formula_size{};
  if (size.steps > 1 && size.inputs <= most_inputs) {
    mark_leaves(e);
    return wrap(e, expr_kind::formula);
  }
  for (expr& part : e.args) find_formulas(part);
}

/// Only code in a loop or a function runs often enough to repay the longer build.
void find_formulas(statement& s, bool runs_often) {
  if (s.kind == statement_kind::stand_in) return;
  for (std::size_t i = 0; runs_often && i < s.args.size(); ++i) find_formulas(s.args[i]);
  for (statement& inner : s.body) {
    if (!is_lifted_body(s, inner)) find_formulas(inner, runs_often || is_loop(s));
  }
}

}  // namespace

void form_formulas(program& form) {
  for_each_body(form, [&](std::vector<statement>& statements, const function* owner) {
    if (&statements == &form[block_kind::generated_quantities] || (owner && owner->lanes)) return;
    for (statement& s : statements) find_formulas(s, owner != nullptr);
  });
}

}  // namespace stan_math_like::detail::compiler
