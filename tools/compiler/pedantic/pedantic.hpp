// Looks for likely mistakes in a program that is valid: the checks of stanc's --warn-pedantic.
//
// value_flow.hpp finds what each value depends on. priors.cpp, densities.cpp and unset.cpp each ask one kind of
// question.
#pragma once

#include <string>
#include <vector>

#include "tools/compiler/compiler.hpp"
#include "tools/compiler/form/source.hpp"

namespace stan_math_like::detail::compiler {

/// Each includes those before it.
enum class scrutiny { none, uninitialized, pedantic };

/// Finished messages in the order of the source, without those of `check`. Throws `error` if the program is wrong.
std::vector<std::string> likely_mistakes(source_file main, const options& settings, scrutiny level);

}  // namespace stan_math_like::detail::compiler
