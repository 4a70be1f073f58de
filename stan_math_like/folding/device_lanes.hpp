// Lanes on the OpenCL device: a work-item for each, and one launch for a pass of all classes.
#pragma once

#include "stan_math_like/folding/lanes_step.hpp"
#include "stan_math_like/opencl/lane_kernel.hpp"

namespace stan_math_like::detail {

/// How many of the first classes have code short enough to compile, and tables that an int can index; or 0 if too many
/// lanes would be left over.
std::size_t classes_for_a_kernel(const lane_work& work);

// These are for the thread's device, which must be open.
kernel_text kernel_of_lanes(const lane_work& work);

/// A `lane_executor` for several points in one launch. A point has the same bits in any company.
class device_lanes {
 public:
  /// `work` must outlive it.
  explicit device_lanes(const lane_work& work);

  void forward(std::span<lane_point> points);
  void reverse(std::span<lane_point> points);

 private:
  std::span<double> totals_of(std::size_t point);

  const lane_work& work_;
  std::unique_ptr<lane_kernel> kernel_;
  std::vector<std::unique_ptr<lane_executor>> rest_;  // By point.
  std::vector<double*> outputs_;
  std::vector<double> totals_;
};

}  // namespace stan_math_like::detail
