#include "stan_math_like/expr/buffer.hpp"

#include <utility>

#include "stan_math_like/platform/pool.hpp"

namespace stan_math_like::detail {

void buffer::allocate(std::size_t count, element_type new_type) {
  release();
  memory = pool_allocate((count + padding) * bytes_of(new_type));
  size = static_cast<std::uint32_t>(count);
  type = new_type;
}

void buffer::release() noexcept {
  if (memory == nullptr) return;
  drop_device_copy();
  pool_free(std::exchange(memory, nullptr), padded_bytes());
}

void buffer::swap(buffer& other) noexcept {
  std::swap(memory, other.memory);
  std::swap(size, other.size);
  std::swap(type, other.type);
  std::swap(is_resident, other.is_resident);
  device_copy* const mine = on_device.load(std::memory_order_relaxed);
  on_device.store(other.on_device.load(std::memory_order_relaxed), std::memory_order_relaxed);
  other.on_device.store(mine, std::memory_order_relaxed);
}

}  // namespace stan_math_like::detail
