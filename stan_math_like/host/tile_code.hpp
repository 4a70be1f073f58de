// A stage as the host runs it: steps over tiles of rows, each value in a slot of a scratch area that fits the L1 cache.
#pragma once

#include <cstddef>
#include <cstdint>

#include "stan_math_like/host/code.hpp"

namespace stan_math_like::detail {

/// Every step works on groups of this many rows, whatever the vector width. A uniform value is one group. In floats,
/// groups and tiles have twice the rows, and so the same places.
inline constexpr std::size_t group_rows = 8;
inline constexpr std::size_t most_tile_rows = 256;
/// The most gathers or scatters that run as one.
inline constexpr int widest_run = 5;

/// Those of expr/gamma_formulas.hpp.
enum class tile_formula : std::uint8_t { none, remainders, recurrence, gamma };

/// `result` and `operands` are places in the scratch area; a sink's `result` is its place among the totals. A store's
/// `blocked` says that it assigns, and does not add.
struct tile_step : flat_step {
  std::int32_t varies[3] = {};  // All ones for an operand that has a whole slot, and 0 for a uniform one.
  std::int32_t shift = -1;      // The place of a load's or a store's, if it has one.
  /// The array of a gather's or a scatter's positions, to which it adds `offset`; such a scatter's second operand is a
  /// uniform factor. With -1, the positions are an operand.
  std::int32_t positions = -1;
  /// So many steps, from this one on, run as one: gathers or scatters of neighbouring elements; the `multiply_add`s of
  /// a polynomial, whose variable is their second operand; a test and the sum that counts it; or two
  /// `copy` steps, which instead give the value and the slope of a `formula`.
  std::uint8_t run = 1;
  tile_formula formula = tile_formula::none;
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
  // The loads whose next tile is worth asking for early.
  const std::uint32_t* streams;
  const std::uint32_t* streams_end;
  bool in_singles = false;
};

/// The same loops, built for vectors of 2, 4 and 8 doubles.
template <int Lanes>
void run_tiles(const tile_job& job);
/// What that hands a job `in_singles` to: the loops for 4, 8 and 16 floats.
template <int Lanes>
void run_single_tiles(const tile_job& job);
template <>
void run_single_tiles<4>(const tile_job& job);
template <>
void run_single_tiles<8>(const tile_job& job);
template <>
void run_single_tiles<16>(const tile_job& job);

}  // namespace stan_math_like::detail
