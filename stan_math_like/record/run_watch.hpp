// How the library tells `stanfuse explain` what becomes of a program as it runs. No other context has a watch.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "stan_math_like/platform/context_state.hpp"

namespace stan_math_like::detail {

class array;
struct plan;
struct request;

enum class run_event : std::uint8_t {
  split,
  lifted,
  not_lifted,
  not_folded,
  folded,
  iteration,
  iteration_in_lane,
  both_sides,
  guard,
  taped,
  one_call,
  slices
};

enum class plan_route : std::uint8_t { swept, unrolled, constant };

class run_watch {
 public:
  /// The program's body starts, or starts again.
  virtual void start() = 0;
  /// Around each statement. A line is a number of `this_thread.location`.
  virtual void enter_line(int line, bool is_in_function) = 0;
  virtual void leave_line() = 0;
  /// `cannot_record` has ended the body.
  virtual void stop(const char* reason) = 0;
  /// The recording is complete, and replaces any earlier one.
  virtual void finish(recording& finished) = 0;

  /// At the present line. Each "{}" in `text` stands for one of the numbers.
  virtual void note(run_event what, std::string_view text, std::size_t first, std::size_t second) = 0;
  /// Keeps why the recording must start again without `site`; and notes that, in a later recording.
  virtual void learn(const void* site, const char* why) = 0;
  virtual void recall(run_event what, const void* site) = 0;

  /// What is lazy in `x` belongs to the present line, unless an earlier one has claimed it.
  virtual void claim(const array& x) = 0;
  virtual void enter_plan(const request& asked) = 0;
  virtual void note_plan(const plan& whole, plan_route route) = 0;
  virtual void leave_plan() = 0;

  int open_checks = 0;

 protected:
  ~run_watch() = default;
};

/// A context with a watch has one thread.
inline run_watch* current_watch() {
  return this_thread.at.context != nullptr ? this_thread.at.context->watch : nullptr;
}

inline void tell_watch(run_event what, std::string_view text = {}, std::size_t first = 0, std::size_t second = 0) {
  if (run_watch* const watch = current_watch()) [[unlikely]] {
    watch->note(what, text, first, second);
  }
}

/// While one lives, a decision is no guard to speak of, as its other side is an error.
class watched_check {
 public:
  watched_check() {
    if (watch_ != nullptr) ++watch_->open_checks;
  }
  ~watched_check() {
    if (watch_ != nullptr) --watch_->open_checks;
  }
  watched_check(const watched_check&) = delete;
  watched_check& operator=(const watched_check&) = delete;

 private:
  run_watch* const watch_ = current_watch();
};

/// While one lives, the work belongs to the lines that built the request.
class watched_plan {
 public:
  explicit watched_plan(const request& asked) {
    if (watch_ != nullptr) watch_->enter_plan(asked);
  }
  ~watched_plan() {
    if (watch_ != nullptr) watch_->leave_plan();
  }
  watched_plan(const watched_plan&) = delete;
  watched_plan& operator=(const watched_plan&) = delete;

  void is(const plan& whole, plan_route route) const {
    if (watch_ != nullptr) watch_->note_plan(whole, route);
  }

 private:
  run_watch* const watch_ = current_watch();
};

}  // namespace stan_math_like::detail
