// A loop that runs again and again, and takes the free cores only while its work repays waking them.
#pragma once

#include <cstddef>

#include "stan_math_like/support/function_ref.hpp"

namespace stan_math_like::detail {

class paced_loop {
 public:
  /// Below this, one thread is as quick, since the tasks' memory stays in its cache.
  static constexpr double least_shared_seconds = 100e-6;

  /// Calls `task(i)` for each i below `count`, as `parallel_for` does.
  void run(std::size_t count, function_ref<void(std::size_t)> task);

  /// What one task has taken of late.
  double seconds_each() const { return seconds_each_; }

 private:
  double seconds_each_ = 0;
};

}  // namespace stan_math_like::detail
