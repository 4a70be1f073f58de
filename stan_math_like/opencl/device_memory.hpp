// Memory on the device. Only files of this folder include this header.
#pragma once

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "stan_math_like/opencl/device.hpp"
#include "stan_math_like/opencl/device_room.hpp"

namespace stan_math_like::detail {

/// Bytes that count as held on a device for as long as this lives.
class room_taken {
 public:
  room_taken() = default;
  /// On the thread's device. Throws `device_full`.
  explicit room_taken(std::size_t bytes);
  ~room_taken();
  room_taken(room_taken&& other) noexcept { *this = std::move(other); }
  room_taken& operator=(room_taken&& other) noexcept {
    std::swap(device_, other.device_);
    std::swap(bytes_, other.bytes_);
    return *this;
  }

 private:
  int device_ = 0;
  std::size_t bytes_ = 0;
};

struct device_memory : device_copy {
  device_memory() = default;
  device_memory(const device_memory&) = delete;
  device_memory& operator=(const device_memory&) = delete;
  ~device_memory() override {
    if (drivers_are_closing()) memory.get() = nullptr;
  }

  /// Throws `device_full` if the device has no room.
  void allocate(std::size_t bytes, cl_mem_flags flags = 0, const void* content = nullptr);

  template <typename T>
  void fill_from(const std::vector<T>& content) {
    allocate(content.size() * sizeof(T), content.empty() ? 0 : CL_MEM_COPY_HOST_PTR,
             content.empty() ? nullptr : content.data());
  }

  room_taken room;
  compute_api::buffer memory;
  const opened_device& owner = opened_device::get();
  /// The same array's copies on other devices, and its parts (array_parts.hpp), which have no `memory`.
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
  /// Takes over a buffer that is in the host's memory.
  pinned_doubles(cl_mem memory, std::size_t size) : queue_(opened_device::get().queue().get()) {
    mapped_.memory = compute_api::buffer(memory, false);
    values_ = static_cast<double*>(mapped_.owner.queue().map(memory, size * sizeof(double)));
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
  cl_mem memory() const { return mapped_.memory.get(); }

 private:
  cl_command_queue queue_;
  device_memory mapped_;
  double* values_ = nullptr;
};

/// The array's memory on the thread's device, made at the first call. A CPU device uses the host's own. An array that
/// is resident on another device is brought home first.
cl_mem memory_of(const buffer& array, bool needs_content);

/// Whether `memory_of` would find it.
bool is_on_device(const buffer& array);

/// Frees the memory that resident arrays have left for later ones.
void release_idle_buffers();

/// The index of the device on which an array is resident.
int home_of(const buffer& resident);

}  // namespace stan_math_like::detail
