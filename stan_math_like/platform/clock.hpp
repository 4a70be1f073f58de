// The clock that the profiler and the scheduler read.
#pragma once

namespace stan_math_like::detail {

/// Seconds since some fixed moment. They never run backwards.
double seconds_now();

/// For tests: all threads read `source` from now on, or the real clock if it is null.
void inject_clock(double (*source)());

}  // namespace stan_math_like::detail
