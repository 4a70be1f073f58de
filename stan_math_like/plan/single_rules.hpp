// Which stages may work on their rows in floats.
//
// A plan is written for doubles. Floats may stand in where all that is lost is the last digits of each row's terms: not
// where a value is a position, a large integer or a result that the program reads, nor in a formula that counts on the
// digits or the range of a double. What only a run can show is left to single_plan.hpp.
#pragma once

#include <cmath>
#include <optional>
#include <vector>

#include "stan_math_like/plan/plan.hpp"

namespace stan_math_like::detail {

/// Up to here a float holds every whole number.
inline constexpr double largest_single_whole = 0x1p24;
/// A shorter sweep costs little beside the rest of a gradient.
inline constexpr std::uint32_t least_single_rows = 1024;
inline constexpr std::int32_t widest_single_product = 512;

inline bool float_holds(double x) { return static_cast<float>(x) == x || std::isnan(x); }

/// What a stage needs, in order to run in floats.
struct single_changes {
  /// A comparison gets another constant. That of a check lies a little inside, so that a row which passes in floats
  /// would pass in doubles.
  struct bound {
    int comparison;
    int operand;
    double value;
  };

  std::vector<bound> bounds;
  /// The sums that count the rows which pass a check.
  std::vector<int> counts;
};

/// Nothing if the stage must stay in doubles.
std::optional<single_changes> changes_for_singles(const plan& whole, const stage& sweep);

}  // namespace stan_math_like::detail
