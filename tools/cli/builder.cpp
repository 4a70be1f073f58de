#include "tools/cli/builder.hpp"

#include <fstream>
#include <iostream>
#include <stdexcept>

#include "stan_math_like/platform/environment.hpp"
#include "stan_math_like/platform/files.hpp"
#include "stan_math_like/platform/output_file.hpp"
#include "stan_math_like/platform/process.hpp"
#include "stan_math_like/platform/shared_library.hpp"
#include "stan_math_like/support/text.hpp"
#include "tools/cli/cpp_builder.hpp"
#include "tools/compiler/front_end.hpp"
#include "tools/runner/attachment.hpp"

namespace stan_math_like::detail::cli {
namespace {

namespace fs = std::filesystem;

bool builds_through_cpp(const program_source& source, const build_settings& settings) {
  const std::string named(environment("STANFUSE_BACKEND"));
  if (!named.empty() && named != "cpp" && named != "runner") {
    throw std::invalid_argument(concat("STANFUSE_BACKEND is '", named, "', but must be runner or cpp"));
  }
  return settings.cpp || named == "cpp" || !source.options.user_header.empty();
}

/// Checks the program as the runner will see it, and gives the bytes to attach.
std::string checked_attachment(const program_source& source, const build_settings& settings) {
  const auto form = compiler::form_of({compiler::load(source.path, source.options)}, source.options);
  for (const std::string& warning : form->files.warnings()) std::cerr << warning << '\n';
  return attached_bytes(runner::attachment{form->files.all(), source.options, settings.device});
}

/// The runner of a wheel finds TBB beside itself, and has room in its search path for where that is.
void name_folder_of_libraries(std::string& runner, const std::string& folder) {
  const std::size_t room = runner.find("/stanfuse-folder000");
  if (room == std::string::npos || folder.find_first_of(":$") != std::string::npos) return;
  if (room + folder.size() < runner.find('\0', room)) runner.replace(room, folder.size() + 1, folder + '\0');
}

std::string built_on_runner(const program_source& source, const build_settings& settings) {
  const std::string program = checked_attachment(source, settings);
  const fs::path blank = installed(settings.shared ? "lib/stanfuse/runner.so" : "lib/stanfuse/runner");
  const auto size = static_cast<std::streamsize>(fs::file_size(blank));
  std::string bytes(size + program.size(), '\0');
  if (!std::ifstream(blank, std::ios::binary).read(bytes.data(), size)) {
    throw std::runtime_error(concat("cannot read '", blank.string(), '\''));
  }
  name_folder_of_libraries(bytes, blank.parent_path());
  program.copy(bytes.data() + size, program.size());
  return bytes;
}

/// Replaces the file whole, which also works while an older build is running.
void install_executable(std::string_view executable, const fs::path& output) {
  if (fs::exists(output) && !fs::is_regular_file(output)) {
    throw std::runtime_error(concat("cannot write '", output.string(), "': it is not a regular file"));
  }
  if (!write_atomically(output, executable)) {
    std::error_code ignored;
    const bool has_folder = fs::is_directory(fs::absolute(output).parent_path(), ignored);
    throw std::runtime_error(concat("cannot write '", output.string(), "': ",
                                    has_folder ? "the folder is read-only or the disk is full" : "no such folder"));
  }
  let_readers_run(output);
}

}  // namespace

void let_readers_run(const fs::path& file) {
  const auto readers = static_cast<unsigned>(fs::status(file).permissions()) & 0444U;
  fs::permissions(file, static_cast<fs::perms>(readers >> 2), fs::perm_options::add);
}

fs::path command_path() { return fs::read_symlink(own_executable); }

fs::path installed(const char* part) {
  fs::path path = command_path().parent_path().parent_path() / part;
  if (!fs::exists(path)) throw std::runtime_error(concat("stanfuse is not fully installed: no ", path.string()));
  return path;
}

std::string model_to_run(const program_source& source, const scratch_folder& scratch) {
  std::string path = scratch / "model";
  if (builds_through_cpp(source, {})) {
    build_model(source, path);
  } else {
    write_text_file(path + program_file_ending, checked_attachment(source, {}));
    fs::create_symlink(installed("lib/stanfuse/runner"), path);
  }
  return path;
}

void build_model(const program_source& source, const fs::path& output, const build_settings& settings) {
  std::error_code missing;
  if (fs::equivalent(source.path, output, missing) || output.extension() == ".stan") {
    throw std::runtime_error(concat("the executable would replace the Stan program '", output.string(), "'; use -o"));
  }
  install_executable((builds_through_cpp(source, settings) ? built_through_cpp : built_on_runner)(source, settings),
                     output);
}

}  // namespace stan_math_like::detail::cli
