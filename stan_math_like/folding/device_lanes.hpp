// Lanes on the OpenCL device: a work-item for each, and one launch for a pass of all classes.
#pragma once

#include "stan_math_like/folding/lanes_step.hpp"
#include "stan_math_like/opencl/kernel_source.hpp"

namespace stan_math_like::detail {

/// Whether the code is short enough to compile, and the tables to be indexed by an int.
bool fits_a_kernel(const lane_work& work);

// These are for the thread's device, which must be open. `work` must outlive the executor.
kernel_text kernel_of_lanes(const lane_work& work);
std::unique_ptr<lane_executor> make_device_lanes(const lane_work& work);

}  // namespace stan_math_like::detail
