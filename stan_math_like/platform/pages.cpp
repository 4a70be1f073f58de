#include "stan_math_like/platform/pages.hpp"

#include <fcntl.h>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <memory>

namespace stan_math_like::detail {
namespace {

bool write_all(int file, std::span<char> bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(file, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) bytes = bytes.subspan(count);
  }
  return true;
}

}  // namespace

std::size_t physical_memory_bytes() {
  return static_cast<std::size_t>(::sysconf(_SC_PHYS_PAGES)) * ::sysconf(_SC_PAGESIZE);
}

std::span<char> whole_pages_in(void* first, std::size_t bytes) {
  const auto page = static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));
  if (std::align(page, page, first, bytes) == nullptr) return {};
  return {static_cast<char*>(first), bytes / page * page};
}

std::error_code move_pages_to_file(std::span<char> pages) {
  std::error_code error;
  std::string path = std::filesystem::temp_directory_path(error) / "stanfuse-data-XXXXXX";
  if (error) return error;
  const int file = ::mkostemp(path.data(), O_CLOEXEC);
  const bool written = file >= 0 && ::unlink(path.c_str()) == 0 && write_all(file, pages);
  const bool lost = written && ::mmap(pages.data(), pages.size(), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file,
                                      0) == MAP_FAILED;
  error.assign(errno, std::generic_category());
  if (file >= 0) ::close(file);
  if (lost) throw std::system_error(error, "cannot map data from a file in TMPDIR");
  return written ? std::error_code() : error;
}

void release_pages(std::span<char> pages) { ::madvise(pages.data(), pages.size(), MADV_DONTNEED); }
void release_free_memory() { ::malloc_trim(0); }

}  // namespace stan_math_like::detail
