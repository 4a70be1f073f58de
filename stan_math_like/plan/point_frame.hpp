// One point's run of a stage.
#pragma once

#include "stan_math_like/plan/plan.hpp"

namespace stan_math_like::detail {

struct point_frame {
  frame state;
  /// Gets the stage's totals.
  double* totals;
};

/// Moves them to where the rest of the plan reads them.
inline void take_totals(const plan& whole, const stage& sweep, const point_frame& point) {
  for (const total& part : sweep.totals) {
    if (part.shares_place) continue;
    const instruction& sink = whole.code[part.sink];
    const double* __restrict const from = point.totals + part.offset;
    if (is_reduction(sink.code)) {
      point.state.scalars[part.sink] = *from;
      continue;
    }
    double* __restrict const into = point.state.arrays[whole.targets[part.sink]]->values() + sink.offset;
    for (std::size_t i = 0; i < part.width; ++i) into[i] += from[i];
  }
}

}  // namespace stan_math_like::detail
