// Whole files, and the temporary folders that hold them.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace stan_math_like::detail {

/// Nothing if the file cannot be opened, and `errno` then says why.
std::optional<std::string> read_file(const std::filesystem::path& path);
inline std::string file_content(const std::filesystem::path& path) { return read_file(path).value_or(""); }

/// Changes with the file's content. Nothing unless it is a regular file: a pipe can be read only once.
std::optional<std::size_t> hash_of_file(const std::filesystem::path& path);

/// If not, `errno` says why.
bool can_write_in(const std::filesystem::path& folder);

/// A private folder in the cache, removed with this object. Making one clears those that killed processes left.
class scratch_folder {
 public:
  scratch_folder();
  ~scratch_folder();
  scratch_folder(const scratch_folder&) = delete;
  scratch_folder& operator=(const scratch_folder&) = delete;

  std::filesystem::path operator/(std::string_view name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

}  // namespace stan_math_like::detail
