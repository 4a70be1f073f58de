// The OpenCL devices of this machine, and which of them each thread uses.
#pragma once

#include <string>
#include <vector>

#include "stan_math_like/platform/thread_state.hpp"

namespace stan_math_like::detail {

struct device_entry {
  int platform;  // Both count from 0, as CmdStan's do.
  int device;
  std::string platform_name;
  std::string name;
  bool gpu;
  bool is_the_cpu;
  bool doubles;  // Without them it runs only `float` work.
  std::size_t memory_bytes;
  std::string why_unusable;  // Empty if it is usable.
  void* id;

  std::string address() const { return std::to_string(platform) + ':' + std::to_string(device); }
  /// Devices with one label compute the same bits.
  std::string label() const { return platform_name + ": " + name; }
};

/// Loads every driver. Throws `device_error` if there is no loader.
const std::vector<device_entry>& list_devices();

/// Whether `list_devices` would return at once.
bool devices_are_listed();
/// The part of `list_devices` that changes the environment, for a thread that is about to leave the rest to another.
void configure_drivers();

/// Overrides STANFUSE_OPENCL_DEVICE, for the contexts that name no device and have not yet looked for one.
void prefer_device(int platform, int device);

/// Devices with the same label, as indices into `list_devices`.
using device_kind = std::vector<int>;

/// The devices that the context may use, GPUs first: the preferred ones; else the usable ones with double precision;
/// else the other usable ones. Throws `device_error` if there is none.
const std::vector<device_kind>& device_kinds();

/// The device of a kind that this thread uses. The threads and processes of one user are dealt out evenly.
int own_device(std::size_t kind);

/// The index and the entry of the thread's current device. They throw `device_error`.
int chosen_index();
const device_entry& chosen_device();

}  // namespace stan_math_like::detail
