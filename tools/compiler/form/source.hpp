// The text of a program and its included files, and messages that point into it.
#pragma once

#include <cstddef>
#include <deque>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail::compiler {

/// Limits past which a program is refused. The last two bound the recursion of every pass.
inline constexpr std::size_t max_source_bytes = std::size_t{4} << 20;
inline constexpr int max_include_depth = 32;
inline constexpr int max_dimensions = 16;
inline constexpr int max_nesting = 200;
inline constexpr int max_expression_depth = 500;

/// A fault in the program. `what()` is the finished message: the place, the cause, the source line and a caret.
class error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct location {
  int file = 0;
  int line = 1;
  /// Bytes from the start of the file.
  std::size_t offset = 0;
};

struct source_file {
  std::string path;
  /// What messages call it.
  std::string name;
  std::string text;
};

class sources {
 public:
  /// The first file added is the program; the rest are its includes. Returns the file's number.
  int add(source_file file);
  const source_file& operator[](int file) const { return files_[file]; }
  int size() const { return static_cast<int>(files_.size()); }
  std::vector<source_file> all() const { return {files_.begin(), files_.end()}; }

  /// Throws `error`. The hint follows the source line.
  [[noreturn]] void fail(location at, std::string_view cause, std::string_view hint = {}) const;
  void warn(location at, std::string_view cause);
  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  std::string place(location at) const;

  std::deque<source_file> files_;  // A deque, since tokens point into the texts.
  std::vector<std::string> warnings_;
};

/// The content of a file, or as much as shows it to be over the size limit. Throws `error` if it cannot be read.
std::string read_source(const std::string& path);

/// "Did you mean ...?" for the closest of `known`; empty if none is close.
std::string suggestion(std::string_view name, const std::vector<std::string>& known);

std::string join(const std::vector<std::string>& parts, std::string_view separator = ", ");

/// The non-empty pieces between separators.
std::vector<std::string_view> split(std::string_view text, char separator);

/// Whether `word` is one of the space-separated `words`.
bool is_one_of(std::string_view word, std::string_view words);

}  // namespace stan_math_like::detail::compiler
