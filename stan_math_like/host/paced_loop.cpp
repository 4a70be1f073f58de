#include "stan_math_like/host/paced_loop.hpp"

#include <algorithm>
#include <atomic>

#include "stan_math_like/host/parallel.hpp"
#include "stan_math_like/platform/clock.hpp"
#include "stan_math_like/platform/cores.hpp"

namespace stan_math_like::detail {

void paced_loop::run(std::size_t count, function_ref<void(std::size_t)> task) {
  if (count == 0) return;
  const auto tasks = static_cast<double>(count);
  const bool is_shared = tasks * seconds_each_ >= least_shared_seconds && core_claim::any_free();
  const std::size_t blocks = is_shared ? std::min<std::size_t>(count, std::size_t{4} * thread_limit()) : 1;
  std::atomic<double> seconds{0};
  run_team(blocks, [&](index_source& indices) {
    const double started = seconds_now();
    while (const std::optional<std::size_t> block = indices.next()) {
      for (std::size_t i = *block * count / blocks; i < (*block + 1) * count / blocks; ++i) task(i);
    }
    seconds += seconds_now() - started;
  });
  constexpr double novelty = 1.0 / 16;
  seconds_each_ += novelty * (seconds / tasks - seconds_each_);
}

}  // namespace stan_math_like::detail
