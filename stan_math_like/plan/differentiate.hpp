// Reverse mode as a transform of the graph: adjoints are built as more instructions, for the same planner to fuse.
//
// An adjoint carries the mask of the branches that it came through, and the mask is applied by selection only where
// the adjoint joins another, a sum or an array. So no NaN or infinity from a branch not taken reaches a gradient.
#pragma once

#include <vector>

#include "stan_math_like/expr/array.hpp"
#include "stan_math_like/expr/ir.hpp"
#include "stan_math_like/expr/primitive.hpp"

namespace stan_math_like::detail {

/// Its argument. Below it an adjoint of 0 stops even an infinite derivative, as it does on the tape. That costs a
/// selection for each operation, so it is for a second try at a gradient that came out NaN.
struct guarded_row {
  static constexpr std::string_view name = "guarded";
  static sym value(sym x) { return x; }
  static auto partials(sym /*x*/, sym /*result*/) { return std::tuple{1.0}; }
};

/// The sum of `weights` times `x`, whose gradient passes the adjoint `weights` down through `x`.
array weighted_sum(const array& weights, const array& x);

/// The derivative of the uniform `root` by each of `leaves`: a uniform value for an argument, an array for an input.
std::vector<int> differentiate(graph& code, int root, const std::vector<int>& leaves);

}  // namespace stan_math_like::detail
