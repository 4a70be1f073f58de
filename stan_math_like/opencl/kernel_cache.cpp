#include "stan_math_like/opencl/kernel_cache.hpp"

#include <filesystem>

#include "stan_math_like/platform/environment.hpp"
#include "stan_math_like/platform/files.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

constexpr std::uintmax_t most_cache_bytes = std::uintmax_t{256} << 20;

std::string binary_path(const std::string& key) {
  return concat(cache_folder("opencl"), '/', std::hash<std::string>{}(key), ".bin");
}

/// A file is its checksum, a newline, the key and the binary.
std::string checksum_line(std::string_view content) { return concat(std::hash<std::string_view>{}(content), '\n'); }

}  // namespace

std::vector<unsigned char> load_kernel_binary(const std::string& key) {
  const std::string all = file_content(binary_path(key));
  const std::string_view content = std::string_view(all).substr(all.find('\n') + 1);
  if (!all.starts_with(checksum_line(content)) || !content.starts_with(key)) return {};
  return {content.begin() + key.size(), content.end()};
}

void save_kernel_binary(const std::string& key, const std::vector<unsigned char>& binary) {
  const std::string content = key + std::string(binary.begin(), binary.end());
  write_atomically(binary_path(key), checksum_line(content) + content);
}

std::string prepare_pocl_cache() {
  namespace fs = std::filesystem;
  const fs::path root = cache_folder("opencl");
  std::error_code ignored;
  std::uintmax_t bytes = 0;
  bool crashed = false;
  for (fs::recursive_directory_iterator at(root, ignored); at != fs::end(at); at.increment(ignored)) {
    if (const std::uintmax_t size = at->file_size(ignored); !ignored) bytes += size;
    crashed |= at->path().extension() == ".launching" && crash_mark::is_abandoned(at->path());
  }
  if (crashed || bytes > most_cache_bytes) fs::remove_all(root, ignored);
  return cache_folder("opencl") + "/pocl";
}

first_launch_guard::first_launch_guard() : crash_mark(cache_folder("opencl"), ".launching") {}

}  // namespace stan_math_like::detail
