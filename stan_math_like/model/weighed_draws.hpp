// Draws from an approximation, each with the model's density, taken in batches.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "stan_math_like/model/objective.hpp"

namespace stan_math_like::detail {

/// `draw(point)` fills a point, and returns the approximation's log density there. `take(points, approximate)` gets
/// them a batch at a time, and says whether to go on. Without `density`, theirs is NaN.
void for_weighed_draws(objective* density, std::size_t count, const auto& draw, const auto& take) {
  std::vector<density_point> points;
  std::vector<double> approximate;
  for (; count > 0; count -= points.size()) {
    points.resize(std::min<std::size_t>(count, density != nullptr ? density->batch_size() : 1));
    approximate.clear();
    for (density_point& next : points) {
      approximate.push_back(draw(next.position));
      next.log_density = std::nan("");
    }
    if (density != nullptr) density->fill(points, false);
    if (!take(std::span(points), std::span(approximate))) return;
  }
}

}  // namespace stan_math_like::detail
