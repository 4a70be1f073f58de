// Together, the calling thread runs rounds: one batch answers all chains that wait, and each then goes on to its next
// question, on the free cores if that is long enough. No chain waits for another's tree. Apart, workers each run a
// chain. Many chains make several crews, so that the device has one's batch while the host works for another.
//
// Start at `chain_crew::take_turns`.
#include "stan_math_like/cmdstan/chain_crew.hpp"

#include <algorithm>
#include <barrier>
#include <cmath>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "stan_math_like/cmdstan/chain_seat.hpp"
#include "stan_math_like/cmdstan/jobs.hpp"
#include "stan_math_like/host/paced_loop.hpp"
#include "stan_math_like/platform/clock.hpp"
#include "stan_math_like/platform/context_state.hpp"
#include "stan_math_like/platform/cores.hpp"
#include "stan_math_like/platform/pages.hpp"
#include "stan_math_like/platform/process.hpp"
#include "stan_math_like/runtime/placement.hpp"

namespace stan_math_like::detail {
namespace {

// In seconds.
constexpr double shortest_trial = 0.02, first_stint = 0.25;
constexpr std::size_t gradients_in_a_trial = 4;  // For each chain that runs.
/// A stint is at least this many times as long as the trials before it.
constexpr double stint_over_trials = 10;
/// Batches that take up to this many times as long as chains apart go on until they have tried an accelerator.
constexpr double patience_for_a_device = 2;

/// Each holds its files open, and some hundreds of vectors.
std::size_t most_live_chains(std::size_t dimension) {
  constexpr std::size_t most = 1024, other_files = 64, files_each = 2, vectors_each = 600, other_bytes = 1 << 20;
  const std::size_t files = allow_open_files(other_files + files_each * most);
  return std::min({most, (files - std::min(files, other_files)) / files_each,
                   physical_memory_bytes() / 4 / (other_bytes + vectors_each * dimension * sizeof(double))});
}

/// What all crews share.
struct chain_run {
  const model& target;
  const chain_job& job;
  std::atomic<bool> has_failed{false};
  std::exception_ptr failure{};
};

class chain_crew {
 public:
  /// For the chains from `first` up to `end`.
  chain_crew(chain_run& all, std::size_t first, std::size_t end, std::size_t threads, std::size_t most_live)
      : all_(all), end_(end), threads_(threads), most_live_(std::max(threads, most_live)), started_(first) {}

  crew_report run() {
    std::vector<std::jthread> workers;
    try {
      while (workers.size() < threads_) workers.emplace_back([this, &context = current_context()] { work(context); });
    } catch (...) {
      fail();
      for (std::size_t k = workers.size(); k < threads_; ++k) meeting_.arrive_and_drop();
    }
    run_workers();
    if (orders_.way == chain_way::together) take_turns();
    is_over_ = true;
    meeting_.arrive_and_wait();
    workers.clear();
    return report_;
  }

 private:
  void fail() {
    if (!all_.has_failed.exchange(true)) all_.failure = std::current_exception();
  }
  bool has_chains() const { return !live_.empty() || (started_ < end_ && !all_.has_failed); }

  /// Null if no other may start.
  chain_seat* start_chain() try {
    if (started_ == end_ || all_.has_failed || live_.size() >= most_live_) return nullptr;
    const auto chain = [this, index = started_++](const model& seen) {
      try {
        all_.job(index, seen, all_.has_failed);
      } catch (...) {
        fail();
      }
    };
    return live_.emplace_back(std::make_unique<chain_seat>(all_.target, orders_, chain)).get();
  } catch (...) {
    fail();
    return nullptr;
  }

