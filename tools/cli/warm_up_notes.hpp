// Tells what the automatic warm-up met and did, from the file that it left beside each chain.
#pragma once

#include <string>
#include <vector>

#include "tools/cli/fit.hpp"

namespace stan_math_like::detail::cli {

/// A paragraph each on other modes, restarts and centring, where there were any.
std::vector<std::string> on_warm_up(const fit& run);

}  // namespace stan_math_like::detail::cli
