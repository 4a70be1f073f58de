// Whether a device's products may use NVIDIA's tensor cores. Only files of this folder include this header.
#pragma once

#include "stan_math_like/opencl/algebra_source.hpp"
#include "stan_math_like/opencl/device.hpp"

namespace stan_math_like::detail {

/// `none` unless the card has fast ones for doubles, and a kernel with their instruction builds and gives the right
/// sums. Each device is probed once.
tensor_cores tensor_cores_of(opened_device& open);

}  // namespace stan_math_like::detail
