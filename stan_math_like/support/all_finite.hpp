// Whether numbers hold neither NaN nor an infinity.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>

namespace stan_math_like::detail {

inline bool all_finite(std::span<const double> x) {
  return std::ranges::all_of(x, [](double value) { return std::isfinite(value); });
}

}  // namespace stan_math_like::detail
