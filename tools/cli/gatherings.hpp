// Finds the variables at whose low or high end a fit's divergent draws gather.
#pragma once

#include <cstddef>
#include <vector>

#include "tools/cli/fit.hpp"
#include "tools/cli/parameter_lines.hpp"

namespace stan_math_like::detail::cli {

/// Fewer divergences show no pattern.
inline constexpr std::size_t fewest_to_gather = 3;

struct gathering {
  std::size_t column;
  bool is_low;
  /// The value beyond which they gather, and the shares of draws that lie there.
  double edge;
  double share_of_divergent;
  double share_of_others;
};

/// The columns of the parameters in `lines`; if that is empty, those of all the model's variables.
std::vector<std::size_t> parameter_columns(const fit& run, const parameter_lines& lines);

/// Among those columns: the clearest first, and one for each variable.
std::vector<gathering> find_gatherings(const fit& run, const parameter_lines& lines);

}  // namespace stan_math_like::detail::cli
