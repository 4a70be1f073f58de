// How the chains and the parallel loops of one context share its threads.
#pragma once

#include "stan_math_like/platform/thread_state.hpp"

namespace stan_math_like::detail {

/// The most threads that the current context keeps busy: those of its settings, within `usable_cores`.
int thread_limit();

/// Marks a thread as running a chain, so that array work spreads only over the cores that chains leave free.
class core_claim {
 public:
  core_claim();
  ~core_claim();
  core_claim(const core_claim&) = delete;
  core_claim& operator=(const core_claim&) = delete;

  /// The claims now held.
  static int count();
  /// Whether some core runs no chain.
  static bool any_free();
  /// From now on the chains count as one, since all but one of them wait.
  static void take_turns();

 private:
  context_state& context_ = current_context();
};

/// Cores for the helpers of one parallel loop. Chains and helpers together stay within `thread_limit`.
class core_loan {
 public:
  /// Takes as many as are free, up to `wanted` and up to `share`. A forked child gets none, since it has no workers.
  explicit core_loan(int wanted);
  ~core_loan();
  core_loan(const core_loan&) = delete;
  core_loan& operator=(const core_loan&) = delete;

  int cores() const { return cores_; }
  /// One chain's part of the cores that run no chain, rounded up.
  int share() const { return share_; }

 private:
  context_state& context_ = current_context();
  int share_ = 0;
  int cores_ = 0;
};

}  // namespace stan_math_like::detail
