// The work of the GPU's second kernel: short runs of values to add up, each of which belongs to one total.
//
// A scatter's rows are sorted by position once, and a long run is cut into pieces, so the order of every sum is fixed,
// and a few large groups are shared among as many work-items as many small ones.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "stan_math_like/opencl/kernel_source.hpp"

namespace stan_math_like::detail {

inline constexpr std::int32_t longest_piece = 1024;

struct finish_pieces {
  std::vector<std::array<std::int32_t, 4>> pieces;  // As `finish_source` reads them.
  std::vector<std::uint32_t> owners;                // By piece: its place among the stage's totals.
  std::vector<std::int32_t> order;
};

bool has_only_sums(const plan& whole, const kernel_text& text);

/// With `groups` non-zero, the pieces also add up that many groups' partial results, which must all be sums.
finish_pieces cut_into_pieces(const plan& whole, const stage& sweep, const kernel_text& text, std::size_t groups);

/// The place of a sink's first total among the stage's.
std::uint32_t place_of_total(const stage& sweep, int sink);

}  // namespace stan_math_like::detail
