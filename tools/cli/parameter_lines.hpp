// Where a program declares and uses each of its parameters.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "tools/cli/builder.hpp"

namespace stan_math_like::detail::cli {

/// The line of the declaration, then those on which the log density reads it: "12", or "3 of 'priors.stan'".
using parameter_lines = std::map<std::string, std::vector<std::string>>;

parameter_lines lines_of_parameters(const program_source& source);

}  // namespace stan_math_like::detail::cli
