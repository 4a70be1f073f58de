// The normal that fits a density around one point, from differences of gradients in random directions.
#pragma once

#include <cstddef>
#include <vector>

#include "stan_math_like/model/objective.hpp"
#include "stan_math_like/samplers/metric.hpp"

namespace stan_math_like::detail {

/// Up to this dimension, a correction can span all directions.
inline constexpr std::size_t largest_whole_shape = 90;

/// Its covariance is an inverse metric. Where the density curves upwards, the curvature's size counts.
struct local_shape {
  std::vector<double> diagonal;
  metric_correction correction{};
  /// Whether it has the correlations.
  bool is_whole = false;

  /// Half the logarithm of the diagonal's determinant; minus infinity if a scale is too small to measure.
  double log_volume() const;
  /// What the correlations add to that.
  double log_stretch() const;
};

/// The scales alone, from 12 gradients. The directions are always the same, so two points' errors mostly cancel.
local_shape scales_around(objective& density, const density_point& centre);

/// Adds the correlations if the dimension allows, from two gradients for each coordinate.
void complete_shape(objective& density, const density_point& centre, local_shape& shape);

}  // namespace stan_math_like::detail
