// Builds a model from generated C++, through the system's compiler with the flags of make/models.mk.
#pragma once

#include "tools/cli/builder.hpp"

namespace stan_math_like::detail::cli {

/// The content of the executable or library, from the cache if it is there. Warnings and notes go to stderr.
std::string built_through_cpp(const program_source& source, const build_settings& settings);

}  // namespace stan_math_like::detail::cli
