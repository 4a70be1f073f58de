// Lowers a graph of arrays to a graph of elements.
#pragma once

#include <vector>

#include "stan_math_like/plan/plan.hpp"
#include "stan_math_like/plan/request.hpp"

namespace stan_math_like::detail {

/// The numbers marked in `fixed` become constants with their present values. `leaves` lists the arguments and inputs
/// that need a derivative; `partials` is left empty.
rooted_graph lower_request(const request& asked, const signature& leaves, const std::vector<bool>& fixed);

}  // namespace stan_math_like::detail
