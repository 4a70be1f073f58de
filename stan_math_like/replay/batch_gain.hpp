// What the points of a batch would share, and one such point.
#pragma once

#include <cstddef>
#include <span>

namespace stan_math_like::detail {

class replay;

struct replayed_point {
  std::span<const double> point;
  std::span<double> results;
  std::span<double> gradient;
  bool is_done = false;
};

struct batch_gain {
  /// Of the sweeps that they run together, in additions for each point. 0 if the recording cannot run in batches.
  std::size_t shared_work = 0;
  bool shares_launches = true;
  bool shares_a_matrix = false;
};

batch_gain gain_of_batches(const replay& alone);

}  // namespace stan_math_like::detail
