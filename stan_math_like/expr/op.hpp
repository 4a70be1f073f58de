// The operations that both executors implement. Everything else is spelled over these.
//
// Every value is a double. Integers are whole doubles, and a truth value is 0 or 1.
#pragma once

#include <cstdint>

namespace stan_math_like::detail {

enum class op : std::uint8_t {
  // Element-wise.
  add,
  subtract,
  multiply,
  divide,
  negate,
  multiply_add,
  fabs,
  floor,
  sqrt,
  exp,
  log,
  log1p,
  minimum,  // a < b ? a : b
  maximum,  // a > b ? a : b
  less,
  less_equal,
  equal,
  not_equal,
  both,
  either,
  select,
  random,   // Uniform on (0, 1), a function of (seed, stream, counter).
  library,  // A function that the C library and OpenCL both have.

  // Element-wise, but gone before a program is made.
  add_term,  // An addition whose two sides may be summed separately.
  stated,    // Its first operand, with derivatives from the table by the other operands.
  detach,    // Its operand, with no derivative.

  // Loops.
  placeholder,  // A value that the body of a loop receives.
  loop,
  loop_result,

  // Control, in the host's flat code only.
  copy,
  leave_unless,
  jump,
  require,  // Ends the run as a failure unless a <= b.
  each,     // One of exp, log and log1p on a run of registers, in place.

  // Sources.
  constant,
  argument,  // A scalar that is bound when the plan runs.
  iota,
  load,
  gather,
  dot,  // A row of a matrix times a vector.

  // Sinks: each needs a whole sweep.
  sum,
  largest,
  product,
  store,
  scatter,
  dot_transposed,  // A matrix's transpose times the swept values.

  // Arrays.
  input,
  assemble,      // Zeros, plus what its operands write.
  dense,         // What a routine makes of other arrays.
  stated_array,  // Its first operand, with derivatives from a rule. Gone before a program is made.
};

constexpr bool is_elementwise(op code) { return code <= op::loop_result; }
constexpr bool is_reduction(op code) { return code >= op::sum && code <= op::product; }
constexpr bool is_write(op code) { return code >= op::store && code <= op::dot_transposed; }
constexpr bool is_sink(op code) { return is_reduction(code) || is_write(code); }
constexpr bool is_array(op code) { return code >= op::input; }

/// A routine of one or two arguments, with the same name in the C library and in OpenCL C.
struct library_function {
  const char* name;
  double (*unary)(double);
  double (*binary)(double, double);
};

}  // namespace stan_math_like::detail
