// Finds where a chain should start: it climbs from several points, and compares the mass around where each leads.
//
// Height alone would lead into funnels and spikes, so a point is judged by its density times the volume of its local
// normal. A chain keeps its own climb unless that mass is negligible beside another's. Chains therefore still spread
// over modes that matter, and disagree.
#pragma once

#include <optional>
#include <vector>

#include "stan_math_like/samplers/hierarchy.hpp"
#include "stan_math_like/samplers/local_shape.hpp"

namespace stan_math_like::detail {

/// A peak with a valley between it and the start.
struct rival_mode {
  std::vector<double> position;
  /// Of its mass over the start's, roughly.
  double log_ratio;
};

struct chosen_start {
  std::vector<double> position;
  local_shape shape;
  /// Those whose mass is not negligible.
  std::vector<rival_mode> rivals{};
  /// As `log_ratio`, if the chain's own climb was given up at a peak of negligible mass.
  std::optional<double> abandoned_mode{};
};

/// `own` has a finite density. Further points are drawn within `radius`, unless that is 0. One climb
/// takes about `effort` gradients at most.
chosen_start search_start(const model& target, std::span<const nested_coordinate> hierarchy, std::vector<double> own,
                          double radius, std::size_t effort, rng& random);

/// Nothing if the model rejects all that are tried.
std::optional<std::vector<double>> random_start(const model& target, double radius, rng& random);

}  // namespace stan_math_like::detail