  void take_turns() {
    if (current_settings().batch == switch_setting::on) return void(run_together(HUGE_VAL));
    double apart = HUGE_VAL;  // Both ways are in seconds for each gradient.
    for (double stint = first_stint; has_chains(); stint *= 2) {
      const double together = run_together(shortest_trial);
      // A device has beaten the host's batches, and rounds in a way of its own.
      if (!outlook_of_sections().uses_device) {
        const auto gradients = static_cast<double>(gradients_in_a_trial * threads_);
        apart = run_apart(chain_way::trial, std::max(shortest_trial, gradients * together));
      }
      stint = std::max(stint, stint_over_trials * static_cast<double>(gradients_in_a_trial * live_.size()) * together);
      if (together <= apart) {
        run_together(stint);
        continue;
      }
      // Batches try a device only once they have run long enough.
      if (outlook_of_sections().may_try_device) {
        run_together(stint * apart / together);
        const section_outlook now = outlook_of_sections();
        if (now.uses_device || (now.may_try_device && together < patience_for_a_device * apart)) continue;
      }
      run_together(0, true);
      apart = run_apart(chain_way::apart, stint);
    }
  }

  void work(context_state& context) {
    const context_switch entered(context);
    for (meeting_.arrive_and_wait(); !is_over_; meeting_.arrive_and_wait()) {
      run_seats();
      meeting_.arrive_and_wait();
    }
  }

  void run_seats() {
    const core_claim claim;
    const side_scope place(orders_.way == chain_way::trial ? placement{side::host, default_device, nullptr, true}
                                                           : current_placement());
    for (chain_seat* seat = next_seat(nullptr); seat != nullptr; seat = next_seat(seat)) {
      seat->resume();
      if (!seat->has_ended()) return;
    }
  }

  chain_seat* next_seat(chain_seat* ended) {
    const std::lock_guard hold(lock_);
    if (ended != nullptr) {
      report_.lone_gradients += ended->take_count();
      seats_taken_ -= std::erase_if(live_, [&](const auto& seat) { return seat.get() == ended; });
    }
    chain_seat* const next = seats_taken_ < live_.size() ? live_[seats_taken_].get() : start_chain();
    seats_taken_ += next != nullptr ? 1 : 0;
    return next;
  }

  void run_workers() {
    seats_taken_ = 0;
    meeting_.arrive_and_wait();
    meeting_.arrive_and_wait();
    for (const std::unique_ptr<chain_seat>& seat : live_) report_.lone_gradients += seat->take_count();
  }

  double run_apart(chain_way way, double seconds) {
    const double began = seconds_now();
    const std::size_t before = report_.lone_gradients;
    orders_.way = way;
    orders_.stop_at = began + seconds;
    run_workers();
    // Or the same few would run ahead, and leave the others to end in small batches.
    std::rotate(live_.begin(), live_.begin() + static_cast<std::ptrdiff_t>(seats_taken_), live_.end());
    return (seconds_now() - began) / static_cast<double>(report_.lone_gradients - before);
  }

  /// With `drains`, it stops where no chain is in a trajectory. The first two rounds are not timed: chains
  /// start in one, and the other may record.
  double run_together(double seconds, bool drains = false) {
    const core_claim claim;
    orders_.way = chain_way::together;
    const steady_sections steady;
    double began = 0;
    std::size_t before = 0;
    for (std::size_t round = 0; has_chains(); ++round) {
      if (round == 2) began = seconds_now(), before = report_.batched_gradients;
      orders_.is_draining = drains || (!spare_point_.empty() && sections_want_a_pause());
      if (orders_.is_draining && std::ranges::none_of(live_, &chain_seat::is_in_trajectory)) {
        if (drains) break;
        pause();
      }
      if (!drains && round >= 2 + gradients_in_a_trial && seconds_now() - began >= seconds) break;
      run_round();
    }
    return (seconds_now() - began) / static_cast<double>(report_.batched_gradients - before);
  }

  void pause() {
    const std::size_t size = spare_point_.size();
    orders_.is_draining = false;
    try {
      std::vector<double> gradients(live_.size() * size);
      std::vector<density_query> spare;
      for (std::size_t k = 0; k < live_.size(); ++k) spare.push_back({spare_point_, {&gradients[k * size], size}});
      const scoped_value precision(this_thread.rows_in_singles, live_[0]->asks_for_singles());
      pause_sections([&] { all_.target.log_densities(spare, {}); });
    } catch (...) {
      fail();
    }
    spare_point_.clear();
  }

