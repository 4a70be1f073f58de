#include "stan_math_like/platform/file_view.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <system_error>

namespace stan_math_like::detail {

file_view::file_view(const std::string& path) {
  const std::size_t size = std::filesystem::file_size(path);
  const int file = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const void* const first = file < 0 ? MAP_FAILED : ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file, 0);
  const int error = errno;
  if (file >= 0) ::close(file);
  if (first == MAP_FAILED) throw std::system_error(error, std::generic_category());
  bytes_ = {static_cast<const char*>(first), size};
}

file_view::~file_view() { ::munmap(const_cast<char*>(bytes_.data()), bytes_.size()); }

}  // namespace stan_math_like::detail
