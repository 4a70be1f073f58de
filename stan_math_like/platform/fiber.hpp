// A function with a stack of its own, which can stop in the middle and go on later, on any thread.
#pragma once

#include <functional>
#include <memory>

namespace stan_math_like::detail {

/// Of a thread's state it takes along only its stack's bounds and the exceptions that it is handling. So no caller of
/// `suspend` may hold on to any other part of `this_thread`.
class fiber {
 public:
  /// `body` must not throw, and must have ended before the fiber does, if it has begun. The stack is as large as a
  /// thread's, and takes memory only where it is used.
  explicit fiber(std::function<void()> body);
  ~fiber();
  fiber(const fiber&) = delete;
  fiber& operator=(const fiber&) = delete;

  /// Runs the body until it suspends or ends.
  void resume();
  /// From inside the body.
  void suspend();
  bool has_ended() const;

 private:
  struct state;
  std::unique_ptr<state> state_;
};

}  // namespace stan_math_like::detail
