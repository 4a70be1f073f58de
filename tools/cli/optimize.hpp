// `stanfuse optimize`: builds the model, has it find a mode, and prints the values there.
#pragma once

#include <string>

#include "tools/cli/model_run.hpp"

namespace stan_math_like::detail::cli {

struct optimize_request : run_request {
  std::string algorithm = "lbfgs";
  int iterations = 2000;
  bool jacobian = false;
};

/// Returns the exit status, which is 1 too if the iterations run out.
int run_optimize(const optimize_request& request);

}  // namespace stan_math_like::detail::cli
