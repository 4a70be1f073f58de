// A row's stated partial derivatives, in a form that may itself be differentiated.
//
// Their text was written for its values. It may fold its argument at zero, give a limit at a special point, or skip a
// costly case, and a derivative of such text can be wrong just there. Here each of these gets the derivative that the
// text has all around the point. Where that is NaN, so is the second derivative.
#pragma once

#include <span>
#include <vector>

#include "stan_math_like/expr/primitive.hpp"

namespace stan_math_like::detail {

/// Some part of a graph has no second derivative that is known exactly.
struct no_tangent {
  const char* reason;
};

/// In the current graph. Only the partials by arguments that are `wanted` have a node. Throws `no_tangent`.
std::vector<sym> smooth_partials(const primitive& row, std::span<const sym> arguments, sym result,
                                 const std::vector<bool>& wanted);

}  // namespace stan_math_like::detail
