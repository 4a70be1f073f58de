// Made-up data that meets a declaration, for showing a program's kernels when there is no data file.
#pragma once

#include "stan_math_like/transforms/constraints.hpp"

namespace stan_math_like::detail::lang {

/// Frozen. Reals differ from one another and from those of other names, so that no rows merge. Ints go round their
/// bounds, and are 1 where they have none, which suits both an index and a count.
tensor stand_in(const char* name, const shape& type, constraint rule, const arg& first = none,
                const arg& second = none);

/// The value within the bounds that is nearest to `wanted`.
int stand_in_int(int wanted, const arg& lower = none, const arg& upper = none);

}  // namespace stan_math_like::detail::lang
