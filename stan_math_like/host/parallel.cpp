#include "stan_math_like/host/parallel.hpp"

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <future>
#include <memory>
#include <mutex>
#include <vector>

#include "stan_math_like/platform/cores.hpp"
#include "stan_math_like/platform/environment.hpp"
#include "stan_math_like/platform/pool.hpp"

namespace stan_math_like::detail {
namespace {

#ifdef __SANITIZE_THREAD__

/// ThreadSanitizer cannot see how TBB orders its threads, so this build uses plain ones.
void on_threads(const core_loan& helpers, const auto& member) {
  std::vector<std::future<void>> others;
  for (int seat = 1; seat <= helpers.cores(); ++seat) others.push_back(std::async(std::launch::async, member, seat));
  member(0);
  for (std::future<void>& other : others) other.get();
}

#else

/// TBB wakes as many workers as an arena has room for, so each loop gets one to itself, of its chain's size.
class borrowed_arena {
 public:
  explicit borrowed_arena(int threads) : threads_(threads) {
    const std::lock_guard hold(shelf().lock);
    auto& idle = shelf().idle[threads_];
    if (idle.empty()) idle.push_back(std::make_unique<tbb::task_arena>(threads_));
    arena_ = std::move(idle.back());
    idle.pop_back();
  }
  ~borrowed_arena() {
    const std::lock_guard hold(shelf().lock);
    shelf().idle[threads_].push_back(std::move(arena_));
  }

  tbb::task_arena* operator->() const { return arena_.get(); }

 private:
  struct arenas {
    std::mutex lock;
    std::vector<std::vector<std::unique_ptr<tbb::task_arena>>> idle{static_cast<std::size_t>(usable_cores() + 1)};
  };

  /// Never destroyed, since workers may outlive `main`.
  static arenas& shelf() {
    static auto* const all = new arenas;
    return *all;
  }

  int threads_;
  std::unique_ptr<tbb::task_arena> arena_;
};

void on_threads(const core_loan& helpers, const auto& member) {
  borrowed_arena(1 + helpers.share())->execute([&] {
    tbb::this_task_arena::isolate([&] {
      tbb::parallel_for(
          0, 1 + helpers.cores(), [&](int) { member(tbb::this_task_arena::current_thread_index()); },
          tbb::simple_partitioner{});
    });
  });
}

#endif

}  // namespace

std::optional<std::size_t> index_source::next() {
  for (; finished_ < all_.size(); ++finished_) {
    stretch& from = all_[(home_ + finished_) % all_.size()];
    if (from.next.load(std::memory_order_relaxed) >= from.end) continue;
    if (const std::size_t i = from.next.fetch_add(1, std::memory_order_relaxed); i < from.end) return i;
  }
  return std::nullopt;
}

void run_team(std::size_t count, void (*member)(const void*, index_source&), const void* context) {
  if (count == 0) return;
  const core_loan helpers(static_cast<int>(std::min<std::size_t>(count - 1, thread_limit())));
  pooled_vector<index_source::stretch> stretches(1 + helpers.cores());
  for (std::size_t k = 0; k < stretches.size(); ++k) {
    stretches[k].next.store(k * count / stretches.size(), std::memory_order_relaxed);
    stretches[k].end = (k + 1) * count / stretches.size();
  }
  context_state& callers = current_context();
  const auto from_seat = [&](int seat) {
    const context_switch entered(callers);
    index_source indices(stretches, seat);
    member(context, indices);
  };
  helpers.cores() == 0 ? from_seat(0) : on_threads(helpers, from_seat);
}

}  // namespace stan_math_like::detail
