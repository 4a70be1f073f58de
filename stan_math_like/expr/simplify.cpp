// The rules of algebra that `graph::add` applies. None changes a value, except for the sign of a zero and the
// rounding of a sum of equal terms.
#include <algorithm>
#include <cmath>
#include <utility>

#include "stan_math_like/expr/open_extent.hpp"
#include "stan_math_like/expr/scalar_ops.hpp"

namespace stan_math_like::detail {
namespace {

constexpr int no_rule = -1;

bool is_truth_value(const instruction& i) { return i.code >= op::less && i.code <= op::either; }

bool is_commutative(op code) {
  return code == op::add || code == op::multiply || code == op::equal || code == op::not_equal || code == op::both ||
         code == op::either;
}

int fold_constants(graph& code, const instruction& next) {
  double values[3] = {};
  bool hidden = false;
  for (std::size_t k = 0; k < next.operands.size(); ++k) {
    const instruction& operand = code[next.operands[k]];
    if (operand.code != op::constant) return no_rule;
    values[k] = operand.number;
    hidden |= operand.hidden;
  }
  return code.constant(compute(next.code, values[0], values[1], values[2], next.function), hidden);
}

/// The operand of `node` if it is a negation.
int negated(const graph& code, int node) { return code[node].code == op::negate ? code[node].operands[0] : no_rule; }

int truth_of(graph& code, int node) { return code.add(op::not_equal, {node, code.constant(0)}); }

/// Rules that need trying with the operands either way round.
int simplify_commutative(graph& code, op what, int a, int b) {
  const int minus_b = negated(code, b);
  const bool b_is_constant = code[b].code == op::constant;
  switch (what) {
    case op::add:
      if (code.is_constant(b, 0)) return a;
      return minus_b >= 0 ? code.add(op::subtract, {a, minus_b}) : no_rule;
    case op::multiply:
      if (code.is_constant(b, 1)) return a;
      if (code.is_constant(b, -1)) return code.add(op::negate, {a});
      if (minus_b < 0 || code[b].length < code[a].length) return no_rule;
      // The sign goes to a uniform factor, where it costs nothing, or outward, where an addition may absorb it.
      if (code[a].length < code[b].length) return code.add(op::multiply, {code.add(op::negate, {a}), minus_b});
      return code.add(op::negate, {code.add(op::multiply, {a, minus_b})});
    case op::not_equal: return code.is_constant(b, 0) && is_truth_value(code[a]) ? a : no_rule;
    case op::both:
      if (b_is_constant && code[b].number == 0) return code.constant(0);
      return b_is_constant || a == b ? truth_of(code, a) : no_rule;
    case op::either:
      if (b_is_constant && code[b].number != 0) return code.constant(1);
      return b_is_constant || a == b ? truth_of(code, a) : no_rule;
    default: return no_rule;
  }
}

/// What `node` tests for being zero, if it is such a test.
int tested_for_zero(const graph& code, int node, op test) {
  const instruction& i = code[node];
  if (i.code != test) return no_rule;
  if (code.is_constant(i.operands[1], 0)) return i.operands[0];
  return code.is_constant(i.operands[0], 0) ? i.operands[1] : no_rule;
}

int simplify_select(graph& code, int condition, int a, int b) {
  if (code[condition].code == op::constant) return code[condition].number != 0 ? a : b;
  if (a == b) return a;
  if (const int x = tested_for_zero(code, condition, op::equal); x >= 0) return code.add(op::select, {x, b, a});
  if (const int x = tested_for_zero(code, condition, op::not_equal); x >= 0) return code.add(op::select, {x, a, b});
  return no_rule;
}

bool is_power_of_two(const instruction& i) {
  int exponent = 0;
  return i.code == op::constant && std::frexp(i.number, &exponent) == 0.5 && std::abs(exponent) < 1000;
}

}  // namespace

int simplify(graph& code, instruction& next) {
  if (next.operands.empty()) return no_rule;
  if (next.code <= op::library) {
    if (const int folded = fold_constants(code, next); folded >= 0) return folded;
  }
  const int a = next.operands[0];
  const int b = next.operands.size() > 1 ? next.operands[1] : no_rule;
  if (is_commutative(next.code)) {
    if (const int simpler = simplify_commutative(code, next.code, a, b); simpler >= 0) return simpler;
    if (const int simpler = simplify_commutative(code, next.code, b, a); simpler >= 0) return simpler;
    std::sort(next.operands.begin(), next.operands.end());
    return no_rule;
  }
  switch (next.code) {
    case op::subtract:
      if (code.is_constant(b, 0)) return a;
      return negated(code, b) >= 0 ? code.add(op::add, {a, negated(code, b)}) : no_rule;
    case op::divide:
      if (!is_power_of_two(code[b])) return no_rule;
      return code.add(op::multiply, {a, code.constant(1 / code[b].number, code[b].hidden)});
    case op::negate: return negated(code, a);
    case op::fabs: return negated(code, a) >= 0 ? code.add(op::fabs, {negated(code, a)}) : no_rule;
    case op::select: return simplify_select(code, a, b, next.operands[2]);
    case op::detach: return code[a].active ? no_rule : a;
    case op::stated:
      return std::any_of(next.operands.begin(), next.operands.end(), [&](int x) { return code[x].active; }) ? no_rule
                                                                                                            : a;
    case op::stated_array: {
      const auto expressions = next.operands.end() - static_cast<std::ptrdiff_t>(next.operands.size() / 2);
      return std::any_of(expressions, next.operands.end(), [&](int x) { return code[x].active; }) ? no_rule : a;
    }
    case op::sum:
      if (next.extent == 0) return a;
      return code[a].length == 0 ? code.add(op::multiply, {a, add_extent(code, next.extent)}) : no_rule;
    case op::largest: return code[a].length == 0 ? a : no_rule;
    case op::product: return next.extent == 0 ? a : no_rule;
    default: return no_rule;
  }
}

}  // namespace stan_math_like::detail
