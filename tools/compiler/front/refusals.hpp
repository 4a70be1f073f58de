// Warnings about programs that run here, and that Stan's own compiler refuses.
#pragma once

#include "tools/compiler/form/ast.hpp"

namespace stan_math_like::detail::compiler {

inline void warn_of_refusal(sources& files, location at, std::string_view cause) {
  files.warn(at, concat(cause, " (Stan 2.39 refuses this)"));
}

/// Holds a checked program to the rules that Stan has and the checker lacks. Old syntax is noticed as it is read.
void warn_of_refusals(program& checked);

}  // namespace stan_math_like::detail::compiler
