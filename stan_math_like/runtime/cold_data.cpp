#include "stan_math_like/runtime/cold_data.hpp"

#include <algorithm>
#include <cstdio>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "stan_math_like/mpi/ranks.hpp"
#include "stan_math_like/platform/pages.hpp"
#include "stan_math_like/platform/thread_state.hpp"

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

/// Where no file can be written, the values stay in memory.
void move_to_file(const buffer& values) {
  const std::span<char> pages = whole_pages_in(values.memory, values.size * sizeof(double));
  if (pages.empty()) return;
  const std::error_code error = move_pages_to_file(pages);
  if (!error) cold().mapped.push_back(pages);
  if (error && !std::exchange(cold().has_warned, true)) {
    std::fprintf(stderr, "Warning: rank %d keeps all data in memory, since it cannot write a file in TMPDIR: %s\n",
                 this_rank(), error.message().c_str());
  }
}

}  // namespace

setting_data_aside::setting_data_aside() { this_thread.is_setting_data_aside = true; }
setting_data_aside::~setting_data_aside() { this_thread.is_setting_data_aside = false; }

void set_aside_if_wanted(const array& data) {
  if (!this_thread.is_setting_data_aside || data.size() < least_size_to_set_aside) return;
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
  release_free_memory();
}

}  // namespace stan_math_like::detail
