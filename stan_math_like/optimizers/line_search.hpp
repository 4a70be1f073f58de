// A search along a line for a point that meets the strong Wolfe conditions (Nocedal and Wright, section 3.5).
#pragma once

#include <optional>
#include <span>

#include "stan_math_like/model/objective.hpp"

namespace stan_math_like::detail {

struct line_step {
  density_point reached;
  double length = 0;
  /// False if the point is only the best that was found, as at the edge of the model's support.
  bool levels_off = false;
};

/// Starts with `first_length` times `direction`. Empty if no point raises the density enough.
std::optional<line_step> search_line(objective& density, const density_point& from, std::span<const double> direction,
                                     double first_length);

}  // namespace stan_math_like::detail
