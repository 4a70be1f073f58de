// A Stan program's real: a `var` that is a constant when it is made from a number.
#pragma once

#include <limits>

#include "stan_math_like/rev/var.hpp"

namespace stan_math_like::detail::lang {

/// What a variable holds before it is assigned.
inline constexpr int unset_int = std::numeric_limits<int>::min();
inline constexpr double unset_real = std::numeric_limits<double>::quiet_NaN();

struct summands;

class real : public var {
 public:
  constexpr real(double value = unset_real) : var(value, 0) {}
  constexpr real(var value) : var(value) {}
  inline real(const summands& sum);
};

}  // namespace stan_math_like::detail::lang
