// Runs long, independent jobs on plain threads. A task scheduler could start one job inside another's wait, and the two
// would then share a tape.
#pragma once

#include <atomic>
#include <cstddef>
#include <functional>

namespace stan_math_like::detail {

/// Calls `job` with each index below `count`, on at most `threads` new threads, and waits; a lone job runs in place.
/// After an exception no more jobs start, the flag that running ones were given is set, and the first is rethrown.
void run_jobs(std::size_t count, int threads, const std::function<void(std::size_t, const std::atomic<bool>&)>& job);

/// How many chains or paths to run together.
int jobs_at_once();

}  // namespace stan_math_like::detail
