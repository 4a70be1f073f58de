#include "stan_math_like/replay/replayer.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "stan_math_like/platform/context_state.hpp"
#include "stan_math_like/replay/batch_replay.hpp"
#include "stan_math_like/replay/hessian_paths.hpp"
#include "stan_math_like/replay/tracing.hpp"
#include "stan_math_like/rev/traced.hpp"
#include "stan_math_like/runtime/checks.hpp"

namespace stan_math_like::detail {
namespace {

/// The paths that a thread keeps. After as many recordings, it makes one only when its misses have doubled.
constexpr std::size_t most_paths = 8;
/// After this many calls that no path held for, they must be the rarer kind. Else the tape takes over for a while,
/// since a chain's first points are no guide to its later ones.
constexpr std::size_t misses_borne = 64, first_pause = 4096;
constexpr std::size_t first_retry = 256;

class thread_replays {
 public:
  thread_replays(std::shared_ptr<std::atomic<bool>> function, context_state& context)
      : function_(std::move(function)), context_(&context), keeps_context_(context.weak_from_this().lock()) {
    if (!context.settings.replay) report_.refusal = "replays are turned off";
  }

  bool serves(const std::atomic<bool>* function) const {
    return function_.get() == function && context_ == this_thread.at.context;
  }
  bool is_stale() const { return !is_running_ && (*function_ || context_->has_ended); }

  void run(const replayer::call& asked) {
    if (pause_left_ != 0 && --pause_left_ == 0) report_.refusal.clear();
    if (!report_.refusal.empty() || is_running_) return run_on_tape(asked);
    const scoped_value running(is_running_, true);
    if (paths_.empty()) {
      if (!record(asked, false) || try_paths(asked) != replay::outcome::done) run_on_tape(asked);
      return;
    }
    if (should_try_without_care()) {
      next_retry_ = 2 * std::bit_floor(report_.replays);
      record(asked, false, false);
    }
    const replay::outcome outcome = try_paths(asked);
    if (outcome != replay::outcome::done) miss(asked, outcome == replay::outcome::has_nan);
  }

  void run_batch(std::span<replayed_point> points) {
    if (paths_.empty() || is_running_ || should_try_without_care()) return;
    const scoped_value running(is_running_, true);
    std::size_t left = points.size();
    for (auto next = paths_.begin(); next != paths_.end() && left > 0; ++next) {
      if (!next->batch) {
        const bool may_gain = !std::exchange(next->is_judged, true) && gain_of_batches(*next->code).shared_work > 0;
        if (!may_gain) return;
        next->batch = std::make_unique<batch_replay>(*next->code);
      }
      const std::size_t done = next->batch->run(points);
      left -= done;
      report_.replays += done;
      report_.batched_replays += done;
    }
  }

  bool differentiate_twice(hessian_query& asked, function_ref<void(std::vector<var>&)> traced,
                           function_ref<double(std::span<double>)> ordinary) {
    if (!context_->settings.replay) {
      asked.refusal = "replays are turned off";
      return false;
    }
    return hessians_[asked.kind == tangent_kind::local ? 1 : 0].answer(asked, {traced, ordinary, *context_});
  }

  replay* first_path() const { return paths_.empty() ? nullptr : paths_[0].code.get(); }

  bool has_refused() const { return !report_.refusal.empty(); }

  replay_report report() const {
    replay_report result = report_;
    if (paths_.empty()) return result;
    result.scalar_operations = paths_[0].code->code().operations;
    result.steps = paths_[0].code->step_count();
    result.is_machine_code = paths_[0].code->code().is_machine_code();
    result.folded_loops = paths_[0].code->folded_loops;
    return result;
  }

 private:
  struct path {
    std::unique_ptr<replay> code;
    bool is_careful;
    bool is_judged = false;
    std::unique_ptr<batch_replay> batch = nullptr;  // Null if it would gain nothing.
  };

  /// A chain may only have started where care is needed.
  bool should_try_without_care() const { return paths_[0].is_careful && report_.replays >= next_retry_; }

  void run_on_tape(const replayer::call& asked) {
    ++report_.tape_runs;
    asked.on_tape(asked.results, asked.gradient);
  }

  /// The plain paths exclude one another and come first, so a result does not depend on earlier calls.
  replay::outcome try_paths(const replayer::call& asked) {
    replay::outcome worst = replay::outcome::does_not_hold;
    for (auto next = paths_.begin(); next != paths_.end(); ++next) {
      const replay::outcome outcome = next->code->run(asked.point, asked.results, asked.gradient);
      if (outcome == replay::outcome::has_nan) worst = outcome;
      if (outcome != replay::outcome::done) continue;
      ++report_.replays;
      if (next != paths_.begin() && !next->is_careful) std::rotate(paths_.begin(), next, next + 1);
      return outcome;
    }
    return worst;
  }

  void miss(const replayer::call& asked, bool had_nan) {
    run_on_tape(asked);
    if (!all_finite(asked.gradient) || !std::isfinite(asked.results.empty() ? 0 : asked.results[0])) return;
    if (++misses_ > misses_borne && misses_ > report_.replays - replays_before_) {
      return pause("its decisions go another way at most points");
    }
    if ((tries_ >= most_paths && !std::has_single_bit(misses_)) || !record(asked, had_nan)) return;
    if (paths_.size() > most_paths) {
      const auto after_plain = std::ranges::find_if(paths_, &path::is_careful);
      paths_.erase(after_plain - paths_.begin() > 1 ? after_plain - 1 : after_plain);
    }
    if (try_paths(asked) != replay::outcome::done) run_on_tape(asked);
  }

