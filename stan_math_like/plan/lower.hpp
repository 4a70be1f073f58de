// Lowers a graph of arrays to a graph of elements.
#pragma once

#include <vector>

#include "stan_math_like/plan/plan.hpp"
#include "stan_math_like/plan/request.hpp"
#include "stan_math_like/plan/size_pattern.hpp"

namespace stan_math_like::detail {

/// The numbers marked in `fixed` become constants with their present values. `leaves` lists the arguments and inputs
/// that need a derivative; `partials` is left empty. With a `pattern`, the result serves all requests of this structure
/// whose sizes fit it, or `cannot_generalise` is thrown.
rooted_graph lower_request(const request& asked, const signature& leaves, const std::vector<bool>& fixed,
                           const size_pattern* pattern = nullptr);

}  // namespace stan_math_like::detail
