// Reverse mode as a transform of the graph: adjoints are built as more instructions, for the same planner to fuse.
//
// An adjoint carries the mask of the branches that it came through, and the mask is applied by selection only where
// the adjoint joins another, a sum or an array. So no NaN or infinity from a branch not taken reaches a gradient.
#pragma once

#include <vector>

#include "stan_math_like/expr/ir.hpp"

namespace stan_math_like::detail {

/// The derivative of the uniform `root` by each of `leaves`: a uniform value for an argument, an array for an input.
std::vector<int> differentiate(graph& code, int root, const std::vector<int>& leaves);

}  // namespace stan_math_like::detail
