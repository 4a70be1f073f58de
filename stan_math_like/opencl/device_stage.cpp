#include "stan_math_like/opencl/device_stage.hpp"

namespace stan_math_like::detail {

std::unique_ptr<device_stage> make_device_stage(const plan& /*whole*/, const stage& /*sweep*/) {
  throw device_error("this build has no OpenCL executor");
}

device_usage& device_usage_so_far() {
  constinit thread_local device_usage usage;
  return usage;
}

}  // namespace stan_math_like::detail

void stan_math_like::detail::require_device() { throw device_error("this build has no OpenCL executor"); }
