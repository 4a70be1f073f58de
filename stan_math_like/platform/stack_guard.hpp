// Turns a recursion that would overflow the thread's stack into an error.
#pragma once

#include <cstdint>

#include "stan_math_like/platform/thread_state.hpp"

namespace stan_math_like::detail {

/// The first local of a function that may recurse. Throws std::runtime_error if little of the stack is left.
class stack_guard {
 public:
  explicit stack_guard(const char* function) {
    if (reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) < this_thread.stack_floor) [[unlikely]] {
      look_closer(function);
    }
  }
  /// Keeps a last call from becoming a jump, and so an endless recursion from becoming an endless loop.
  ~stack_guard() { asm volatile(""); }

  /// The `stack_floor` of a stack.
  static std::uintptr_t floor_of(const void* lowest, std::size_t size);

 private:
  static void look_closer(const char* function);
};

}  // namespace stan_math_like::detail
