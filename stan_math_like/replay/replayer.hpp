// Decides, for each call of one function, whether to replay it, to record it, or to run it on the tape.
//
// A thread records at its first call, and uses the recording only if it agrees with the tape there. Where a replay does
// not hold the tape runs, and so words every error; if that finds nothing wrong, a decision went the other way, and the
// new path is recorded too.
#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "stan_math_like/rev/var.hpp"
#include "stan_math_like/support/function_ref.hpp"

namespace stan_math_like {

struct hessian_query;

/// How one thread has run a function so far.
struct replay_report {
  /// Why it is not replayed; empty if it is, or if it has not run.
  std::string refusal;
  std::size_t replays = 0, recordings = 0, tape_runs = 0;
  // Of the recording that is tried first.
  std::size_t scalar_operations = 0;
  std::size_t steps = 0;  // Plans, calls of the library that run on the tape, and borders of sections.
  bool is_machine_code = false;
  std::size_t folded_loops = 0;
  /// The replays that were part of a batch.
  std::size_t batched_replays = 0;
};

namespace detail {

class replay;
struct replayed_point;

class replayer {
 public:
  struct call {
    std::span<const double> point;
    std::span<double> results;
    /// Of the first result. It is empty in all calls or in none, and the sizes never change.
    std::span<double> gradient;
    /// Gives the results, where the point's variables are consecutive from `first_traced`.
    function_ref<void(std::vector<var>& results)> traced;
    function_ref<void(std::span<double> results, std::span<double> gradient)> on_tape;
  };

  replayer();
  ~replayer();
  replayer(const replayer&) = delete;
  replayer& operator=(const replayer&) = delete;

  /// Any thread may call.
  void run(const call& asked) const;
  /// Replays as many of the points as it can, together, and marks those. The caller gives the rest to `run`.
  void run_batch(std::span<replayed_point> points) const;
  /// The recording that this thread tries first, or null.
  replay* first_path() const;
  /// Of the first result; false where they are not known exactly. `ordinary` gives that result and its gradient at the
  /// query's point, or throws the function's error.
  bool differentiate_twice(hessian_query& asked, function_ref<void(std::vector<var>& results)> traced,
                           function_ref<double(std::span<double> gradient)> ordinary) const;
  /// For this thread, in its present context.
  replay_report report() const;
  bool has_refused() const;

 private:
  /// Set when the function is gone. Its address names the function among a thread's recordings.
  std::shared_ptr<std::atomic<bool>> has_ended_;
};

}  // namespace detail
}  // namespace stan_math_like
