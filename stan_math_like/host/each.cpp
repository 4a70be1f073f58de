#include "stan_math_like/host/each.hpp"

#include "stan_math_like/host/host_stage.hpp"

namespace stan_math_like::detail {

each_routine routine_for_each(op code) {
#ifdef __x86_64__
  if (const int lanes = host_lanes(); lanes > 2)
    return lanes == 8 ? routine_for_each<8>(code) : routine_for_each<4>(code);
#endif
  return routine_for_each<2>(code);
}

}  // namespace stan_math_like::detail
