// A folder that CmdStanPy, CmdStanR and BridgeStan take for their own: a makefile, and CmdStan's programs.
//
// The folder holds no logic. Its makefile and scripts call `stanfuse cmdstan-tool NAME ...`, so it follows an upgrade.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace stan_math_like::detail::cli {

/// Refuses a folder that holds anything but an earlier home, whose make/local is kept.
void write_cmdstan_home(const std::filesystem::path& folder);

inline constexpr std::string_view cmdstan_tool_word = "cmdstan-tool";

/// Acts as `stanc`, `stansummary`, `diagnose` or the makefile's recipe, `make`. Throws on any failure.
void run_cmdstan_tool(std::string_view name, const std::vector<std::string>& words);

}  // namespace stan_math_like::detail::cli
