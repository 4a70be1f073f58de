#include "stan_math_like/platform/files.hpp"

#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <sstream>
#include <stdexcept>

#include "stan_math_like/platform/environment.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

namespace fs = std::filesystem;

}  // namespace

std::optional<std::string> read_file(const fs::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) return std::nullopt;
  std::ostringstream content;
  content << file.rdbuf();
  return std::move(content).str();
}

std::optional<std::size_t> hash_of_file(const fs::path& path) {
  std::error_code missing;
  if (!fs::is_regular_file(path, missing)) return std::nullopt;
  std::ifstream file(path, std::ios::binary);
  std::string block(std::size_t{1} << 16, ' ');
  std::size_t hash = 0;
  while (file.read(block.data(), std::ssize(block)).gcount() > 0) {
    hash = 31 * hash + std::hash<std::string_view>()(std::string_view(block).substr(0, file.gcount()));
  }
  return hash;
}

bool can_write_in(const fs::path& folder) { return ::access(folder.c_str(), W_OK | X_OK) == 0; }

scratch_folder::scratch_folder() {
  // The user may keep files of their own there, so only names of our making are removed.
  constexpr std::string_view scratch_prefix = "stanfuse-";
  const fs::path parent = cache_folder("scratch");
  // A program that is running does not need its file, so no folder this old is of use to anyone.
  const auto stale = fs::file_time_type::clock::now() - std::chrono::hours(24);
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(parent, ignored)) {
    const bool is_ours = entry.path().filename().string().starts_with(scratch_prefix);
    if (is_ours && entry.last_write_time(ignored) < stale) fs::remove_all(entry, ignored);
  }
  std::string name = parent / concat(scratch_prefix, "XXXXXX");
  if (::mkdtemp(name.data()) == nullptr) {
    throw std::runtime_error(concat("cannot make a folder in '", parent.string(), "': ", std::strerror(errno)));
  }
  path_ = name;
}

scratch_folder::~scratch_folder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace stan_math_like::detail
