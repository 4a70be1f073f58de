// Turns a Stan program into an executable or a shared library: a copy of the runner, with the program attached.
//
// All that it needs is found from where this command lies, so an installation can be moved.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <utility>

#include "stan_math_like/platform/files.hpp"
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
  /// Through generated C++ and the system's compiler, as STANFUSE_BACKEND=cpp asks too.
  bool cpp = false;
  /// The OpenCL platform and device that the model uses unless it is told otherwise.
  std::optional<std::pair<int, int>> device;
};

/// Writes the model to `output`. Warnings and notes go to stderr.
void build_model(const program_source& source, const std::filesystem::path& output,
                 const build_settings& settings = {});

/// Gives the path of a model that runs for as long as `scratch` lasts, and is no copy of the runner.
std::string model_to_run(const program_source& source, const scratch_folder& scratch);

/// Makes a file executable for whoever the umask let read it.
void let_readers_run(const std::filesystem::path& file);

/// Where this command really lies.
std::filesystem::path command_path();

/// A part of the installation, such as "lib/stanfuse/runner". Throws std::runtime_error if it is missing.
std::filesystem::path installed(const char* part);

}  // namespace stan_math_like::detail::cli
