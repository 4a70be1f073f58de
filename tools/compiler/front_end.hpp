// Takes a program from text to a checked tree.
#pragma once

#include "tools/compiler/compiler.hpp"
#include "tools/compiler/form/ast.hpp"

namespace stan_math_like::detail::compiler {

/// Fills `result`, which must be empty. The tree points into it, so it cannot be moved afterwards. Throws `error`.
void analyze(program& result, source_file main, const options& settings);

/// Runs the passes on a checked program, and `verify` before and after each. For tests, which pay for that.
void run_verified_passes(program& form);

/// The same as the public `translate`, for a program that is already in memory.
translation translate(source_file main, const options& settings);

}  // namespace stan_math_like::detail::compiler
