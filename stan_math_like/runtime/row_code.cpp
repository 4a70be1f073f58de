#include "stan_math_like/runtime/row_code.hpp"

#include <map>
#include <mutex>

#include "stan_math_like/host/each.hpp"
#include "stan_math_like/plan/differentiate.hpp"
#include "stan_math_like/plan/tangents.hpp"

namespace stan_math_like::detail {
namespace {

sym value_of_use(const row_use& use, std::span<const sym> arguments) {
  if (use.kept != rules_hold) return call(*use.row, arguments, use.kept);
  sym holds = 1.0;
  for (const relation& next : conditions(*use.row, arguments)) holds = holds && next.holds;
  return holds;
}

/// Fills all but the steps and the registers, with nodes of the current graph.
void write_derivatives(const row_use& use, std::span<const sym> arguments, row_code& into) {
  graph& text = current_graph();
  const sym value = value_of_use(use, arguments);
  into.value = value.node();
  std::vector<int> leaves;
  for (const unsigned group : {use.latent, use.varying & ~use.latent}) {
    for (std::uint32_t i = 0; i < arguments.size(); ++i) {
      if ((group >> i & 1) == 0) continue;
      const int slope = differentiate(text, into.value, {arguments[i].node()})[0];
      if (text.is_constant(slope, 0)) continue;
      into.operands.push_back(i);
      into.slopes.push_back(slope);
      into.latent_operands += use.latent >> i & 1;
      leaves.push_back(arguments[i].node());
    }
  }
  std::vector<int> seconds, thirds;
  for (std::uint32_t j = 0; j < into.latent_operands; ++j) {
    const sym slope = slope_by_argument(value, static_cast<std::int32_t>(into.operands[j]));
    const std::vector<int> second = differentiate(text, slope.node(), leaves);
    seconds.insert(seconds.end(), second.begin(), second.end());
    for (std::uint32_t k = 0; k <= j; ++k) {
      const sym bend = slope_by_argument(slope, static_cast<std::int32_t>(into.operands[k]));
      if (text.is_constant(bend.node(), 0)) continue;
      into.bends.push_back({j, k});
      into.higher.push_back(second[k]);
      const std::vector<int> third = differentiate(text, bend.node(), leaves);
      thirds.insert(thirds.end(), third.begin(), third.end());
    }
  }
  into.higher.insert(into.higher.end(), seconds.begin(), seconds.end());
  into.higher.insert(into.higher.end(), thirds.begin(), thirds.end());
}

/// With exp and the logarithms in vector code, which works in place, on two registers from `spare`.
std::vector<flat_step> for_wide_registers(const std::vector<flat_step>& steps, std::uint32_t spare) {
  static_assert(each_granule == std::size_t{2} * machine_code::wide);
  std::vector<flat_step> wide;
  std::vector<std::int32_t> place_of{0};
  for (const flat_step& step : steps) {
    if (step.code == op::exp || step.code == op::log || step.code == op::log1p) {
      for (const std::uint32_t to : {spare, spare + 1}) wide.push_back({.result = to, .operands = {step.operands[0]}});
      wide.push_back({.code = op::each, .result = spare, .offset = static_cast<std::int32_t>(step.code), .width = 1});
      wide.push_back({.result = step.result, .operands = {spare}});
    } else {
      wide.push_back(step);
    }
    place_of.push_back(static_cast<std::int32_t>(wide.size()));
  }
  for (flat_step& step : wide) {
    if (step.code == op::jump || step.code == op::leave_unless) step.offset = place_of[step.offset];
  }
  return wide;
}

void add_machine_code(row_code& code) {
  const auto spare = static_cast<std::uint32_t>(code.registers.size());
  const std::vector<flat_step> lists[] = {for_wide_registers(code.steps, spare),
                                          for_wide_registers(code.further_steps, spare)};
  code.machine = machine_code::compile(lists, 0, true);
  if (!code.machine) return;
  std::vector<double> wide((spare + std::size_t{2}) * machine_code::wide);
  for (std::size_t i = 0; i < code.registers.size() * machine_code::wide; ++i)
    wide[i] = code.registers[i / machine_code::wide];
  code.registers = std::move(wide);
}

row_code compile_row(const row_use& use) {
  graph text, code;
  row_code result;
  {
    const building row_text(text);
    std::vector<sym> arguments;
    for (std::size_t i = 0; i < use.row->arity; ++i) {
      const instruction argument{
          .code = op::argument, .offset = static_cast<std::int32_t>(i), .active = (use.varying >> i & 1) != 0};
      code.add(argument);
      arguments.push_back(sym::at(text.add(argument)));
    }
    write_derivatives(use, arguments, result);
  }
  graph_copier copy(text, code, false);
  result.value = copy(result.value);
  std::vector<int> early{result.value}, all{result.value};
  for (const auto& [list, count] : {std::pair{&result.slopes, std::size_t{result.latent_operands}},
                                    std::pair{&result.higher, result.bends.size()}}) {
    for (int& node : *list) all.push_back(node = copy(node));
    early.insert(early.end(), list->begin(), list->begin() + static_cast<std::ptrdiff_t>(count));
  }
  const std::vector<bool> is_early = code.reachable(early), is_needed = code.reachable(all);
  std::vector<int> first, later;
  for (int node = 0; node < code.size(); ++node) {
    // A loop and all its results must be flattened together.
    const int like = code[node].code == op::loop_result ? code[node].operands[0] : node;
    if (is_needed[node]) (is_early[like] ? first : later).push_back(node);
  }
  const std::vector<int> no_writes;
  flattener flat(code, no_writes, all);
  result.steps = flat.flatten(first);
  result.further_steps = flat.flatten(later);
  result.registers = flat.registers();
  if (use.wants_machine_code) add_machine_code(result);
  return result;
}

}  // namespace

void row_code::interpret(double* copy, bool is_whole) const {
  run_scalar_code(steps, copy, nullptr);
  if (is_whole) run_scalar_code(further_steps, copy, nullptr);
}

const row_code& code_of_row(const row_use& use) {
  static std::mutex adding;
  static std::map<row_use, row_code> known;
  const std::lock_guard lock(adding);
  const auto found = known.find(use);
  return found != known.end() ? found->second : known.emplace(use, compile_row(use)).first->second;
}

}  // namespace stan_math_like::detail
