// The end of a sum whose rows the ranks have divided.
#pragma once

#include "stan_math_like/rev/var.hpp"
#include "stan_math_like/runtime/plan_cache.hpp"
#include "stan_math_like/runtime/row_share.hpp"

namespace stan_math_like::detail {

struct sum_over_ranks {
  var value;
  bool some_check_may_have_failed;
};

/// Combines the value, the checks and all partial derivatives of each rank's run in one reduction, and puts the result
/// on the tape.
sum_over_ranks combine_shares(const row_share& rows, const finished_run& own);

}  // namespace stan_math_like::detail
