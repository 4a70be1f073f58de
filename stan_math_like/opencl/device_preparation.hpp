// The slow steps before a device can run a stage, in a form that another thread can take while the host carries on.
#pragma once

#include <optional>
#include <span>

#include "stan_math_like/opencl/kernel_source.hpp"

namespace stan_math_like::detail {

/// By its index in `list_devices`.
bool device_is_open(int device);
/// Throws `device_error`.
void open_device(int device);

/// What `make_device_stage` would build for the thread's device. Empty if the stage cannot run there.
std::optional<kernel_text> kernel_for(const plan& whole, const stage& sweep);

/// Turns the kernels into machine code, so that `make_device_stage` and a first run are quick. Throws `device_error`.
void build_kernels(int device, std::span<const kernel_text> kernels);

/// Waits for what this thread has queued on its device. An error is left for the next command to meet.
void wait_for_device();

}  // namespace stan_math_like::detail
