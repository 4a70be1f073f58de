// A file's bytes in memory, read only where they are used.
#pragma once

#include <string>
#include <string_view>

namespace stan_math_like::detail {

class file_view {
 public:
  /// Throws std::system_error if it is no regular file with content, or cannot be read.
  explicit file_view(const std::string& path);
  ~file_view();
  file_view(const file_view&) = delete;
  file_view& operator=(const file_view&) = delete;

  std::string_view bytes() const { return bytes_; }

 private:
  std::string_view bytes_;
};

}  // namespace stan_math_like::detail
