#include "stan_math_like/runtime/scalar_call.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <stdexcept>
#include <utility>

#include "stan_math_like/expr/sharp_form.hpp"
#include "stan_math_like/plan/differentiate.hpp"
#include "stan_math_like/plan/tangents.hpp"
#include "stan_math_like/runtime/checks.hpp"
#include "stan_math_like/runtime/scalar_program.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {

struct scalar_programs {
  struct recent_program {
    const primitive* row;
    std::uint64_t mix;
    scalar_program* program;
  };
  struct copies {
    scalar_program unused;
    std::map<int, scalar_program> by_location;
  };
  static constexpr int recent_bits = 9;

  std::array<recent_program, 1 << recent_bits> recent{};
  std::map<std::tuple<const primitive*, kept_terms, unsigned>, copies> all;
};

namespace {

/// What the roots need. A node's operands depend on some of its own arguments, so no group needs a later one.
std::map<unsigned, std::vector<int>> nodes_by_arguments(const graph& code, const std::vector<int>& roots) {
  const std::vector<bool> needed = code.reachable(roots);
  std::vector<unsigned> depends_on(code.size());
  std::map<unsigned, std::vector<int>> groups;
  for (int node = 0; node < code.size(); ++node) {
    if (code[node].code == op::argument) depends_on[node] = 1U << code[node].offset;
    for (const int operand : code[node].operands) depends_on[node] |= depends_on[operand];
    if (needed[node]) groups[depends_on[node]].push_back(node);
  }
  return groups;
}

scalar_program compile_scalar(const primitive& row, kept_terms kept, unsigned active) {
  const rooted_graph text = scalar_text(row, kept, active, false);
  const graph& code = text.code;
  const std::vector<int> roots = text.roots();
  const std::vector<int> no_writes;
  flattener flat(code, no_writes, roots);
  scalar_program program;
  for (const auto& [depends_on, nodes] : nodes_by_arguments(code, roots)) {
    program.groups.push_back({depends_on, flat.flatten(nodes)});
  }
  program.schedules.resize(std::size_t{1} << row.arity);
  program.registers = flat.registers();
  program.value = text.value;
  program.relations_hold = text.failures;
  std::ranges::copy(text.partials, program.partials.begin());
  return program;
}

[[gnu::noinline]] scalar_program* find_program(const primitive& row, kept_terms kept, unsigned active) {
  auto& programs = this_thread.programs.get().all;
  const std::tuple key{&row, kept, active};
  auto found = programs.find(key);
  if (found == programs.end())
    found = programs.emplace(key, scalar_programs::copies{compile_scalar(row, kept, active), {}}).first;
  return &found->second.by_location.try_emplace(this_thread.location, found->second.unused).first->second;
}

[[noreturn, gnu::noinline]] void refuse_argument(const primitive& row, std::size_t i, std::string_view must_be,
                                                 double value) {
  throw_after_pending(
      std::domain_error(concat(row.name, ": ", row.arguments[i].name, " is ", value, ", but must be ", must_be)));
}

}  // namespace

rooted_graph scalar_text(const primitive& row, kept_terms kept, unsigned active, bool with_rules, bool has_tangents) {
  graph text;
  rooted_graph result;
  const building row_text(text);
  std::vector<sym> arguments;
  std::vector<int> leaves;
  for (std::size_t i = 0; i < row.arity; ++i) {
    const instruction argument{.code = op::argument, .offset = static_cast<int>(i), .active = (active >> i & 1) != 0};
    result.code.add(argument);
    leaves.push_back(text.add(argument));
    arguments.push_back(sym::at(leaves.back()));
  }
  sym holds = 1.0;
  if (with_rules) {
    for (const relation& next : conditions(row, arguments)) holds = holds && next.holds;
  } else if (row.relations != nullptr) {
    for (const relation& next : row.relations(arguments.data())) holds = holds && next.holds;
  }
  int value = call(row, arguments, kept).node();
  if (has_tangents) {
    rooted_graph moving = with_tangents({std::move(text), value, 0, {}, leaves},
                                        {.kind = tangent_kind::exact, .arguments = static_cast<int>(row.arity)});
    text = std::move(moving.code);
    value = moving.value;
    leaves = moving.leaves;
    result.outputs = moving.outputs;
  }
  result.partials = differentiate(text, value, leaves);
  graph_copier copy(text, result.code, false);
  for (int& partial : result.partials) partial = copy(partial);
  for (int& output : result.outputs) output = copy(output);
  result.value = copy(value);
  result.failures = copy(holds.node());
  return result;
}

const std::vector<flat_step>& scalar_program::new_schedule(unsigned changed) {
  std::vector<flat_step>& steps = schedules[changed];
  const bool is_everything = changed == schedules.size() - 1;
  for (const step_group& group : groups) {
    if ((group.arguments & changed) == 0 && !is_everything) continue;
    const auto start = static_cast<std::int32_t>(steps.size());
    for (flat_step step : group.steps) {
      if (step.code == op::jump || step.code == op::leave_unless) step.offset += start;
      steps.push_back(step);
    }
  }
  return steps;
}

scalar_program& program_for(const primitive& row, kept_terms kept, unsigned active) {
  const std::uint64_t mix = static_cast<std::uint64_t>(this_thread.location) << 32 | active << 16 | kept;
  const std::uint64_t hash = (reinterpret_cast<std::uintptr_t>(&row) + mix) * 0x9e3779b97f4a7c15;
  auto& recent = this_thread.programs.get().recent[hash >> (64 - scalar_programs::recent_bits)];
  if (recent.row != &row || recent.mix != mix) recent = {&row, mix, find_program(row, kept, active)};
  return *recent.program;
}

void check_rule(const primitive& row, std::size_t i, double value) {
  const rule& allowed = row.arguments[i].allowed;
  if (!allowed.allows(value) && !allowed.must_be.empty()) refuse_argument(row, i, allowed.must_be, value);
}

relation first_failure(const primitive& row, const double* arguments) {
  graph code;
  const building constants(code);
  const std::vector<sym> values(arguments, arguments + row.arity);
  relation suspect{0, "allowed by the other arguments", {}};
  for (const relation& next : conditions(row, values)) {
    if (code.is_constant(next.holds.node(), 0)) return {next.argument, next.must_be, {}};
    // Only a relation that holds a loop does not fold.
    if (code[next.holds.node()].code != op::constant) suspect = {next.argument, next.must_be, {}};
  }
  return suspect;
}

double call_on_scalars(const primitive& row, kept_terms kept, unsigned active, const double* arguments,
                       double* partials) {
  for (std::size_t i = 0; i < row.arguments.size(); ++i) check_rule(row, i, arguments[i]);
  scalar_program& program = program_for(row_for(row, [&](std::size_t i) { return arguments[i]; }), kept, active);
  double* const registers = program.registers.data();
  unsigned changed = std::exchange(program.has_run, true) ? 0 : (1U << row.arity) - 1;
  for (std::size_t i = 0; i < row.arity; ++i) {
    changed |= static_cast<unsigned>(!same_bits(registers[i], arguments[i])) << i;
    registers[i] = arguments[i];
  }
  if (changed != 0) run_scalar_code(program.steps_after(changed), registers, nullptr);
  if (registers[program.relations_hold] == 0) {
    const relation broken = first_failure(row, arguments);
    refuse_argument(row, broken.argument, broken.must_be, arguments[broken.argument]);
  }
  for (std::size_t i = 0; active >> i != 0; ++i) partials[i] = registers[program.partials[i]];
  return registers[program.value];
}

}  // namespace stan_math_like::detail
