// Keeps built models, so that a program is compiled once.
//
// An entry is one file, replaced atomically, that holds its whole key and a checksum. So a damaged entry, a clash of
// hashes or another process's work can cost a rebuild, and never give a wrong model.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace stan_math_like::detail::cli {

class model_cache {
 public:
  explicit model_cache(std::filesystem::path folder, std::uintmax_t most_bytes = std::uintmax_t{512} << 20);

  std::optional<std::string> find(std::string_view key) const;
  /// Evicts the entries used longest ago to stay within the bound. A failure to write is not an error.
  void store(std::string_view key, std::string_view content) const;

 private:
  std::filesystem::path entry_path(std::string_view key) const;
  void evict() const;

  std::filesystem::path folder_;
  std::uintmax_t most_bytes_;
};

}  // namespace stan_math_like::detail::cli
