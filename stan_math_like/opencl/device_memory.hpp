// Memory on the device. Only files of this folder include this header.
#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "stan_math_like/opencl/device.hpp"

namespace stan_math_like::detail {

struct device_memory : device_copy {
  device_memory() = default;
  device_memory(const device_memory&) = delete;
  device_memory& operator=(const device_memory&) = delete;
  ~device_memory() override {
    if (drivers_are_closing()) memory.get() = nullptr;
  }

  void allocate(std::size_t bytes, cl_mem_flags flags = 0, const void* content = nullptr);

  template <typename T>
  void fill_from(const std::vector<T>& content) {
    allocate(content.size() * sizeof(T), content.empty() ? 0 : CL_MEM_COPY_HOST_PTR,
             content.empty() ? nullptr : content.data());
  }

  compute_api::buffer memory;
  const opened_device& owner = opened_device::get();
  /// The same array's copies on other devices.
  std::unique_ptr<device_memory> others;
};

/// Host memory that a device copies from and to without a detour.
class pinned_doubles {
 public:
  explicit pinned_doubles(std::size_t size) : queue_(opened_device::get().queue().get()) {
    const std::size_t bytes = std::max<std::size_t>(size, 1) * sizeof(double);
    mapped_.allocate(bytes, CL_MEM_ALLOC_HOST_PTR);
    values_ = static_cast<double*>(mapped_.owner.queue().map(mapped_.memory.get(), bytes));
  }
  /// An ending thread may have passed its `checked_queue` on, and no result depends on this command.
  ~pinned_doubles() {
    if (drivers_are_closing()) return;
    clEnqueueUnmapMemObject(queue_, mapped_.memory.get(), values_, 0, nullptr, nullptr);
    clFinish(queue_);
  }
  pinned_doubles(const pinned_doubles&) = delete;
  pinned_doubles& operator=(const pinned_doubles&) = delete;

  double* data() const { return values_; }

 private:
  cl_command_queue queue_;
  device_memory mapped_;
  double* values_ = nullptr;
};

/// The array's memory on the thread's device, made at the first call. A CPU device uses the host's own. An array that
/// is resident on another device is brought home first.
cl_mem memory_of(const buffer& array, bool needs_content);

/// The index of the device on which an array is resident.
int home_of(const buffer& resident);

}  // namespace stan_math_like::detail
