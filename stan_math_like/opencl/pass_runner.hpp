// Runs lists of passes on the thread's device. Everything here throws `device_error`, and leaves the queue empty if so.
#pragma once

#include <span>
#include <vector>

#include "stan_math_like/opencl/pass_list.hpp"
#include "stan_math_like/support/function_ref.hpp"

namespace stan_math_like::detail {

using pass_maker = function_ref<void(pass_list&)>;

/// Builds the kernels. `make` is called again, for smaller groups, while the driver allows a kernel fewer work-items.
written_passes build_passes(pass_maker make);
/// What that would build first, for `build_kernels`.
std::vector<kernel_text> sources_of_passes(pass_maker make);

// These do not wait, so the host's memory must stay as it is until the next `wait_for`. They take whole arrays.
void start_passes(written_passes& passes, double given = 0);
void start_upload(const double* from, const device_span& to);
void start_download(const device_span& from, double* to);

/// Waits for all that was started, and returns the first elements of a short array. They last until the next call.
std::span<const double> wait_for(const device_span& results);

}  // namespace stan_math_like::detail
