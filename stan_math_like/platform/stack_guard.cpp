#include "stan_math_like/platform/stack_guard.hpp"

#include <pthread.h>

#include <algorithm>
#include <limits>
#include <stdexcept>

#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

constexpr std::uintptr_t unmeasured = std::numeric_limits<std::uintptr_t>::max();
/// For the library's calls below the last guard.
constexpr std::size_t stack_reserve = std::size_t{256} << 10;
/// A stack without a limit would take all memory first.
constexpr std::size_t deepest_stack = std::size_t{1} << 30;

/// Zero if the system does not say.
std::uintptr_t lowest_safe_address() {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return 0;
  void* lowest = nullptr;
  std::size_t size = 0;
  pthread_attr_getstack(&attributes, &lowest, &size);
  pthread_attr_destroy(&attributes);
  return stack_guard::floor_of(lowest, size);
}

}  // namespace

std::uintptr_t stack_guard::floor_of(const void* lowest, std::size_t size) {
  const std::size_t usable = std::min(size - std::min(stack_reserve, size / 4), deepest_stack);
  return reinterpret_cast<std::uintptr_t>(lowest) + size - usable;
}

void stack_guard::look_closer(const char* function) {
  if (this_thread.stack_floor == unmeasured) this_thread.stack_floor = lowest_safe_address();
  if (reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) >= this_thread.stack_floor) return;
  throw std::runtime_error(
      concat("function '", function, "' recursed until the stack was full; does the recursion end?"));
}

}  // namespace stan_math_like::detail
