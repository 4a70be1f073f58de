// Runs a row on arrays too short for a plan. It is the code of scalar_call.hpp, with each step applied to all elements
// in turn, and just once where they share its operands.
#pragma once

#include <array>
#include <cstddef>
#include <span>

#include "stan_math_like/expr/primitive.hpp"

namespace stan_math_like::detail {

struct short_operand {
  const double* values;
  bool scalar;
  bool active;  // Its partial derivatives are wanted.
};

/// Each has one entry for each element, and holds until the row is next called.
struct short_result {
  const double* values;
  std::array<const double*, most_arguments> partials;
};

/// Returns false if a check fails, or if `count` is not between 2 and 16. Scalar calls must then do the work.
bool call_on_short_arrays(const primitive& row, kept_terms kept, std::span<const short_operand> operands,
                          std::size_t count, short_result& result);

}  // namespace stan_math_like::detail