  void run_round() {
    for (const bool singles : {false, true}) answer_questions(singles);
    while (start_chain() != nullptr) continue;
    moving_.clear();
    for (const std::unique_ptr<chain_seat>& seat : live_) {
      if (!orders_.is_draining || seat->is_in_trajectory()) moving_.push_back(seat.get());
    }
    resuming_.run(moving_.size(), [&](std::size_t k) { moving_[k]->resume(); });
    std::erase_if(live_, [](const auto& seat) { return seat->has_ended(); });
  }

  void answer_questions(bool singles) {
    moving_.clear();
    queries_.clear();
    for (const std::unique_ptr<chain_seat>& seat : live_) {
      if (seat->question() == nullptr || seat->asks_for_singles() != singles) continue;
      moving_.push_back(seat.get());
      queries_.push_back(*seat->question());
    }
    if (queries_.empty()) return;
    try {
      const scoped_value precision(this_thread.rows_in_singles, singles);
      all_.target.log_densities(queries_, {});
    } catch (...) {
      for (density_query& next : queries_) next.error = std::current_exception();
    }
    ++report_.batches;
    report_.batched_gradients += queries_.size();
    for (std::size_t k = 0; k < queries_.size(); ++k) {
      const density_query& next = queries_[k];
      if (spare_point_.empty() && !next.error && std::isfinite(next.log_density))
        spare_point_.assign(next.point.begin(), next.point.end());
      moving_[k]->answer(queries_[k]);
    }
  }

  chain_run& all_;
  const std::size_t end_, threads_, most_live_;
  seat_orders orders_;
  crew_report report_;
  std::size_t started_;
  std::vector<std::unique_ptr<chain_seat>> live_;

  // Apart. The workers have the first `seats_taken_` of `live_`.
  std::barrier<> meeting_{static_cast<std::ptrdiff_t>(threads_ + 1)};
  std::mutex lock_;
  std::size_t seats_taken_ = 0;
  bool is_over_ = false;

  // Together.
  paced_loop resuming_;
  std::vector<chain_seat*> moving_;
  std::vector<density_query> queries_;
  std::vector<double> spare_point_;  // For the scheduler's trials.
};

/// A crew's thread spends some microseconds on each command, during which the driver makes the others wait. So more
/// crews gain nothing.
crew_report run_crews(const model& target, std::size_t count, const chain_job& job) {
  constexpr std::size_t least_chains = 32, most_crews = 6;
  const std::size_t threads = std::min<std::size_t>(count, jobs_at_once());
  const std::size_t most_live = most_live_chains(target.dimension());
  const std::size_t crews =
      std::clamp<std::size_t>(std::min(count, most_live) / least_chains, 1, std::min(threads, most_crews));
  chain_run all{target, job};
  std::vector<crew_report> reports(crews);
  run_jobs(crews, static_cast<int>(crews), [&](std::size_t k, const std::atomic<bool>& /*failed*/) {
    reports[k] =
        chain_crew(all, k * count / crews, (k + 1) * count / crews, (threads + k) / crews, most_live / crews).run();
  });
  if (all.failure) std::rethrow_exception(all.failure);
  crew_report sum;
  for (const crew_report& next : reports) {
    sum.batches += next.batches;
    sum.batched_gradients += next.batched_gradients;
    sum.lone_gradients += next.lone_gradients;
  }
  return sum;
}

}  // namespace

crew_report run_chains(const model& target, std::size_t count, const chain_job& job) {
  if (count > 1 && current_settings().batch != switch_setting::off) return run_crews(target, count, job);
  run_jobs(count, jobs_at_once(), [&](std::size_t index, const std::atomic<bool>& failed) {
    const core_claim claim;
    job(index, target, failed);
  });
  return {};
}

}  // namespace stan_math_like::detail
