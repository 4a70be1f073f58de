#include "stan_math_like/host/code.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "stan_math_like/expr/scalar_ops.hpp"
#include "stan_math_like/host/each.hpp"

namespace stan_math_like::detail {
namespace {

std::vector<int> count_uses(const graph& code, const std::vector<int>& kept) {
  std::vector<int> uses(code.size());
  for (const int node : kept) ++uses[node];
  const std::vector<bool> needed = code.reachable(kept);
  for (int node = 0; node < code.size(); ++node) {
    if (!needed[node]) continue;
    for (const int operand : code[node].operands) ++uses[operand];
  }
  return uses;
}

double element_of(const buffer& array, std::size_t position) {
  double value = 0;
  with_elements(array.type, array.memory, [&](const auto* elements) { value = elements[position]; });
  return value;
}

}  // namespace

/// A graph being flattened: the plan's, or the body of a loop.
struct flattener::scope {
  const graph& code;
  const std::vector<int>& uses;
  std::vector<std::uint32_t> registers;
  std::map<int, std::vector<std::uint32_t>> loop_states{};
};

flattener::flattener(const graph& code, const std::vector<int>& targets, const std::vector<int>& kept)
    : code_(code), targets_(targets), uses_(count_uses(code, kept)) {
  for (int node = 0; node < code.size(); ++node) new_register(code[node].number, code[node].code == op::constant);
  one_ = new_register(1, true);
}

std::uint32_t flattener::new_register(double value, bool constant) {
  registers_.push_back(value);
  constant_.push_back(constant);
  return static_cast<std::uint32_t>(registers_.size() - 1);
}

std::vector<flat_step> flattener::flatten(const std::vector<int>& nodes) {
  scope whole{code_, uses_, std::vector<std::uint32_t>(code_.size())};
  std::iota(whole.registers.begin(), whole.registers.end(), 0);
  emit(whole, nodes);
  return std::exchange(steps_, {});
}

void flattener::emit(scope& in, const std::vector<int>& nodes) {
  // A product with one user, an addition or a sum, runs as part of it.
  std::map<int, int> absorbed_by;
  std::vector<bool> absorbed(in.code.size());
  std::vector<bool> here(in.code.size());
  for (const int node : nodes) {
    here[node] = true;
    if (in.code[node].code != op::add && in.code[node].code != op::sum) continue;
    for (const int operand : in.code[node].operands) {
      if (!here[operand] || in.code[operand].code != op::multiply || in.uses[operand] != 1) continue;
      absorbed[operand] = absorbed_by.emplace(node, operand).second;
    }
  }

  for (const int node : nodes) {
    const instruction& what = in.code[node];
    if (absorbed[node] || what.code == op::constant || what.code == op::argument) continue;
    if (what.code == op::loop) {
      emit_loop(in, node);
      continue;
    }
    flat_step step{.code = what.code,
                   .blocked = what.blocked,
                   .result = in.registers[node],
                   .offset = what.offset,
                   .step = what.step,
                   .width = what.width,
                   .source = node,
                   .function = what.function};
    std::vector<int> operands = what.operands;
    if (const auto found = absorbed_by.find(node); found != absorbed_by.end()) {
      operands = in.code[found->second].operands;
      if (what.code == op::add) {
        step.code = op::multiply_add;
        operands.push_back(what.operands[what.operands[0] == found->second ? 1 : 0]);
      }
    }
    if (what.code == op::sum) step.operands[1] = one_;
    if (what.code == op::store || what.code == op::scatter) step.array = targets_[node];
    if (what.code == op::dot) step.coefficients = what.operands[1];
    int values = 0;
    for (auto operand = operands.rbegin(); operand != operands.rend(); ++operand) {
      if (is_array(in.code[*operand].code)) step.array = *operand;
    }
    for (const int operand : operands) {
      if (!is_array(in.code[operand].code)) step.operands[values++] = in.registers[operand];
    }
    if (what.code == op::loop_result) {
      step.code = op::copy;
      step.operands[0] = in.loop_states.at(what.operands[0])[what.offset];
    }
    steps_.push_back(step);
  }
}

void flattener::emit_loop(scope& in, int node) {
  const instruction& loop = in.code[node];
  const loop_body& body = *loop.body;
  std::vector<std::uint32_t>& state = in.loop_states[node];
  for (std::size_t k = 0; k < body.next.size(); ++k) {
    state.push_back(new_register());
    steps_.push_back({.result = state[k], .operands = {in.registers[loop.operands[k]]}});
  }

  std::vector<int> roots = body.next;
  roots.push_back(body.goes_on);
  const std::vector<int> uses = count_uses(body.code, roots);
  const std::vector<bool> in_test = body.code.reachable({body.goes_on});
  scope inside{body.code, uses, {}};
  std::vector<int> test;
  std::vector<int> rest;
  for (int inner = 0; inner < body.code.size(); ++inner) {
    const instruction& what = body.code[inner];
    const auto k = static_cast<std::size_t>(what.offset);
    inside.registers.push_back(what.code != op::argument ? new_register(what.number, what.code == op::constant)
                               : k < state.size()        ? state[k]
                                                         : in.registers[loop.operands[k]]);
    if (uses[inner] > 0) (in_test[inner] ? test : rest).push_back(inner);
  }

  const auto top = static_cast<std::int32_t>(steps_.size());
  emit(inside, test);
  const std::size_t exit = steps_.size();
  const std::uint32_t goes_on = inside.registers[body.goes_on];
  steps_.push_back({.code = op::leave_unless, .operands = {goes_on}});
  emit(inside, rest);
  // All of the next state is chosen before any of it is overwritten.
  std::vector<flat_step> moves;
  for (std::size_t k = 0; k < state.size(); ++k) {
    const std::uint32_t chosen = state.size() == 1 ? state[k] : new_register();
    steps_.push_back(
        {.code = op::select, .result = chosen, .operands = {goes_on, inside.registers[body.next[k]], state[k]}});
    if (chosen != state[k]) moves.push_back({.result = state[k], .operands = {chosen}});
  }
  steps_.insert(steps_.end(), moves.begin(), moves.end());
  if (body.repeats) steps_.push_back({.code = op::jump, .offset = top});
  steps_[exit].offset = static_cast<std::int32_t>(steps_.size());
}

int operand_count(const flat_step& step) {
  switch (step.code) {
    case op::jump:
    case op::each:
    case op::iota:
    case op::load:
    case op::dot: return 0;
    case op::add:
    case op::subtract:
    case op::multiply:
    case op::divide:
    case op::require:
    case op::sum:
    case op::scatter: return 2;
    case op::multiply_add:
    case op::select:
    case op::random: return 3;
    case op::library: return step.function->unary != nullptr ? 1 : 2;
    default: return step.code >= op::minimum && step.code <= op::either ? 2 : 1;
  }
}

bool run_scalar_code(const std::vector<flat_step>& steps, double* registers, const buffer* const* arrays) {
  const flat_step* const first = steps.data();
  const flat_step* const end = first + steps.size();
  for (const flat_step* next = first; next != end;) {
    const flat_step& step = *next++;
    const double a = registers[step.operands[0]];
    const double b = registers[step.operands[1]];
    double& result = registers[step.result];
    switch (step.code) {
      // The commonest operations are named, so that they take one dispatch and not two.
      case op::add: result = a + b; break;
      case op::subtract: result = a - b; break;
      case op::multiply: result = a * b; break;
      case op::multiply_add: result = a * b + registers[step.operands[2]]; break;
      case op::divide: result = a / b; break;
      case op::negate: result = -a; break;
      case op::select: result = registers[step.operands[a != 0 ? 1 : 2]]; break;
      case op::copy: result = a; break;
      case op::leave_unless: next = a != 0 ? next : first + step.offset; break;
      case op::jump: next = first + step.offset; break;
      case op::require:
        if (!(a <= b)) return false;
        break;
      case op::each: routine_for_each(static_cast<op>(step.offset))(&result, step.width); break;
      case op::load: result = element_of(*arrays[step.array], step.offset); break;
      case op::gather: result = element_of(*arrays[step.array], static_cast<std::size_t>(a)); break;
      case op::store: arrays[step.array]->values()[step.offset] += a; break;
      case op::scatter: arrays[step.array]->values()[static_cast<std::size_t>(b)] += a; break;
      default: result = compute(step.code, a, b, registers[step.operands[2]], step.function);
    }
  }
  return true;
}

}  // namespace stan_math_like::detail
