#include "stan_math_like/runtime/opencl_context.hpp"

#include "stan_math_like/opencl/device_list.hpp"
#include "stan_math_like/runtime/checks.hpp"

namespace stan_math_like {

void opencl_settings::work_queue::finish() const { detail::settle_checks(); }

void opencl_settings::select_device(int platform, int device) const { detail::prefer_device(platform, device); }

std::string opencl_settings::device_name() const { return detail::chosen_device().name; }

}  // namespace stan_math_like
