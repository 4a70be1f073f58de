// Follows dependences through a folded loop with outputs. All that a lane writes is taken to depend on all it reads.
#pragma once

#include "stan_math_like/folding/lanes_step.hpp"

namespace stan_math_like::detail {

void add_lane_dependences(const lane_work& work, dependence_graph& sets, bool is_reverse);

}  // namespace stan_math_like::detail
