// A step that only marks where a section begins or ends. It reads no cell, so one call serves any number of points.
#pragma once

#include "stan_math_like/record/recording.hpp"

namespace stan_math_like::detail {

struct border_step : replay_step {
  /// How many points the present run stands for.
  std::size_t points = 1;
};

}  // namespace stan_math_like::detail
