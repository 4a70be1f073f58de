#include "stan_math_like/host/formula_steps.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "stan_math_like/expr/gamma_formulas.hpp"

namespace stan_math_like::detail {
namespace {

std::array<sym, 2> written(tile_formula which, sym x) {
  const auto both_of = [](const auto& formula) { return std::array{formula.value(), formula.slope()}; };
  if (which == tile_formula::remainders) return both_of(gamma_formulas::remainders(x));
  if (which == tile_formula::recurrence) return both_of(gamma_formulas::recurrence(x));
  const gamma_formulas::shifted_gamma gamma(x);
  const sym log_shifted = make_sym(op::log, {gamma.shifted});
  return {gamma.value(log_shifted, make_sym(op::log, {gamma.moves.product()})), gamma.slope(log_shifted)};
}

struct formula_result {
  tile_formula which;
  int argument;
  int part;
};

/// By node. Some are not in the stage, or not even in the graph.
std::map<int, formula_result> results_in(const graph& code, const stage& sweep) {
  graph copy = code;
  const building again(copy);
  std::map<int, formula_result> results;
  const auto look_for = [&](tile_formula which, int x) {
    const std::array<sym, 2> parts = written(which, sym::at(x));
    for (const int part : {0, 1}) results.emplace(parts[part].node(), formula_result{which, x, part});
  };
  for (const int node : sweep.nodes) {
    const instruction& what = code[node];
    if (what.code == op::divide && code.is_constant(what.operands[0], 1))
      look_for(tile_formula::remainders, what.operands[1]);
    if (what.code != op::minimum || !code.is_constant(what.operands[1], gamma_formulas::cap)) continue;
    look_for(tile_formula::recurrence, what.operands[0]);
    look_for(tile_formula::gamma, what.operands[0]);
  }
  return results;
}

}  // namespace

formula_sweep find_formulas(const graph& code, const stage& sweep) {
  if (std::ranges::none_of(sweep.uniforms, [&](int node) { return code.is_constant(node, gamma_formulas::cap); }))
    return {sweep.nodes, {}};
  const std::map<int, formula_result> results = results_in(code, sweep);
  formula_sweep found;
  std::set<int> needed;
  for (auto node = sweep.nodes.rbegin(); node != sweep.nodes.rend(); ++node) {
    if (!is_sink(code[*node].code) && !needed.contains(*node)) continue;
    const auto result = results.find(*node);
    if (result == results.end()) {
      found.nodes.push_back(*node);
      needed.insert(code[*node].operands.begin(), code[*node].operands.end());
      continue;
    }
    const formula_result& part = result->second;
    needed.insert(part.argument);
    auto use = std::ranges::find_if(found.uses, [&](const formula_use& other) {
      return other.which == part.which && other.argument == part.argument;
    });
    if (use == found.uses.end()) use = found.uses.insert(use, {part.which, part.argument});
    use->results[part.part] = *node;
  }
  std::ranges::reverse(found.nodes);
  return found;
}

}  // namespace stan_math_like::detail
