// Whether a plan or a recording also follows a direction through its work, which is how second derivatives are found.
//
// A value's tangent is its derivative along that direction. The gradient of a function's tangent is the Hessian times
// the direction, so the reverse mode that gives gradients gives these products too.
#pragma once

#include <cstdint>

namespace stan_math_like::detail {

enum class tangent_kind : std::uint8_t {
  none,
  exact,
  /// Leaves out the curvature that passes through the total of a long sum. That part is of low rank and has no zeros,
  /// as when a prior holds `sum(x)` near 0.
  local
};

}  // namespace stan_math_like::detail
