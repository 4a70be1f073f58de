// The OpenCL devices of this machine, and which of them each thread uses.
#pragma once

#include <string>
#include <utility>
#include <vector>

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

/// Overrides STANFUSE_OPENCL_DEVICE, which is "PLATFORM:DEVICE" or several such between commas. It has no effect once
/// a device is open.
void prefer_device(int platform, int device);

/// Devices with the same label, as indices into `list_devices`.
using device_kind = std::vector<int>;

/// The devices that may be used, GPUs first: the preferred ones; else the usable ones with double precision; else the
/// other usable ones. Throws `device_error` if there is none.
const std::vector<device_kind>& device_kinds();

/// The device of a kind that this thread uses. The threads and processes of one user are dealt out evenly.
int own_device(std::size_t kind);

/// Stands for `own_device(0)`, and loads no driver until it is used.
inline constexpr int default_device = -1;

/// Where this thread's device work goes: an index into `list_devices`, or `default_device`.
inline int& current_device() {
  constinit thread_local int device = default_device;
  return device;
}

/// The index and the entry of the thread's current device. They throw `device_error`.
int chosen_index();
const device_entry& chosen_device();

class device_scope {
 public:
  explicit device_scope(int device) : outer_(std::exchange(current_device(), device)) {}
  ~device_scope() { current_device() = outer_; }
  device_scope(const device_scope&) = delete;
  device_scope& operator=(const device_scope&) = delete;

 private:
  int outer_;
};

}  // namespace stan_math_like::detail
