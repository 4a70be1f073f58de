// Finds the name that a misspelt one was meant to be.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace stan_math_like::detail {

/// "Did you mean ...?" for the closest of `known`; empty if none is close.
std::string suggest_name(std::string_view name, const std::vector<std::string>& known);

}  // namespace stan_math_like::detail
