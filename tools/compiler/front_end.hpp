// Takes a program from text to a checked tree.
#pragma once

#include <memory>

#include "tools/compiler/compiler.hpp"
#include "tools/compiler/form/ast.hpp"

namespace stan_math_like::detail::compiler {

/// The program at `path`. Throws `error` if it cannot be read.
source_file load(const std::string& path, const options& settings);

/// Fills `result`, which must be empty. The tree points into it, so it cannot be moved afterwards. Throws `error`.
/// `included` is as for `tokenize`.
void analyze(program& result, source_file main, const options& settings, const std::vector<source_file>& included = {});

/// The form after the last pass, of a program and then each file that it includes. Throws `error`.
std::shared_ptr<const program> form_of(const std::vector<source_file>& files, const options& settings);

/// The same for the program's functions alone. Its only statements are in the generated quantities: a call of each
/// function that neither adds to the target nor needs C++, on variables that nothing declares.
std::shared_ptr<const program> form_of_functions(const std::vector<source_file>& files);

/// Runs the passes on a checked program, and `verify` before and after each. For tests, which pay for that.
void run_verified_passes(program& form);

/// The same as the public `translate`, for a program that is already in memory.
translation translate(source_file main, const options& settings);

}  // namespace stan_math_like::detail::compiler
