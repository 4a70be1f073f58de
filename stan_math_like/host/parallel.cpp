#include "stan_math_like/host/parallel.hpp"

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include "stan_math_like/support/environment.hpp"

namespace stan_math_like::detail {

void parallel_for(std::size_t count, void (*task)(const void*, std::size_t), const void* context) {
  if (count < 2 || !core_claim::any_free()) {
    for (std::size_t i = 0; i < count; ++i) task(context, i);
    return;
  }
  // Never destroyed, since its workers may outlive `main`.
  static auto* const arena = new tbb::task_arena(thread_limit());
  arena->execute([&] {
    tbb::this_task_arena::isolate([&] {
      tbb::parallel_for(
          std::size_t{0}, count, [&](std::size_t i) { task(context, i); }, tbb::simple_partitioner{});
    });
  });
}

}  // namespace stan_math_like::detail
