#include "stan_math_like/opencl/tensor_cores.hpp"

#include <CL/cl_ext.h>

#include "stan_math_like/opencl/device_memory.hpp"
#include "stan_math_like/opencl/kernel_cache.hpp"

namespace stan_math_like::detail {
namespace {

constexpr std::size_t warp = 32;

/// The cards for data centres have the compute capabilities 8.0, 9.0 and 10.0. The others gain nothing.
tensor_cores promised_by(const compute_api::device& device) {
  if (!device.supports_extension("cl_nv_device_attribute_query")) return tensor_cores::none;
  const auto major = device.get_info<cl_uint>(CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV);
  if (major < 8 || major > 10 || device.get_info<cl_uint>(CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV) != 0)
    return tensor_cores::none;
  return major == 8 ? tensor_cores::by_8_rows : tensor_cores::by_16_rows;
}

bool passes_probe(opened_device& open, tensor_cores cores) {
  compute_api::kernel kernel;
  try {
    kernel = compute_api::kernel(open.program_for(tensor_probe_source(cores)), "probe");
  } catch (const device_error&) {
    return false;  // The driver's compiler does not know the instruction.
  }
  const pinned_doubles agreed(warp);
  device_memory results;
  results.fill_from(std::vector<double>(warp));
  kernel.set_arg(0, results.memory.get());
  const first_launch_guard guard;
  open.queue().launch(kernel.get(), warp, warp);
  open.queue().read(results.memory.get(), agreed.data(), warp * sizeof(double));
  open.queue().finish();
  return std::all_of(agreed.data(), agreed.data() + warp, [](double one) { return one == 1; });
}

}  // namespace

tensor_cores tensor_cores_of(opened_device& open) {
  static std::mutex lock;
  static auto* const found = new std::map<int, tensor_cores>;
  const std::lock_guard hold(lock);
  if (const auto known = found->find(open.index); known != found->end()) return known->second;
  const tensor_cores cores = promised_by(open.device);
  return (*found)[open.index] = cores != tensor_cores::none && passes_probe(open, cores) ? cores : tensor_cores::none;
}

}  // namespace stan_math_like::detail
