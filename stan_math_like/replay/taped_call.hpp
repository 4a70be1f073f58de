// A call that cannot be recorded, as one step of a recording. Each replay runs it on a tape of its own.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "stan_math_like/platform/pool.hpp"
#include "stan_math_like/rev/stored.hpp"

namespace stan_math_like::detail {

/// Appends the results. False if they do not have the form that they had at first.
using taped_routine = std::function<bool(std::span<const array> arguments, pooled_vector<array>& results)>;

/// No argument or result is a scalar node. `routine` must depend on nothing else that changes, and do nothing else.
std::vector<array> record_taped_call(std::span<const array> arguments, taped_routine routine);

}  // namespace stan_math_like::detail
