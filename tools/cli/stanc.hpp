// The flags of Stan's compiler, `stanc`, as its clients use them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tools/compiler/pedantic/pedantic.hpp"

namespace stan_math_like::detail::cli {

/// The release whose language, arguments and files we follow. Clients choose features by it.
inline constexpr std::string_view cmdstan_version = "2.39.0";

struct build_flags {
  compiler::options options;
  compiler::scrutiny checks;
};

/// From the STANCFLAGS of a build. Throws std::invalid_argument, naming it, for a flag that is not supported there.
build_flags options_from_stanc_flags(const std::vector<std::string>& words);

void run_stanc(const std::vector<std::string>& words);

}  // namespace stan_math_like::detail::cli
