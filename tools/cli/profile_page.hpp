// The profile as one HTML page, with charts and the program's source.
#pragma once

#include <string>

#include "tools/cli/profile_report.hpp"

namespace stan_math_like::detail::cli {

std::string profile_page(const profile_report& report);

}  // namespace stan_math_like::detail::cli
