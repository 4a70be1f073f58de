// What a progress line can add about a chain: how it has moved since the last line, and how long it may still take.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "stan_math_like/samplers/sampler.hpp"

namespace stan_math_like::detail {

class chain_pulse {
 public:
  explicit chain_pulse(const sampler& moves);

  /// The clock's seconds and the iterations that are done, from which the pace counts.
  void start(double seconds, std::int64_t done);
  /// After each transition. The count of divergences starts again when the warm-up ends.
  void count(bool is_first_draw);
  double seconds_at_last_line() const { return seconds_; }

  /// As "step 0.31, depth 3.2, 4 divergent, 2 min left".
  std::string line(double seconds, std::int64_t done, std::int64_t total);

 private:
  const sampler& sampler_;
  // Places among the sampler's statistics; past their end if it has none such.
  std::size_t step_size_, depth_, divergent_;
  double seconds_ = 0;
  std::int64_t done_ = 0;
  double depths_ = 0;
  std::int64_t divergences_ = 0;
  // Sums in which each line counts half as much as the next, since a warm-up speeds up.
  double recent_seconds_ = 0, recent_iterations_ = 0;
};

}  // namespace stan_math_like::detail
