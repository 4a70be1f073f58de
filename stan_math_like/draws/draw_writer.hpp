// A file of draws in either format. Whenever the process stops, all that reached the file can be read.
#pragma once

#include <chrono>
#include <cstddef>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "stan_math_like/platform/output_file.hpp"

namespace stan_math_like::detail {

/// Each call throws std::runtime_error, naming the file, if it cannot be written. The destructor saves what it can
/// without throwing, and only `close` tells whether all was written.
class draw_writer {
 public:
  enum class opening {
    empty,
    /// Leaves the content until `cut_to`, and refuses a file that another writer holds in this way.
    hold,
  };

  virtual ~draw_writer() = default;

  virtual void comment(std::string_view text) = 0;
  virtual void header(const std::vector<std::string>& names) = 0;
  /// One row, from runs of values that are not all empty.
  virtual void row(std::initializer_list<std::span<const double>> runs) = 0;

  /// Drops all but the first `length` bytes, which must be there, and writes on from them.
  virtual void cut_to(std::size_t length);
  /// Waits until all that was written is on the disk, and returns its length.
  std::size_t commit();

  void flush();
  virtual void close() = 0;

 protected:
  /// Creates the file if need be. A lone rank holds each of its files, and refuses those of the other ranks.
  draw_writer(const std::string& path, opening how);

  /// Whether rows have waited long enough.
  bool is_flush_due() const;

  output_file file_;

 private:
  virtual void write_pending() = 0;

  std::chrono::steady_clock::time_point last_flush_;
};

/// Arrow if the name ends in `.arrow`; else Stan CSV, whose numbers get `digits` significant digits.
std::unique_ptr<draw_writer> open_draws(const std::string& path, int digits,
                                        draw_writer::opening how = draw_writer::opening::empty);

}  // namespace stan_math_like::detail
