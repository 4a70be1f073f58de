// Finds a point from which a method can start.
#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "stan_math_like/model/model.hpp"
#include "stan_math_like/model/rounding.hpp"

namespace stan_math_like::detail {

/// Takes whole lines for the user, without the last line's end. Chains call it at the same time.
using message_sink = std::function<void(std::string_view)>;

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
