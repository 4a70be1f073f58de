#include "stan_math_like/opencl/group_tuning.hpp"

#include <algorithm>
#include <array>
#include <fstream>
#include <limits>
#include <mutex>
#include <optional>

#include "stan_math_like/opencl/device_timers.hpp"
#include "stan_math_like/platform/context_state.hpp"
#include "stan_math_like/platform/environment.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

constexpr std::array<std::size_t, 7> counts_tried{1, 2, 3, 4, 6, 8, 16};
constexpr int timed_runs = 5;
/// Another number must take less than this share of the usual one's time.
constexpr double least_gain = 0.97;

/// Held while measuring, so that chains agree and do not disturb one another.
std::mutex tuning_lock;

class tuned_stage : public device_stage {
 public:
  using maker = std::function<std::unique_ptr<device_stage>(std::size_t)>;

  tuned_stage(const std::string& description, std::size_t usual, maker make)
      : key_(concat(std::hash<std::string>{}(description))), usual_(usual), make_(std::move(make)) {}

  bool run(const frame& state, double* totals) override {
    if (chosen_in_.lock().get() != &current_context()) {
      const start_up_timer timer;
      const std::size_t count = count_for(state, totals);
      if (count != count_) chosen_ = make_(count);
      count_ = count;
      chosen_in_ = current_context().weak_from_this();
    }
    return chosen_->run(state, totals);
  }

 private:
  std::size_t count_for(const frame& state, double* totals) const {
    context_state& context = current_context();
    const std::lock_guard hold(tuning_lock);
    if (const auto found = context.group_counts.find(key_); found != context.group_counts.end()) return found->second;
    if (context.group_counts_are_pinned) return usual_;
    const std::string path = concat(cache_folder("opencl"), '/', key_, ".groups");
    std::size_t count = 0;
    std::ifstream(path) >> count;
    if (std::find(counts_tried.begin(), counts_tried.end(), count) == counts_tried.end()) {
      count = fastest_count(state, totals);
      write_atomically(path, concat(count, '\n'));
    }
    return context.group_counts[key_] = count;
  }

  std::size_t fastest_count(const frame& state, double* totals) const {
    std::size_t best = usual_;
    double best_seconds = std::numeric_limits<double>::infinity();
    for (const std::size_t count : counts_tried) {
      const std::unique_ptr<device_stage> stage = make_(count);
      for (int run = 0; run <= timed_runs; ++run) {
        const double started = seconds_now();
        stage->run(state, totals);
        const double seconds = (seconds_now() - started) * (count == usual_ ? least_gain : 1);
        if (seconds >= best_seconds) continue;
        best = count;
        best_seconds = seconds;
      }
    }
    return best;
  }

  std::string key_;
  std::size_t usual_;
  maker make_;
  std::unique_ptr<device_stage> chosen_;
  std::size_t count_ = 0;
  std::weak_ptr<context_state> chosen_in_;  // Contexts share plans, and may pin different numbers.
};

}  // namespace

group_counts group_counts_in_use() {
  const std::lock_guard hold(tuning_lock);
  return current_context().group_counts;
}

void pin_group_counts(const group_counts& counts) {
  const std::lock_guard hold(tuning_lock);
  current_context().group_counts = counts;
  current_context().group_counts_are_pinned = true;
}

void resume_group_tuning() {
  const std::lock_guard hold(tuning_lock);
  current_context().group_counts.clear();
  current_context().group_counts_are_pinned = false;
}

std::unique_ptr<device_stage> make_tuned_stage(const std::string& description, std::size_t usual,
                                               std::function<std::unique_ptr<device_stage>(std::size_t)> make) {
  return std::make_unique<tuned_stage>(description, usual, std::move(make));
}

}  // namespace stan_math_like::detail
