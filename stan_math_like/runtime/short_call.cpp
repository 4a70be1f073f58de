#include "stan_math_like/runtime/short_call.hpp"

#include <algorithm>
#include <utility>

#include "stan_math_like/expr/scalar_ops.hpp"
#include "stan_math_like/expr/sharp_form.hpp"
#include "stan_math_like/runtime/scalar_program.hpp"

namespace stan_math_like::detail {
namespace {

constexpr std::size_t most_lanes = 16;

/// Cheap operations fill all `Width` lanes, in a loop that the compiler unrolls; the lanes past `count` mean nothing.
template <std::size_t Width>
class lane_machine {
 public:
  lane_machine(scalar_program& program, std::size_t count)
      : lanes_(program.lanes.data()), varies_(program.varies.data()), count_(count) {}

  double* lanes_of(std::size_t reg) const { return lanes_ + reg * most_lanes; }

  bool holds(std::size_t reg, const short_operand& operand) const {
    if ((varies_[reg] == 0) != operand.scalar) return false;
    return std::equal(operand.values, operand.values + (operand.scalar ? 1 : count_), lanes_of(reg), same_bits);
  }

  bool load(std::size_t reg, const short_operand& operand, const rule* allowed) const {
    double* const lanes = lanes_of(reg);
    varies_[reg] = operand.scalar ? 0 : 1;
    if (operand.scalar) {
      std::fill_n(lanes, Width, operand.values[0]);
    } else {
      std::copy_n(operand.values, Width, lanes);  // A buffer's padding allows it.
      std::fill(lanes + count_, lanes + Width, lanes[0]);
    }
    if (allowed == nullptr || allowed->must_be.empty()) return true;
    return std::all_of(lanes, lanes + (operand.scalar ? 1 : count_), [&](double x) { return allowed->allows(x); });
  }

  bool all_set(std::size_t reg) const { return count_set(reg) == (varies_[reg] != 0 ? count_ : 1); }

  void run(const std::vector<flat_step>& steps) const {
    const flat_step* const first = steps.data();
    for (const flat_step *next = first, *end = first + steps.size(); next != end;) {
      const flat_step& step = *next++;
      if (step.code == op::jump || step.code == op::leave_unless) {
        if (step.code == op::jump || count_set(step.operands[0]) == 0) next = first + step.offset;
      } else {
        run_step(step);
      }
    }
  }

 private:
  std::size_t count_set(std::size_t reg) const {
    return std::count_if(lanes_of(reg), lanes_of(reg) + (varies_[reg] != 0 ? count_ : 1),
                         [](double x) { return x != 0; });
  }

  [[gnu::always_inline]] void run_step(const flat_step& step) const {
    switch (step.code) {
      case op::add: return everywhere<op::add, 2>(step);
      case op::subtract: return everywhere<op::subtract, 2>(step);
      case op::multiply: return everywhere<op::multiply, 2>(step);
      case op::divide: return everywhere<op::divide, 2>(step);
      case op::negate: return everywhere<op::negate, 1>(step);
      case op::multiply_add: return everywhere<op::multiply_add, 3>(step);
      case op::select: return everywhere<op::select, 3>(step);
      case op::fabs: return everywhere<op::fabs, 1>(step);
      case op::less: return everywhere<op::less, 2>(step);
      case op::less_equal: return everywhere<op::less_equal, 2>(step);
      case op::equal: return everywhere<op::equal, 2>(step);
      case op::copy: return everywhere<op::copy, 1>(step);
      default: return where_needed(step);
    }
  }

  bool note_variation(const flat_step& step, int operands) const {
    std::uint8_t any = 0;
    for (int k = 0; k < operands; ++k) any |= varies_[step.operands[k]];
    varies_[step.result] = any;
    return any != 0;
  }

  template <op Code, int Operands>
  [[gnu::always_inline]] void everywhere(const flat_step& step) const {
    note_variation(step, Operands);
    const double* const a = lanes_of(step.operands[0]);
    const double* const b = lanes_of(step.operands[1]);
    const double* const c = lanes_of(step.operands[2]);
    double* const out = lanes_of(step.result);
#pragma GCC ivdep
#pragma GCC unroll 8
    for (std::size_t i = 0; i < Width; ++i) out[i] = Code == op::copy ? a[i] : compute(Code, a[i], b[i], c[i], nullptr);
  }

  void where_needed(const flat_step& step) const {
    const std::size_t needed = note_variation(step, operand_count(step)) ? count_ : 1;
    const double* const a = lanes_of(step.operands[0]);
    const double* const b = lanes_of(step.operands[1]);
    const double* const c = lanes_of(step.operands[2]);
    double* const out = lanes_of(step.result);
    for (std::size_t i = 0; i < needed; ++i) out[i] = compute(step.code, a[i], b[i], c[i], step.function);
    std::fill(out + needed, out + Width, out[0]);
  }

  double* lanes_;
  std::uint8_t* varies_;
  std::size_t count_;
};

template <std::size_t Width>
bool run_lanes(const primitive& row, scalar_program& program, std::span<const short_operand> operands,
               std::size_t count) {
  const lane_machine<Width> machine(program, count);
  const bool may_reuse = std::exchange(program.lanes_computed, 0) == count;
  unsigned changed = 0;
  for (std::size_t k = 0; k < operands.size(); ++k) {
    if (may_reuse && machine.holds(k, operands[k])) continue;
    if (!machine.load(k, operands[k], row.has_checks() ? &row.arguments[k].allowed : nullptr)) return false;
    changed |= 1U << k;
  }
  if (changed != 0) machine.run(program.steps_after(changed));
  program.lanes_computed = count;
  return machine.all_set(program.relations_hold);
}

}  // namespace

bool call_on_short_arrays(const primitive& row, kept_terms kept, std::span<const short_operand> operands,
                          std::size_t count, short_result& result) {
  if (count < 2 || count > most_lanes) return false;
  unsigned active = 0;
  for (std::size_t k = 0; k < operands.size(); ++k) active |= static_cast<unsigned>(operands[k].active) << k;
  const auto greatest = [&](std::size_t k) {
    return *std::max_element(operands[k].values, operands[k].values + (operands[k].scalar ? 1 : count));
  };
  scalar_program& program = program_for(row_for(row, greatest), kept, active);
  if (program.lanes.empty()) {
    for (const double constant : program.registers) program.lanes.insert(program.lanes.end(), most_lanes, constant);
    program.varies.resize(program.registers.size());
  }
  const auto run = count <= 4 ? run_lanes<4> : count <= 8 ? run_lanes<8> : run_lanes<most_lanes>;
  if (!run(row, program, operands, count)) return false;
  result.values = &program.lanes[program.value * most_lanes];
  for (std::size_t k = 0; k < operands.size(); ++k) {
    if (operands[k].active) result.partials[k] = &program.lanes[program.partials[k] * most_lanes];
  }
  return true;
}

}  // namespace stan_math_like::detail
