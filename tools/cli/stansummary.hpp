// CmdStan's `stansummary` and `diagnose`: their flags and columns, over the figures of `stanfuse summary`.
#pragma once

#include <string>
#include <vector>

namespace stan_math_like::detail::cli {

void run_stansummary(const std::vector<std::string>& words);
void run_diagnose(const std::vector<std::string>& words);

}  // namespace stan_math_like::detail::cli
