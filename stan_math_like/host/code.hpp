// Flat code for the host's two interpreters: one over scalars, and one over tiles of elements.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "stan_math_like/expr/ir.hpp"

namespace stan_math_like::detail {

/// Fields are as in `instruction`. A control step's `offset` is the step to go to. `each` applies the operation
/// `offset` to `width` registers from `result` on.
struct flat_step {
  op code = op::copy;
  bool blocked = false;
  std::uint32_t result = 0;
  std::uint32_t operands[3] = {};
  std::int32_t array = 0;         // The node of the array read or written.
  std::int32_t coefficients = 0;  // That of a dot's vector.
  std::int32_t offset = 0;
  std::int32_t step = 0;
  std::int32_t width = 0;
  std::int32_t source = 0;  // The node that it came from.
  const library_function* function = nullptr;
};

/// Registers below the graph's size are its nodes; loops use further ones.
class flattener {
 public:
  /// `targets` gives the array of each write; `kept` are values that are read from outside the code.
  flattener(const graph& code, const std::vector<int>& targets, const std::vector<int>& kept);

  /// Code for `nodes`, in that order. Their other operands must be in their registers already.
  std::vector<flat_step> flatten(const std::vector<int>& nodes);

  /// The registers' first values, with all constants in place.
  const std::vector<double>& registers() const { return registers_; }
  /// Whether no step writes the register.
  bool is_constant(std::uint32_t reg) const { return constant_[reg]; }
  std::uint32_t one() const { return one_; }

 private:
  struct scope;

  std::uint32_t new_register(double value = 0, bool constant = false);
  void emit(scope& in, const std::vector<int>& nodes);
  void emit_loop(scope& in, int node);

  const graph& code_;
  const std::vector<int>& targets_;
  std::vector<int> uses_;
  std::vector<double> registers_;
  std::vector<bool> constant_;
  std::uint32_t one_;
  std::vector<flat_step> steps_;
};

/// How many of a step's `operands` it reads.
int operand_count(const flat_step& step);
inline bool has_result(op code) { return !is_sink(code) && (code < op::leave_unless || code > op::each); }

/// Runs code on scalars. `arrays` is indexed by node. False if a `require` fails.
bool run_scalar_code(const std::vector<flat_step>& steps, double* registers, const buffer* const* arrays);

}  // namespace stan_math_like::detail
