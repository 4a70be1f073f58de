// Runs a stage on the device's side whatever its size: whole where it fits, and else as row_division.hpp says. The
// devices and the host then sweep their rows at the same time.
#pragma once

#include <memory>

#include "stan_math_like/opencl/device_stage.hpp"

namespace stan_math_like::detail {

/// For the thread's device, and those of its kind. Its runs give false also if the devices have no room for any row.
std::unique_ptr<device_stage> make_divided_stage(const plan& whole, const stage& sweep);

}  // namespace stan_math_like::detail
