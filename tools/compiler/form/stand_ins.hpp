// Picks sizes for data that nobody gave, so that a program's kernels can be shown without a data file.
#pragma once

#include <map>

#include "tools/compiler/form/ast.hpp"

namespace stan_math_like::detail::compiler {

/// A value for each int that some declaration uses as a size: many for the likeliest number of rows, few for the rest.
std::map<const variable*, int> stand_in_sizes(const program& checked);

}  // namespace stan_math_like::detail::compiler
