// A file that ends with a whole line, whenever the process stops and whichever write fails.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace stan_math_like::detail {

/// Makes the signals that stop a run wait for the writes under way, and a file size limit an error. For a program's
/// `main`.
void finish_writes_before_stopping();

/// Each call throws std::runtime_error, naming the file, if it cannot be written.
class output_file {
 public:
  /// Creates the file if need be.
  output_file(std::string path, bool empties);
  ~output_file();
  output_file(const output_file&) = delete;
  output_file& operator=(const output_file&) = delete;

  const std::string& path() const { return path_; }

  /// Holds the file until it is closed. False if another writer does.
  bool take_lock();
  void write(std::string_view lines);
  /// Returns 0 or an errno.
  int try_to_write(std::string_view lines) noexcept;
  /// Drops all but the first `length` bytes, and writes on from them. False if the file is shorter.
  bool cut_to(std::size_t length);
  /// Waits until all that was written is on the disk, and returns its length.
  std::size_t commit();
  void close();

 private:
  std::string path_;
  int descriptor_;
  std::size_t written_ = 0;
};

[[noreturn]] void refuse_write(const std::string& path, std::string_view reason);

/// Creates or replaces a small file.
void write_text_file(const std::string& path, std::string_view text);

}  // namespace stan_math_like::detail
