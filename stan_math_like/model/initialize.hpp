// Finds a point from which a method can start.
#pragma once

#include <vector>

#include "stan_math_like/model/model.hpp"
#include "stan_math_like/model/rounding.hpp"

namespace stan_math_like::detail {

struct init_settings {
  /// Parameters that `values` leaves out are drawn from (-radius, radius), on the unconstrained scale.
  double radius = 2;
  data_source values;
  /// They may be an earlier run's draw.
  rounded allowed = rounded::nothing;
};

/// An unconstrained point with a finite density and gradient. Tries 100 random ones, and says why each one failed.
/// Throws std::runtime_error if none serves.
std::vector<double> find_initial_point(const model& target, const init_settings& settings, rng& random,
                                       const message_sink& say);

}  // namespace stan_math_like::detail
