// A running sum, such as Stan's `target`, that collects lazy terms so that they share one fused pass.
#pragma once

#include <cstddef>

#include "stan_math_like/expr/array.hpp"
#include "stan_math_like/rev/var.hpp"

namespace stan_math_like::detail {

class running_sum {
 public:
  running_sum() = default;
  ~running_sum();
  running_sum(const running_sum&) = delete;
  running_sum& operator=(const running_sum&) = delete;

  void add(var term) { sum_ += term; }
  /// Adds all elements. They run at the end of the section, or at `total`.
  void add(const array& term);

  /// Runs the collected terms and the pending checks. More terms may follow.
  var total();
  /// The total, after which the sum starts again from zero.
  var take() { return total(), std::exchange(sum_, var()); }

 private:
  var sum_;
};

/// How many lazy terms the thread's sums have ever collected.
std::size_t pending_terms();
/// Runs those still pending from number `first` on.
void run_pending_terms(std::size_t first);

}  // namespace stan_math_like::detail
