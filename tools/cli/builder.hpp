// Turns a Stan program into an executable or a shared library, through the system's C++ compiler.
//
// The headers, the library and the compiler's flags (make/models.mk) are found from where this command lies, so an
// installation can be moved.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <utility>

#include "tools/compiler/compiler.hpp"

namespace stan_math_like::detail::cli {

/// A Stan program as the user named it.
struct program_source {
  std::string path;
  compiler::options options;
};

struct build_settings {
  /// A library with BridgeStan's ABI, in place of an executable.
  bool shared = false;
  /// The OpenCL platform and device that the model uses unless it is told otherwise.
  std::optional<std::pair<int, int>> device;
};

/// Writes the model to `output`, from the cache if it is there. Warnings and notes go to stderr.
void build_model(const program_source& source, const std::filesystem::path& output,
                 const build_settings& settings = {});

/// Makes a file executable for whoever the umask let read it.
void let_readers_run(const std::filesystem::path& file);

/// Where this command really lies.
std::filesystem::path command_path();

}  // namespace stan_math_like::detail::cli
