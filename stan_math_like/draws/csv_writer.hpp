// Writes a Stan CSV file so that, whenever the process stops, the file ends with a whole line.
#pragma once

#include <chrono>
#include <cstddef>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "stan_math_like/platform/output_file.hpp"
#include "stan_math_like/support/csv_field.hpp"

namespace stan_math_like::detail {

/// Each call throws std::runtime_error, naming the file, if it cannot be written.
class csv_writer {
 public:
  enum class opening {
    empty,
    /// Leaves the content until `cut_to`, and refuses a file that another writer holds in this way.
    hold,
  };

  /// Creates the file if need be. Numbers get `digits` significant digits. A lone rank holds each of its files, and
  /// refuses those of the other ranks.
  csv_writer(const std::string& path, int digits, opening how = opening::empty);
  /// Saves what it can without throwing. Only `close` tells whether all was written.
  ~csv_writer();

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
  char* room_for(std::size_t bytes);

  output_file file_;
  int digits_;
  std::vector<char> buffer_;
  std::size_t pending_ = 0;
  std::chrono::steady_clock::time_point last_flush_;
};

}  // namespace stan_math_like::detail
