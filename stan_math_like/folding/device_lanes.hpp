// Lanes on the OpenCL device: a work-item for each, and one launch for a pass of all classes.
#pragma once

#include "stan_math_like/folding/lanes_step.hpp"
#include "stan_math_like/opencl/kernel_source.hpp"

namespace stan_math_like::detail {

/// How many of the first classes have code short enough to compile, and tables that an int can index; or 0 if too many
/// lanes would be left over.
std::size_t classes_for_a_kernel(const lane_work& work);

// These are for the thread's device, which must be open. `work` must outlive the executor.
kernel_text kernel_of_lanes(const lane_work& work);
std::unique_ptr<lane_executor> make_device_lanes(const lane_work& work);

}  // namespace stan_math_like::detail
