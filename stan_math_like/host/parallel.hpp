// The one way in which the library runs a loop on several threads.
#pragma once

#include <cstddef>

namespace stan_math_like::detail {

void parallel_for(std::size_t count, void (*task)(const void* context, std::size_t index), const void* context);

/// Calls `task(i)` for each i below `count`, on the cores that no chain has claimed, and waits. A task may run on
/// another thread, so it must not touch the tape. The waiting thread runs no one else's task.
template <typename Task>
void parallel_for(std::size_t count, const Task& task) {
  parallel_for(
      count, [](const void* context, std::size_t i) { (*static_cast<const Task*>(context))(i); }, &task);
}

}  // namespace stan_math_like::detail
