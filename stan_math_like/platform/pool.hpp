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

/// Doubles from the pool, not initialised.
class workspace {
 public:
  explicit workspace(std::size_t size) : size_(size), values_(pool_allocator<double>{}.allocate(size)) {}
  ~workspace() { pool_allocator<double>{}.deallocate(values_, size_); }
  workspace(const workspace&) = delete;
  workspace& operator=(const workspace&) = delete;

  double* data() const { return values_; }

 private:
  std::size_t size_;
  double* values_;
};

}  // namespace stan_math_like::detail
