#include "stan_math_like/platform/pool.hpp"

#include <sys/mman.h>

#include <bit>
#include <cstdlib>
#include <new>

#include "stan_math_like/platform/thread_state.hpp"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

namespace stan_math_like::detail {

struct idle_block {
  idle_block* next;
};

struct pool_owner {
  pool_owner() { this_thread.pool.open = true; }
  ~pool_owner() {
    this_thread.pool.open = false;
    for (idle_block*& head : this_thread.pool.heads) {
      while (idle_block* block = head) {
        head = block->next;
        std::free(block);
      }
    }
  }
};

namespace {

constexpr std::size_t block_alignment = 128;  // What POCL asks of memory that it shares with the host.
constexpr std::size_t most_idle_bytes = std::size_t{512} << 20;
/// A large block is kept only once its class has been asked for this often. One that served a data file is not.
constexpr std::size_t large_block = std::size_t{1} << 20;
constexpr std::size_t huge_page = std::size_t{2} << 20;
constexpr unsigned requests_to_keep_large = 4;

/// Lets AddressSanitizer see a use of an idle block, or of the slack after one in use.
void expose_only([[maybe_unused]] void* block, [[maybe_unused]] std::size_t used, [[maybe_unused]] std::size_t bytes) {
#ifdef __SANITIZE_ADDRESS__
  ASAN_POISON_MEMORY_REGION(block, bytes);
  ASAN_UNPOISON_MEMORY_REGION(block, used);
#endif
}

struct size_class {
  std::size_t index;
  std::size_t bytes;
};

/// Multiples of the alignment up to 1 KB, then eight classes to each doubling.
size_class class_of(std::size_t bytes) {
  const std::size_t last = bytes == 0 ? 0 : bytes - 1;
  const int shift = last < 1024 ? 7 : static_cast<int>(std::bit_width(last)) - 4;
  const std::size_t steps = last >> shift;
  return {static_cast<std::size_t>(shift - 7) * 8 + steps, (steps + 1) << shift};
}

[[gnu::noinline]] void* allocate_from_system(size_class size) {
  free_lists& lists = this_thread.pool;
  lists.owner.get();
  ++lists.misses;
  if (lists.requests[size.index] < requests_to_keep_large) ++lists.requests[size.index];
  const bool huge = size.bytes >= 2 * huge_page;
  void* block = nullptr;
  if (::posix_memalign(&block, huge ? huge_page : block_alignment, size.bytes) != 0) throw std::bad_alloc();
  // A sweep through small pages stops at each one for a walk of the page tables, and so does the prefetcher.
  if (huge) ::madvise(block, size.bytes / huge_page * huge_page, MADV_HUGEPAGE);
  return block;
}

}  // namespace

void* pool_allocate(std::size_t bytes) {
  free_lists& lists = this_thread.pool;
  const size_class size = class_of(bytes);
  idle_block* block = lists.heads[size.index];
  if (block == nullptr) return allocate_from_system(size);
  lists.heads[size.index] = block->next;
  lists.idle_bytes -= size.bytes;
  expose_only(block, bytes, size.bytes);
  return block;
}

void pool_free(void* block, std::size_t bytes) noexcept {
  if (block == nullptr) return;
  free_lists& lists = this_thread.pool;
  const size_class size = class_of(bytes);
  const bool wanted = size.bytes < large_block || lists.requests[size.index] >= requests_to_keep_large;
  if (!lists.open || !wanted || lists.idle_bytes + size.bytes > most_idle_bytes) {
    std::free(block);
    return;
  }
  expose_only(block, sizeof(idle_block), size.bytes);
  lists.heads[size.index] = new (block) idle_block{lists.heads[size.index]};
  lists.idle_bytes += size.bytes;
}

std::size_t pool_misses() { return this_thread.pool.misses; }

}  // namespace stan_math_like::detail
