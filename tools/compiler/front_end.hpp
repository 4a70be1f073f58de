// Takes a program from text to a checked tree.
#pragma once

#include "tools/compiler/ast.hpp"
#include "tools/compiler/compiler.hpp"

namespace stan_math_like::detail::compiler {

/// Fills `result`, which must be empty. The tree points into it, so it cannot be moved afterwards. Throws `error`.
void analyze(program& result, source_file main, const options& settings);

/// The same as the public `translate`, for a program that is already in memory.
translation translate(source_file main, const options& settings);

}  // namespace stan_math_like::detail::compiler
