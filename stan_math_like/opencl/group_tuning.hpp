// How many work-groups a long sweep gets on a GPU.
//
// The best number depends on how many groups of the kernel fit on a compute unit, which only a measurement tells. It
// is measured once for each device, kernel and length, and kept on disk. It also sets the order of the sums, so a
// schedule carries it.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <string>

#include "stan_math_like/opencl/device_stage.hpp"

namespace stan_math_like::detail {

/// Work-groups for each compute unit, by a digest of the device, the kernel and the length.
using group_counts = std::map<std::string, std::size_t>;

/// Those that the context has used.
group_counts group_counts_in_use();
/// Ends the context's tuning: a stage gets its number from `counts`, or the usual one.
void pin_group_counts(const group_counts& counts);
/// For tests: undoes that, and forgets all but what is on disk.
void resume_group_tuning();

/// A stage that picks its number at its first run in a context. `make` builds it for a given number, and its runs must
/// have no effect but their totals.
std::unique_ptr<device_stage> make_tuned_stage(const std::string& description, std::size_t usual,
                                               std::function<std::unique_ptr<device_stage>(std::size_t)> make);

}  // namespace stan_math_like::detail
