// The makefile of a CmdStan folder, and the recipe that it runs for any goal.
//
// The goal and the settings reach the recipe through the environment, so neither make nor a shell reads them as code.
#pragma once

#include <string>

namespace stan_math_like::detail::cli {

std::string home_makefile();

/// Builds DIR/NAME or DIR/NAME_model.so from DIR/NAME.stan, or answers one of CmdStan's other goals.
void make_goal();

}  // namespace stan_math_like::detail::cli
