// The part of the summary's page that shows where divergent draws lie, for each pair of a few parameters.
#pragma once

#include "tools/cli/fit.hpp"
#include "tools/cli/html.hpp"

namespace stan_math_like::detail::cli {

/// With its heading. Empty if no draw diverged, or there is no pair.
markup pairs_plot(const fit& run);

}  // namespace stan_math_like::detail::cli
