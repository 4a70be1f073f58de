// A stage as the host runs it: steps over tiles of rows, each value in a slot of a scratch area that fits the L1 cache.
#pragma once

#include <cstddef>
#include <cstdint>

#include "stan_math_like/host/code.hpp"

namespace stan_math_like::detail {

/// Every step works on groups of this many rows, whatever the vector width. A uniform value is one group.
inline constexpr std::size_t group_rows = 8;

/// `result` and `operands` are places in the scratch area; a sink's `result` is its place among the totals. A store's
/// `blocked` says that it assigns, and does not add.
struct tile_step : flat_step {
  std::int32_t varies[3] = {};  // All ones for an operand that has a whole slot, and 0 for a uniform one.
  std::int32_t shift = -1;      // The place of a load's or a store's, if it has one.
};

struct tile_job {
  const tile_step* steps;
  std::size_t step_count;
  std::size_t tile_rows;
  std::size_t first_row;
  std::size_t end_row;
  const buffer* const* arrays;
  double* scratch;
  double* totals;
};

/// The same loops, built for vectors of 2, 4 and 8 doubles.
template <int Lanes>
void run_tiles(const tile_job& job);

}  // namespace stan_math_like::detail
