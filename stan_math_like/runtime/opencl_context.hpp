// Which OpenCL device the process uses, in the contexts that name none.
#pragma once

#include <string>

namespace stan_math_like {

struct opencl_settings {
  /// Not OpenCL's own: the library has a queue for each thread, and has waited for it whenever a value is read.
  struct work_queue {
    /// Runs the pending checks. Arrays that nothing has read stay lazy.
    void finish() const;
  };

  work_queue queue() const { return {}; }
  /// Both count from 0. Call it before anything has run on a device.
  void select_device(int platform, int device) const;
  /// That of the current context. Throws std::runtime_error if no device is usable.
  std::string device_name() const;
};

inline constexpr opencl_settings opencl_context;

}  // namespace stan_math_like
