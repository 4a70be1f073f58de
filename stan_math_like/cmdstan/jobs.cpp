#include "stan_math_like/cmdstan/jobs.hpp"

#include <algorithm>
#include <exception>
#include <thread>
#include <vector>

#include "stan_math_like/platform/context_state.hpp"
#include "stan_math_like/platform/cores.hpp"

namespace stan_math_like::detail {

void run_jobs(std::size_t count, int threads, const std::function<void(std::size_t, const std::atomic<bool>&)>& job) {
  std::atomic<std::size_t> next{0};
  std::atomic<bool> failed{false};
  if (count == 1) return job(0, failed);  // A process with one thread needs no atomic counts of owners.
  std::exception_ptr failure;
  context_state& callers = current_context();
  const auto work = [&] {
    const context_switch entered(callers);
    try {
      for (std::size_t index = next++; index < count && !failed; index = next++) job(index, failed);
    } catch (...) {
      if (!failed.exchange(true)) failure = std::current_exception();
    }
  };
  std::vector<std::jthread> workers;
  while (workers.size() < std::min<std::size_t>(count, threads)) workers.emplace_back(work);
  workers.clear();
  if (failure) std::rethrow_exception(failure);
}

/// Four chains on three cores end sooner together than in turns, so only the user's word holds them back.
int jobs_at_once() {
  constexpr int usual_chains = 4;
  return current_settings().threads == 0 ? std::max(usual_chains, thread_limit()) : thread_limit();
}

}  // namespace stan_math_like::detail
