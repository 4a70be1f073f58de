// Writes scalar arithmetic as formulas (stan_math_like/values/formula.hpp), each of which makes one variable on the
// tape.
#include "tools/compiler/emitter.hpp"

namespace stan_math_like::detail::compiler {
namespace {

/// Each operation rescales the partials of all inputs below it, so a long formula costs more than it saves.
constexpr int most_inputs = 8;

bool has_derivative(const expr& e) { return e.on_parameters && e.of.holds_reals() && !is_plain_number(e); }

}  // namespace

bool emitter::is_step(const expr& e) const {
  if (frame_.remembered.contains(&e)) return false;
  if (e.kind != expr_kind::call || e.callee || !e.of.is_real() || e.args.empty() || !e.args[0].of.is_real())
    return false;
  return find_cpp_operator(e) || is_one_of(e.name, "exp log sqrt square");
}

emitter::formula_size emitter::measure_formula(const expr& e) const {
  if (!has_derivative(e)) return {};
  if (!is_step(e)) return {1, 0};
  formula_size size{0, 1};
  for (const expr& operand : e.args) {
    const formula_size part = measure_formula(operand);
    size = {size.inputs + part.inputs, size.steps + part.steps};
  }
  return size;
}

/// Only code in a loop or a function runs often enough to repay the longer build.
bool emitter::suits_formula(const expr& e) const {
  if (frame_.lanes || frame_.runs_little || (frame_.loops.empty() && !frame_.called_as) || !is_step(e)) return false;
  if (frame_.statements == &program_[block_kind::generated_quantities]) return false;
  const formula_size size = measure_formula(e);
  return size.steps > 1 && size.inputs <= most_inputs;
}

std::string emitter::formula(const expr& e) {
  if (!has_derivative(e)) return is_plain_number(e) ? number(e) : exact(e) + ".val()";
  if (!is_step(e)) return call_of("input", {value(e)});
  const cpp_operator* op = find_cpp_operator(e);
  if (!op) return call_of(concat("chain<", e.name, "_row>"), {formula(e.args[0])});
  std::vector<std::string> operands;
  operands.reserve(e.args.size());
  for (const expr& operand : e.args) operands.push_back(formula(operand));
  return operation(*op, e, operands);
}

}  // namespace stan_math_like::detail::compiler
