// Wall time since a start.
#pragma once

#include <chrono>

namespace stan_math_like::detail {

class stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(std::chrono::steady_clock::now() - began_).count(); }

 private:
  std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
};

}  // namespace stan_math_like::detail
