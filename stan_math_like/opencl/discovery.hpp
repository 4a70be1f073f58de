// Whether the machine has OpenCL drivers, found without loading any: POCL alone would bring in 175 MB of compiler.
#pragma once

#include <string>

namespace stan_math_like::detail {

struct driver_survey {
  bool any = false;
  /// Some driver is not known to be for the CPU only.
  bool accelerator = false;
  /// NVIDIA's driver, where it is installed but has no ICD file, as in many containers.
  std::string unlisted_nvidia;
};

const driver_survey& survey_drivers();

}  // namespace stan_math_like::detail
