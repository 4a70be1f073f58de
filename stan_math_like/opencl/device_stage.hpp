// Runs a stage on the OpenCL device. This is all that the layers above see of it, so they include no OpenCL header.
#pragma once

#include <cstddef>
#include <memory>
#include <stdexcept>
#include <string>

#include "stan_math_like/plan/plan.hpp"

namespace stan_math_like::detail {

/// No platform, a failed build, no memory: anything that the host could still run.
class device_error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Belongs to the thread that made it.
class device_stage {
 public:
  virtual ~device_stage() = default;
  /// Writes the stage's stores, and its totals to `totals`, and returns when both are on the host, resident arrays
  /// apart. False, with nothing written, if this run's values need a precision that the device lacks.
  virtual bool run(const frame& state, double* totals) = 0;
};

/// Opens the device, if that has not been done.
void require_device();

/// Opens the device, if that has not been done.
bool device_has_doubles();
inline bool device_has_precision_of(const stage& sweep) {
  return device_has_doubles() || sweep.precision != row_precision::doubles;
}

/// Opens the device and builds the kernel, if that has not been done. Null if the stage needs a precision that the
/// device lacks, or has no kernel.
std::unique_ptr<device_stage> make_device_stage(const plan& whole, const stage& sweep);

/// What this thread has asked of the device so far.
struct device_usage {
  std::size_t launches = 0;
  std::size_t uploads = 0;       // Of a stage's packed arguments.
  std::size_t data_uploads = 0;  // Of whole arrays.
  std::size_t read_backs = 0;
  std::size_t bytes_moved = 0;
  std::size_t elements_stored = 0;  // By kernels, not counting partial sums.
  std::size_t allocations = 0;
  std::size_t builds = 0;
  double start_up_seconds = 0;  // Opening the device, building kernels and uploading data.
  double compile_seconds = 0;   // The part of that in the kernel compiler.
  double transfer_seconds = 0;  // Moving whole arrays, start-up apart.
};
device_usage& device_usage_so_far();

}  // namespace stan_math_like::detail
