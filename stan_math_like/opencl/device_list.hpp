// The OpenCL devices of this machine, and which of them is used.
#pragma once

#include <string>
#include <vector>

namespace stan_math_like::detail {

struct device_entry {
  int platform;  // Both count from 0, as CmdStan's do.
  int device;
  std::string platform_name;
  std::string name;
  bool gpu;
  bool doubles;  // Without them it runs only `float` work.
  std::size_t memory_bytes;
  std::string why_unusable;  // Empty if it is usable.
  void* id;
};

/// Loads every driver. Throws `device_error` if there is no loader.
const std::vector<device_entry>& list_devices();

/// Overrides STANFUSE_OPENCL_DEVICE, which is "PLATFORM:DEVICE". It has no effect once a device is open.
void prefer_device(int platform, int device);

/// The preferred device; else the first usable one, taking those with double precision before others, and among them
/// GPUs first. Throws `device_error`.
const device_entry& chosen_device();

}  // namespace stan_math_like::detail
