// How much memory a device has for this context, and how much of it is taken.
#pragma once

#include <cstddef>

#include "stan_math_like/opencl/device_stage.hpp"

namespace stan_math_like::detail {

/// Memory ran out. The host takes the work, even where the user demanded the device.
class device_full : public device_error {
 public:
  using device_error::device_error;
};

/// In bytes. It depends on the device's model and the settings alone.
struct device_room {
  std::size_t in_all;
  std::size_t largest_buffer;

  /// The most that one launch needs. This much is left free, so that any launch can be streamed.
  std::size_t for_a_launch() const { return in_all / 4; }
  /// The most that stays on the device between runs.
  std::size_t for_keeping() const { return in_all - for_a_launch(); }
};

/// Of the thread's device, which it opens.
device_room room_on_device();

/// What the process holds on the thread's device.
std::size_t device_bytes_held();

/// Whether a plan may leave an array of its own on the device. A sweep over a longer one is divided.
bool is_short_enough_to_reside(const buffer& array);

/// Whether the context's devices were named with `+`, and so share the rows of each long sweep.
bool devices_share_rows();

}  // namespace stan_math_like::detail
