// Where the elements of a model's variables lie in the unconstrained point and in a draw, and what they are called.
//
// In the point, the last array index runs fastest, as in a tensor. In a draw and in all names, the first index does.
// In both, an array of tuples gives one whole tuple after another, and a complex container one whole number after
// another.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "stan_math_like/program/program.hpp"

namespace stan_math_like::detail::lang {

/// Element i lies at `scattered[i]`; or at `first + i`, if that list is empty.
struct places {
  std::size_t first = 0;
  std::vector<std::uint32_t> scattered;

  std::size_t operator[](std::size_t i) const { return scattered.empty() ? first + i : scattered[i]; }
};

struct placed_variable : variable {
  shape free_type;
  places in_point;
  places in_block;  // Counted from the first column of the variable's block.
};

/// Fills `in_point` and `in_block` for the variables of one block.
void place(std::span<placed_variable> block);

/// Appends the names of the block's columns, or with `free` those of its unconstrained values.
void append_names(std::vector<std::string>& names, std::span<const placed_variable> block, bool free);

}  // namespace stan_math_like::detail::lang
