// An OpenCL device, with its context and its programs. Only files of this folder include this header.
#pragma once

#include <boost/compute/buffer.hpp>
#include <boost/compute/context.hpp>
#include <boost/compute/device.hpp>
#include <boost/compute/kernel.hpp>
#include <boost/compute/program.hpp>
#include <map>
#include <mutex>
#include <string>

#include "stan_math_like/opencl/checked_queue.hpp"
#include "stan_math_like/opencl/device_list.hpp"
#include "stan_math_like/opencl/device_stage.hpp"
#include "stan_math_like/opencl/kernel_source.hpp"

namespace stan_math_like::detail {

namespace compute_api = boost::compute;

class opened_device {
 public:
  /// The calling thread's `chosen_device`, which is opened at its first use and never closed. Throws `device_error`.
  static opened_device& get();
  /// Null unless the device of this index is open.
  static opened_device* if_open(int index);

  /// The calling thread's queue.
  checked_queue& queue() const;
  /// Built once for each source.
  const compute_api::program& program_for(const std::string& source);
  /// The most work-items in a group of this kernel, which its registers may hold below `largest_group`.
  std::size_t group_limit(const compute_api::kernel& kernel) const;

  const int index;  // In `list_devices`.
  const compute_api::device device;
  const compute_api::context context;
  const bool is_gpu;
  const bool shares_host_memory;
  const bool is_pocl;
  const bool has_doubles;
  const std::size_t largest_buffer;  // In bytes.
  const std::size_t largest_group;   // In work-items.

 private:
  struct built_program {
    std::mutex lock;
    compute_api::program program;
  };

  opened_device(int chosen, const device_entry& entry);
  compute_api::program build(const std::string& source) const;

  std::mutex lock_;
  std::map<std::string, built_program> programs_;
};

/// The shape of the kernels for the open device.
kernel_shape shape_for(const opened_device& open);

/// The kernel of `finish_source`, with the largest groups that the driver allows it.
compute_api::kernel finish_kernel_for(opened_device& open, std::size_t& group_size);

/// True once the process is ending, or in a forked child, when the drivers' objects must be left alone.
bool drivers_are_closing();

/// Throws `device_error` unless `status` is success.
void check_status(cl_int status, const char* doing);

}  // namespace stan_math_like::detail
