// Finds the costly calls in a scalar loop whose value is the same in every iteration.
#pragma once

#include "tools/compiler/ast.hpp"

namespace stan_math_like::detail::compiler {

/// The largest such expressions of the loop's body. None has an effect, so each may be computed at its first use and
/// then remembered: an error comes where it would have, and one that is never reached is never computed.
std::vector<const expr*> invariants_of(const statement& loop);

}  // namespace stan_math_like::detail::compiler
