// Turns a Stan program into an executable, through the system's C++ compiler.
//
// The headers, the library and the compiler's flags (make/models.mk) are found from where this command lies, so an
// installation can be moved.
#pragma once

#include <filesystem>
#include <string>

#include "tools/compiler/compiler.hpp"

namespace stan_math_like::detail::cli {

/// A Stan program as the user named it.
struct program_source {
  std::string path;
  compiler::options options;
};

/// Writes the executable to `output`, from the cache if it is there. Warnings and notes go to stderr.
void build_model(const program_source& source, const std::filesystem::path& output);

}  // namespace stan_math_like::detail::cli
