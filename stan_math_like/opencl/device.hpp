// The process's one OpenCL device, with its context and its programs. Only files of this folder include this header.
#pragma once

#include <boost/compute/buffer.hpp>
#include <boost/compute/command_queue.hpp>
#include <boost/compute/context.hpp>
#include <boost/compute/device.hpp>
#include <boost/compute/kernel.hpp>
#include <boost/compute/program.hpp>
#include <map>
#include <mutex>
#include <string>

#include "stan_math_like/opencl/device_stage.hpp"
#include "stan_math_like/opencl/kernel_source.hpp"

namespace stan_math_like::detail {

namespace compute_api = boost::compute;

class opened_device {
 public:
  /// Opens the device on the first call. It is never closed. Throws `device_error`.
  static opened_device& get();

  /// The calling thread's queue.
  cl_command_queue queue() const;
  /// Built once for each source.
  const compute_api::program& program_for(const std::string& source);

  const compute_api::device device;
  const compute_api::context context;
  const bool shares_host_memory;
  const bool is_pocl;
  const bool has_doubles;

 private:
  explicit opened_device(const compute_api::device& chosen);
  compute_api::program build(const std::string& source) const;

  std::mutex lock_;
  std::map<std::string, compute_api::program> programs_;
};

/// The shape of the kernels for the open device.
kernel_shape shape_for(const opened_device& open);

/// True once the process is ending, when a driver may be gone and its objects must be left alone.
bool drivers_are_closing();

/// Throws `device_error` unless `status` is success.
void check_status(cl_int status, const char* doing);

}  // namespace stan_math_like::detail
