// Gives a model the command line of CmdStan's executables.
#pragma once

#include "stan_math_like/model/model.hpp"

namespace stan_math_like {

/// All that a program's `main` need do. Returns its exit status.
int model_main(int count, char** words, model_factory make);

}  // namespace stan_math_like
