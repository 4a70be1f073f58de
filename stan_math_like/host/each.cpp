#include "stan_math_like/host/each.hpp"

#include "stan_math_like/host/host_stage.hpp"

namespace stan_math_like::detail {

each_routine routine_for_each(op code) {
  const int lanes = host_lanes();
  return lanes == 8 ? routine_for_each<8>(code) : lanes == 4 ? routine_for_each<4>(code) : routine_for_each<2>(code);
}

}  // namespace stan_math_like::detail
