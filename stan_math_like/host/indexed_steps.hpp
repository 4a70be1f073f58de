// Gathers and scatters whose positions are data, which the host reads where they lie, and not from a slot of doubles.
//
// The elements of a gathered row have positions that differ by constants. They all read one array of positions, and
// those that are neighbours in memory run side by side, so that one load or store serves two of them.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "stan_math_like/host/formula_steps.hpp"

namespace stan_math_like::detail {

struct indexed_step {
  int positions;         // An array.
  std::int32_t offset;   // Added to each position.
  std::uint8_t run = 1;  // So many steps, from this one on, have consecutive offsets.
  // A scatter adds the product of these, of which the second is uniform, or -1.
  int value = -1;
  int factor = -1;
};

struct indexed_sweep {
  /// The sweep's, with each run together, and without those that the steps below make needless.
  std::vector<int> nodes;
  std::map<int, indexed_step> steps;
};

indexed_sweep find_indexed_steps(const plan& whole, const formula_sweep& sweep);

}  // namespace stan_math_like::detail
