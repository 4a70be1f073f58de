// Finds the arrays whose entries may differ in size, as those of `{v, v[1:2]}` do.
#pragma once

#include "tools/compiler/ast.hpp"

namespace stan_math_like::detail::compiler {

/// Sets `ragged` in every expression that may be so. No declared variable is: such an array comes from a literal, and
/// travels through calls, indices and the variable of a loop.
void mark_ragged_arrays(program& checked);

/// Whether the library function takes a ragged array and may give one.
bool passes_ragged_arrays(const expr& call);

}  // namespace stan_math_like::detail::compiler
