// Work on whole arrays that no sweep can do, such as a factorisation, as the two graphs see it.
//
// Such an operation runs at its call, so its errors are thrown there and it never runs twice. Only its adjoint is left
// to a plan, where it is a step between the sweeps, and its operands need not leave the device.
#pragma once

#include <cstdint>
#include <span>

#include "stan_math_like/expr/buffer.hpp"

namespace stan_math_like::detail {

class graph;

/// The shape of a result, and the length of the sums in a product.
struct dense_sides {
  std::int32_t rows = 0;
  std::int32_t cols = 0;
  std::int32_t inner = 0;
};

/// Both versions overwrite all of `result`.
struct dense_routine {
  using version = void (*)(dense_sides sides, std::span<const buffer* const> operands, const buffer& result);
  const char* name;
  version on_host;
  version on_device;
};

/// The nodes of a plan's graph that an adjoint may use. All are arrays.
struct dense_call {
  dense_sides sides;
  int result;
  std::span<const int> values;  // Of the operands.
  int adjoint;                  // Of the result.
};

struct dense_rule {
  const char* name;
  /// Adds the steps that give one operand's adjoint, and returns the last.
  int (*adjoint)(graph& code, const dense_call& call, std::size_t operand);
};

}  // namespace stan_math_like::detail
