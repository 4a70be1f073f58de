#include "stan_math_like/runtime/cold_data.hpp"

#include <fcntl.h>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <map>
#include <memory>
#include <span>
#include <stdexcept>
#include <vector>

#include "stan_math_like/mpi/ranks.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

constexpr std::size_t least_size_to_set_aside = 16384;

struct cold_array {
  array whole;
  std::map<std::size_t, array> own_rows{};  // By the rows of the whole.
};

struct cold_store {
  std::map<const node*, cold_array> arrays;
  std::vector<std::span<char>> mapped;
  bool has_warned = false;
};

/// Never destroyed: memory that maps a file must not go back to the allocator.
cold_store& cold() {
  static auto* const store = new cold_store;
  return *store;
}

constinit thread_local bool is_setting_aside = false;

std::span<char> whole_pages_of(const buffer& values) {
  const auto page = static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));
  void* first = values.memory;
  std::size_t bytes = values.size * sizeof(double);
  if (std::align(page, page, first, bytes) == nullptr) return {};
  return {static_cast<char*>(first), bytes / page * page};
}

bool write_all(int file, std::span<char> bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(file, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) bytes = bytes.subspan(count);
  }
  return true;
}

/// Where no file can be written, the values stay in memory.
void move_to_file(const buffer& values) {
  const std::span<char> pages = whole_pages_of(values);
  if (pages.empty()) return;
  std::error_code ignored;
  std::string path = std::filesystem::temp_directory_path(ignored) / "stanfuse-data-XXXXXX";
  const int file = ignored ? -1 : ::mkostemp(path.data(), O_CLOEXEC);
  const bool written = file >= 0 && ::unlink(path.c_str()) == 0 && write_all(file, pages);
  if (!written && !std::exchange(cold().has_warned, true)) {
    std::fprintf(stderr, "Warning: rank %d keeps all data in memory, since it cannot write a file in TMPDIR: %s\n",
                 this_rank(), ignored ? ignored.message().c_str() : std::strerror(errno));
  }
  const bool lost = written && ::mmap(pages.data(), pages.size(), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file,
                                      0) == MAP_FAILED;
  const int error = errno;
  if (file >= 0) ::close(file);
  if (lost) throw std::runtime_error(concat("cannot map data from a file in TMPDIR: ", std::strerror(error)));
  if (written) cold().mapped.push_back(pages);
}

void release_pages(std::span<char> pages) { ::madvise(pages.data(), pages.size(), MADV_DONTNEED); }

}  // namespace

setting_data_aside::setting_data_aside() { is_setting_aside = true; }
setting_data_aside::~setting_data_aside() { is_setting_aside = false; }

void set_aside_if_wanted(const array& data) {
  if (!is_setting_aside || data.size() < least_size_to_set_aside) return;
  if (cold().arrays.emplace(data.get(), cold_array{data}).second) move_to_file(data->storage);
}

array own_rows_of_data(const node& data, std::size_t rows) {
  const auto found = cold().arrays.find(&data);
  if (found == cold().arrays.end()) return {};
  array& part = found->second.own_rows[rows];
  if (part) return part;

  const auto [first, end] = own_share(rows);
  part = array::uninitialized(end - first, data.size() / rows);
  for (std::size_t c = 0; c < part.cols(); ++c)
    std::copy_n(data.storage.values() + c * rows + first, part.rows(), part->storage.values() + c * part.rows());
  mark_as_data(*part.get());
  // Most plans read only the copies that they derive from it.
  move_to_file(part->storage);
  std::for_each(cold().mapped.begin(), cold().mapped.end(), release_pages);
  return part;
}

void release_data_pages() {
  std::for_each(cold().mapped.begin(), cold().mapped.end(), release_pages);
  ::malloc_trim(0);
}

}  // namespace stan_math_like::detail
