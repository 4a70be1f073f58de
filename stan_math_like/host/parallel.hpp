// The one way in which the library runs a loop on several threads.
#pragma once

#include <atomic>
#include <cstddef>
#include <optional>
#include <span>

namespace stan_math_like::detail {

/// Hands a thread the indices of a loop. It starts on a stretch of its own, the same one in each run, so that it finds
/// its data in its own cache; then it helps with the others'.
class index_source {
 public:
  struct alignas(64) stretch {
    std::atomic<std::size_t> next;
    std::size_t end;
  };

  index_source(std::span<stretch> all, std::size_t home) : all_(all), home_(home) {}

  /// Nothing once all indices are taken.
  std::optional<std::size_t> next();

 private:
  std::span<stretch> all_;
  std::size_t home_;
  std::size_t finished_ = 0;
};

void run_team(std::size_t count, void (*member)(const void* context, index_source& indices), const void* context);

/// Calls `member(indices)` on this thread and on the free cores, and waits. Between them the calls get each index below
/// `count` once. The waiting thread runs no one else's task.
template <typename Member>
void run_team(std::size_t count, const Member& member) {
  run_team(
      count, [](const void* context, index_source& indices) { (*static_cast<const Member*>(context))(indices); },
      &member);
}

/// Calls `task(i)` for each i below `count`. A task may run on another thread, so it must not touch the tape.
template <typename Task>
void parallel_for(std::size_t count, const Task& task) {
  run_team(count, [&](index_source& indices) {
    while (const std::optional<std::size_t> i = indices.next()) task(*i);
  });
}

}  // namespace stan_math_like::detail
