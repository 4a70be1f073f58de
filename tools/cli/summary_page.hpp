// `stanfuse summary --html`: the table and the advice, and a trace and a density plot for each variable.
#pragma once

#include <string>
#include <vector>

#include "tools/cli/fit.hpp"

namespace stan_math_like::detail::cli {

/// `run` was summarised for `variables`, and `table` is its table with the heading.
std::string summary_page(const fit& run, const std::vector<std::string>& variables,
                         const std::vector<std::vector<std::string>>& table);

}  // namespace stan_math_like::detail::cli
