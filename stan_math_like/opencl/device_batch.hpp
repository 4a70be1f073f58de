// Runs a stage at several points in one launch, with one upload and one read-back for them all. How the rows are
// divided depends on the stage and the device alone, so a point has the same bits in any company.
#pragma once

#include <memory>
#include <optional>
#include <span>

#include "stan_math_like/opencl/kernel_source.hpp"
#include "stan_math_like/plan/point_frame.hpp"

namespace stan_math_like::detail {

/// Belongs to the thread that made it.
class device_batch {
 public:
  virtual ~device_batch() = default;
  /// Throws `device_error`.
  virtual void run_all(std::span<const point_frame> points) = 0;
};

/// Whether all that differs between points can travel in the packed arguments. It opens no device.
bool can_share_a_launch(const plan& whole, const stage& sweep);

/// What `make_device_batch` would build for the thread's device.
std::optional<kernel_text> batch_kernel_for(const plan& whole, const stage& sweep);

/// For a stage that `can_share_a_launch`. Null if the thread's device must take the points one by one.
std::unique_ptr<device_batch> make_device_batch(const plan& whole, const stage& sweep);

}  // namespace stan_math_like::detail
