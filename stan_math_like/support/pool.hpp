// Recycles memory by size class, per thread, so that the steady state of a sampler asks the system for none.
//
// A block may be returned on any thread. Blocks are aligned for every vector unit.
#pragma once

#include <cstddef>
#include <vector>

namespace stan_math_like::detail {

void* pool_allocate(std::size_t bytes);
/// `bytes` is what the block was asked for with.
void pool_free(void* block, std::size_t bytes) noexcept;

/// How many blocks this thread has had to get from the system.
std::size_t pool_misses();

template <typename T>
struct pool_allocator {
  using value_type = T;

  pool_allocator() = default;
  template <typename U>
  pool_allocator(const pool_allocator<U>& /*other*/) {}

  T* allocate(std::size_t count) { return static_cast<T*>(pool_allocate(count * item_bytes)); }
  void deallocate(T* block, std::size_t count) noexcept { pool_free(block, count * item_bytes); }
  friend bool operator==(pool_allocator, pool_allocator) { return true; }

 private:
  static constexpr std::size_t item_bytes = sizeof(T[1]);
};

template <typename T>
using pooled_vector = std::vector<T, pool_allocator<T>>;

}  // namespace stan_math_like::detail
