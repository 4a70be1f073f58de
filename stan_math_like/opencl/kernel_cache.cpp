#include "stan_math_like/opencl/kernel_cache.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <iterator>

#include "stan_math_like/platform/environment.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

constexpr std::uintmax_t most_cache_bytes = std::uintmax_t{256} << 20;

std::string binary_path(const std::string& key) {
  return concat(cache_folder("opencl"), '/', std::hash<std::string>{}(key), ".bin");
}

/// A file is its checksum, a newline, the key and the binary.
std::string checksum_line(std::string_view content) { return concat(std::hash<std::string_view>{}(content), '\n'); }

/// The guard holds a lock on its mark, which ends with its process.
bool is_abandoned(const std::filesystem::path& mark) {
  const int file = ::open(mark.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return false;
  char written = 0;
  const bool abandoned =
      ::flock(file, LOCK_SH | LOCK_NB) == 0 && ::read(file, &written, 1) == 1 && ::access(mark.c_str(), F_OK) == 0;
  ::close(file);
  return abandoned;
}

}  // namespace

std::vector<unsigned char> load_kernel_binary(const std::string& key) {
  std::ifstream file(binary_path(key), std::ios::binary);
  const std::string all(std::istreambuf_iterator<char>(file), {});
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
    crashed |= at->path().extension() == ".launching" && is_abandoned(at->path());
  }
  if (crashed || bytes > most_cache_bytes) fs::remove_all(root, ignored);
  return cache_folder("opencl") + "/pocl";
}

first_launch_guard::first_launch_guard()
    : path_(concat(cache_folder("opencl"), '/', ::gettid(), ".launching")),
      file_(::open(path_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600)) {
  // The mark counts only once it holds a byte, so no one can find it between its making and its locking.
  if (file_ >= 0 && (::flock(file_, LOCK_EX) != 0 || ::write(file_, "1", 1) != 1)) ::unlink(path_.c_str());
}

first_launch_guard::~first_launch_guard() {
  if (file_ < 0) return;
  ::unlink(path_.c_str());
  ::close(file_);
}

}  // namespace stan_math_like::detail