  void refuse(const char* reason) {
    report_.refusal = reason;
    paths_.clear();
  }

  void pause(const char* reason) {
    refuse(reason);
    pause_left_ = std::exchange(next_pause_, 4 * next_pause_);
    misses_ = tries_ = 0;
    replays_before_ = report_.replays;
  }

  std::unique_ptr<replay> traced_replay(const replayer::call& asked, bool is_careful) {
    recording_options options = options_in(*context_, lessons_);
    options.wants_gradient = !asked.gradient.empty();
    options.is_careful = is_careful;
    const auto body = [&](recording& /*run*/) {
      std::vector<var> results;
      asked.traced(results);
      std::vector<recorded_value> values(results.size());
      std::ranges::transform(results, values.begin(), to_recorded);
      return values;
    };
    return trace_cheaper_form(options, [&](const recording_options& given, recording_test is_wanted) {
      return trace(asked.point, body, given, is_wanted);
    });
  }

  /// Leaves the call's results alone, and says whether there is a new path.
  bool record(const replayer::call& asked, bool is_careful, bool may_take_care = true) {
    const scoped_value unseen(this_thread.runs_unseen, true);
    const scoped_value<recording*> outside(this_thread.recorder, nullptr);
    const checks_set_aside callers_checks;
    std::vector<double> results(asked.results.size()), gradient(asked.gradient.size());
    std::vector<double> wanted_results = results, wanted_gradient = gradient;
    const char* reason = "its replay does not agree with the tape";
    try {
      asked.on_tape(wanted_results, wanted_gradient);
    } catch (const std::exception&) {
      return false;
    }
    if (!all_finite(wanted_gradient) || (!wanted_gradient.empty() && !all_finite(wanted_results))) return false;
    ++report_.recordings;
    ++tries_;
    for (; may_take_care || !is_careful; is_careful = true) {
      try {
        std::unique_ptr<replay> code = traced_replay(asked, is_careful);
        const replay::outcome outcome = code->run(asked.point, results, gradient);
        if (outcome == replay::outcome::done && agree(results, wanted_results) && agree(gradient, wanted_gradient)) {
          paths_.insert(is_careful ? paths_.end() : paths_.begin(), {std::move(code), is_careful});
          return true;
        }
        if (is_careful || outcome == replay::outcome::done) break;
      } catch (const cannot_record& refusal) {
        reason = refusal.reason;
        if (!refusal.is_about_the_point) break;
        if (is_careful && paths_.empty() && tries_ >= most_paths) pause(reason);
        if (is_careful) return false;
      } catch (const std::exception&) {
        reason = "it throws an error that the tape does not";
        break;
      }
    }
    if (paths_.empty()) refuse(reason);
    return false;
  }

  std::shared_ptr<std::atomic<bool>> function_;
  context_state* context_;
  std::shared_ptr<context_state> keeps_context_;  // So that no other gets its address.
  std::vector<path> paths_;
  std::set<const void*> lessons_;
  std::array<hessian_paths, 2> hessians_;
  replay_report report_;
  std::size_t misses_ = 0, tries_ = 0, replays_before_ = 0;  // Of the time since the last pause.
  std::size_t next_retry_ = first_retry, pause_left_ = 0, next_pause_ = first_pause;
  bool is_running_ = false;
};

}  // namespace

struct replay_shelf {
  thread_replays& find(const std::shared_ptr<std::atomic<bool>>& function) {
    context_state& context = current_context();
    for (const std::unique_ptr<thread_replays>& next : all) {
      if (next->serves(function.get())) return *next;
    }
    tidy();
    return *all.emplace_back(std::make_unique<thread_replays>(function, context));
  }

  void tidy() {
    std::erase_if(all, [](const std::unique_ptr<thread_replays>& next) { return next->is_stale(); });
  }

  std::vector<std::unique_ptr<thread_replays>> all;
};

replayer::replayer() : has_ended_(std::make_shared<std::atomic<bool>>(false)) {}

// Other threads drop their recordings when they next meet a new function, or end.
replayer::~replayer() {
  *has_ended_ = true;
  if (replay_shelf* const shelf = this_thread.replays.if_made()) shelf->tidy();
}

void replayer::run(const call& asked) const { this_thread.replays.get().find(has_ended_).run(asked); }

bool replayer::differentiate_twice(hessian_query& asked, function_ref<void(std::vector<var>& results)> traced,
                                   function_ref<double(std::span<double> gradient)> ordinary) const {
  return this_thread.replays.get().find(has_ended_).differentiate_twice(asked, traced, ordinary);
}

void replayer::run_batch(std::span<replayed_point> points) const {
  this_thread.replays.get().find(has_ended_).run_batch(points);
}

replay* replayer::first_path() const { return this_thread.replays.get().find(has_ended_).first_path(); }

bool replayer::has_refused() const { return this_thread.replays.get().find(has_ended_).has_refused(); }

replay_report replayer::report() const { return this_thread.replays.get().find(has_ended_).report(); }

}  // namespace stan_math_like::detail
