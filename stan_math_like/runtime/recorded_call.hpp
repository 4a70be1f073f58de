// What a row on scalars, or a plan, does to the thread's recording when it meets a traced variable.
//
// A small plan is unrolled into scalar operations. Any other becomes a step that keeps the plan's runner.
#pragma once

#include <span>
#include <vector>

#include "stan_math_like/plan/request.hpp"
#include "stan_math_like/record/recording.hpp"

namespace stan_math_like::detail {

/// The row's checks become requirements.
recorded_value record_row(const primitive& row, kept_terms kept, std::span<const recorded_value> arguments);

/// The sum of the terms, which may be none. The checks become requirements.
recorded_value record_sum(request asked);

/// The first of the consecutive variables that hold each array's elements.
std::vector<tape_id> record_outputs(std::span<const array> lazy);

/// Of a stored array or a number.
std::vector<recorded_value> recorded_elements(const node& leaf);

/// A stored array whose variables are consecutive from the traced `first`.
array traced_array(tape_id first, std::size_t rows, std::size_t cols);

}  // namespace stan_math_like::detail
