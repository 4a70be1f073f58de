// A thread's plans usually learn from its earlier runs: which numbers stay constant, and which work comes again. That
// changes the last bits of a result, so it will not do where any thread may get the work.
#pragma once

#include <utility>

namespace stan_math_like::detail {

/// While one lives, the plan for a request depends on that request alone. No number is taken for data, and only a
/// gradient's plan derives arrays from data.
class repeatable_plans {
 public:
  repeatable_plans() : outer_(std::exchange(wanted_, true)) {}
  ~repeatable_plans() { wanted_ = outer_; }
  repeatable_plans(const repeatable_plans&) = delete;
  repeatable_plans& operator=(const repeatable_plans&) = delete;

  static bool wanted() { return wanted_; }

 private:
  static inline constinit thread_local bool wanted_ = false;
  bool outer_;
};

}  // namespace stan_math_like::detail
