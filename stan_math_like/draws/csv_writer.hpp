// Writes a Stan CSV file so that, whenever the process stops, the file ends with a whole line.
#pragma once

#include <chrono>
#include <cstddef>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "stan_math_like/support/csv_field.hpp"

namespace stan_math_like::detail {

/// Makes the signals that stop a run wait for the writes under way, and a file size limit an error. For a program's
/// `main`.
void finish_writes_before_stopping();

/// Each call throws std::runtime_error, naming the file, if it cannot be written.
class csv_writer {
 public:
  enum class opening {
    empty,
    /// Leaves the content until `cut_to`, and refuses a file that another writer holds in this way.
    hold,
    /// As `empty`, for a small file that bears no rank's mark.
    replace,
  };

  /// Creates the file if need be. Numbers get `digits` significant digits. A lone rank holds each of its files, and
  /// refuses those of the other ranks.
  csv_writer(std::string path, int digits, opening how = opening::empty);
  /// Saves what it can without throwing. Only `close` tells whether all was written.
  ~csv_writer();
  csv_writer(const csv_writer&) = delete;
  csv_writer& operator=(const csv_writer&) = delete;

  /// Writes each line of `text` as a comment.
  void comment(std::string_view text);
  /// Writes `text` as it is; it must be whole lines.
  void lines(std::string_view text);
  void header(const std::vector<std::string>& names);
  /// One row, from runs of values that are not all empty.
  void row(std::initializer_list<std::span<const double>> runs);

  /// Drops all but the first `length` bytes, which must be there, and writes on from them.
  void cut_to(std::size_t length);
  /// Waits until all that was written is on the disk, and returns its length.
  std::size_t commit();

  void flush();
  /// A file whose name has no extension is then copied to NAME.csv, which is the name that CmdStan gives it.
  void close();

 private:
  friend void write_text_file(const std::string& path, std::string_view text);

  void close_file();
  char* room_for(std::size_t bytes);
  /// Returns 0 or an errno.
  int write_pending() noexcept;

  std::string path_;
  int digits_;
  int descriptor_ = -1;
  std::vector<char> buffer_;
  std::size_t pending_ = 0;
  std::size_t written_ = 0;
  std::chrono::steady_clock::time_point last_flush_;
};

/// Creates or replaces a small file.
void write_text_file(const std::string& path, std::string_view text);

}  // namespace stan_math_like::detail
