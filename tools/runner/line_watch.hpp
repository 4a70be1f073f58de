// Gathers what happens at each line of a program in one gradient, and where its time goes.
//
// Lazy arrays of several lines run in one plan, so work is booked to an *account*: a line, or a group of lines. The
// reverse pass finds its accounts by markers, on the tape or in the recording.
#pragma once

#include <array>
#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "stan_math_like/expr/array.hpp"
#include "stan_math_like/record/run_watch.hpp"
#include "stan_math_like/support/function_ref.hpp"

namespace stan_math_like::detail::runner {

struct run_findings {
  struct tally {
    std::size_t times = 0;
    std::array<std::size_t, 2> least{}, most{};
  };
  struct of_line {
    std::map<std::pair<run_event, std::string>, tally> events;
    /// How the plans that hold its arrays ran.
    std::set<plan_route> routes;
  };

  /// Each line that was reached.
  std::map<int, of_line> lines;
  /// By account and summary: how often such a plan ran as sweeps.
  std::map<int, std::map<std::vector<std::string>, std::size_t>> plans;
};

class line_watch final : public run_watch {
 public:
  /// Watches the thread's context for its own lifetime. Lines count from 1 up to `end_of_lines`.
  explicit line_watch(int end_of_lines);
  ~line_watch();
  line_watch(const line_watch&) = delete;
  line_watch& operator=(const line_watch&) = delete;

  /// Of the recording that `run` makes and keeps.
  run_findings watch_recording(function_ref<void()> run);
  run_findings watch_tape(function_ref<void()> run);

  /// By account: its share of the time that `run` takes, which replays the watched recording or runs on the tape.
  std::map<int, double> shares_of_time(bool is_replayed, function_ref<void()> run);
  std::set<int> lines_of(int account) const;

  /// Where a recording was given up for this reason; 0 if at no line.
  int line_of_refusal(std::string_view reason) const { return reason == stop_reason_ ? stop_line_ : 0; }

 private:
  enum class task : std::uint8_t { none, recording, tape, timing_tape, timing_steps };
  struct place {
    int line = 0, account = 0;
    bool is_in_plan = false, only_checks = false;
  };
  class timed_step;

  void start() override;
  void enter_line(int line, bool is_in_function) override;
  void leave_line() override;
  void stop(const char* reason) override;
  void finish(recording& finished) override;
  void note(run_event what, std::string_view text, std::size_t first, std::size_t second) override;
  void learn(const void* site, const char* why) override { lessons_[site] = why; }
  void recall(run_event what, const void* site) override;
  void claim(const array& x) override;
  void enter_plan(const request& asked) override;
  void note_plan(const plan& whole, plan_route route) override;
  void leave_plan() override;

  bool takes_notes() const { return is_running_ && task_ != task::timing_tape; }
  bool is_in_watched_recording() const { return this_thread.recorder != nullptr && this_thread.recorder == recording_; }
  int account_of(const std::set<int>& lines);
  /// Books the work since the last call to the present account, and then calls `change`, whose time counts nowhere.
  void book(function_ref<void()> change);
  /// Leaves a marker for that work's reverse pass.
  void mark();
  void watch(task what, function_ref<void()> run);

  const int end_of_lines_;
  /// The account of a group is its place here, plus `end_of_lines_`.
  std::vector<std::set<int>> groups_;
  std::map<const void*, const char*> lessons_;
  std::string_view stop_reason_;
  int stop_line_ = 0;
  task task_ = task::none;

  // Of the present run of the body.
  bool is_running_ = false;
  place at_;
  std::vector<place> outer_;
  run_findings found_;
  /// Holds each node, so that no other gets its address.
  std::unordered_map<const detail::node*, std::pair<array, int>> claims_;
  recording* recording_ = nullptr;
  std::vector<int> node_accounts_, step_accounts_;
  std::size_t marked_size_ = 0;

  // Of the last recording that was finished.
  run_findings recorded_;
  std::map<int, double> scalar_shares_;

  std::map<int, double> seconds_;
  double last_reading_ = 0, seconds_of_reading_ = 0, seconds_of_timing_ = 0;
};

}  // namespace stan_math_like::detail::runner
