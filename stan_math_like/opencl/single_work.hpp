// Which stages a device without double precision may run when nobody has asked for single precision.
//
// A plan is written for doubles, and marks each `float` result by rounding it. Single precision can stand in wherever
// an operation is exact, or its result is about to be rounded. A formula of several steps, such as a density, counts on
// the range and the digits of a double in between, and so stays on the host.
#pragma once

#include "stan_math_like/plan/plan.hpp"

namespace stan_math_like::detail {

/// Whether single precision gives the stage's results, provided that a float holds each value that it reads.
bool is_single_work(const plan& whole, const stage& sweep);

}  // namespace stan_math_like::detail
