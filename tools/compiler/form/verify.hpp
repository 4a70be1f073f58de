// Checks that a program form is well made. The tests and the fuzzer run it after the checker and after each pass.
#pragma once

#include "tools/compiler/form/ast.hpp"

namespace stan_math_like::detail::compiler {

/// Throws std::logic_error, with the rule and the line, unless:
///   - each variable is used inside its scope, and each jump inside its loop or function;
///   - the types of each call, assignment, test, bound and result fit with no promotion left to make;
///   - lanes occur only in lifted code, and scalar code there has none among its operands;
///   - lifted code holds no statement that cannot run on lanes, and scalar code none that needs them;
///   - sections neither nest nor stay open.
void verify(const program& form);

}  // namespace stan_math_like::detail::compiler
