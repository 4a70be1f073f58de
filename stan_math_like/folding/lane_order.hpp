// The order in which lanes run that read one another's outputs.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "stan_math_like/folding/lane_class.hpp"

namespace stan_math_like::detail {

struct placed_lane {
  tape_id first_id;
  std::uint32_t which_class, row, iteration;
  /// One more than that of any lane whose output it reads.
  std::uint32_t level;
};

/// Consecutive lanes of one class, in whole blocks. A block reads only what earlier ones have written.
struct lane_run {
  std::size_t which_class, first, count;
};

/// No strand reads another's outputs.
using lane_strand = std::vector<lane_run>;

/// Sorts each class by strand and level, and fills its blocks up with copies. `independent` is the count of
/// iterations, or 1 if they read one another.
std::vector<lane_strand> put_in_order(std::span<placed_lane> lanes,
                                      std::span<const std::unique_ptr<lane_class>> classes, std::size_t independent);

}  // namespace stan_math_like::detail
