// The program form as text, for `explain --emit ir` and for tests. Nothing reads it back.
#pragma once

#include "tools/compiler/form/ast.hpp"

namespace stan_math_like::detail::compiler {

/// One statement to a line, each with its line in the source. Every operation is written as a call, a lane's name
/// ends in `*`, and what a pass has marked follows in angle brackets. Lists the functions in `called`.
std::string listing(const program& form);

}  // namespace stan_math_like::detail::compiler
