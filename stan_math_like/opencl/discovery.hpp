// Whether the machine has OpenCL drivers, found without loading any: POCL alone would bring in 175 MB of compiler.
#pragma once

#include <string>

namespace stan_math_like::detail {

struct driver_survey {
  bool any = false;
  /// Some driver is not known to be for the CPU only.
  bool accelerator = false;
  /// NVIDIA's driver, if it is installed. In many containers the loader does not know of it.
  std::string nvidia;
};

driver_survey make_survey();
/// The same, made once.
const driver_survey& survey_drivers();

}  // namespace stan_math_like::detail
