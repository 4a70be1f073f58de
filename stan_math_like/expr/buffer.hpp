// Host memory for an array's values, and the copy of them that a device may hold.
//
// The host's values are the master, and whoever writes them drops the device's copy; unless the array is resident
// (opencl/resident.hpp), which only the intermediate results of plans and of dense routines are.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace stan_math_like::detail {

/// Only copies that the planner derives from data are narrower than double.
enum class element_type : std::uint8_t { f64, f32, i32, i16, i8 };

constexpr std::size_t bytes_of(element_type type) {
  constexpr std::size_t bytes[] = {8, 4, 4, 2, 1};
  return bytes[static_cast<int>(type)];
}

/// Calls `visit` with `memory` as a pointer to its elements' type.
inline void with_elements(element_type type, void* memory, auto visit) {
  switch (type) {
    case element_type::f64: return visit(static_cast<double*>(memory));
    case element_type::f32: return visit(static_cast<float*>(memory));
    case element_type::i32: return visit(static_cast<std::int32_t*>(memory));
    case element_type::i16: return visit(static_cast<std::int16_t*>(memory));
    case element_type::i8: return visit(static_cast<std::int8_t*>(memory));
  }
}

/// What a device's executor keeps for a buffer.
struct device_copy {
  virtual ~device_copy() = default;
};

struct buffer {
  /// This many elements may be read past the end, so that vector loads need no special last step.
  static constexpr std::size_t padding = 32;

  buffer() = default;
  buffer(const buffer&) = delete;
  buffer& operator=(const buffer&) = delete;
  ~buffer() {
    if (memory != nullptr) release();
  }

  /// Replaces the memory with `count` elements, not initialised.
  void allocate(std::size_t count, element_type new_type = element_type::f64);
  void release() noexcept;
  void drop_device_copy() const noexcept {
    if (on_device.load(std::memory_order_relaxed) == nullptr) return;
    delete on_device.exchange(nullptr);
    is_resident = false;
  }
  void swap(buffer& other) noexcept;

  double* values() const { return static_cast<double*>(memory); }
  std::size_t padded_bytes() const { return (size + padding) * bytes_of(type); }

  void* memory = nullptr;
  mutable std::atomic<device_copy*> on_device{nullptr};
  std::uint32_t size = 0;
  element_type type = element_type::f64;
  mutable bool is_resident = false;  // The device's copy holds the values, and `memory` does not.
};

}  // namespace stan_math_like::detail
