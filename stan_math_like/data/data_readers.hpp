// The readers of the data formats, and the stream that JSON and R dumps share. Neither holds the text, or seeks in it.
#pragma once

#include <cstddef>
#include <iosfwd>
#include <string>
#include <string_view>
#include <vector>

#include "stan_math_like/data/data.hpp"

namespace stan_math_like::detail {

/// How deep brackets may be nested.
inline constexpr std::size_t data_depth_limit = 200;

inline constexpr std::string_view pandas_advice =
    "From pandas, save to_dict(\"list\"), or to_numpy().tolist() for a matrix";

/// Text after any byte-order mark, with the line and column of the next character. It is a stream for RapidJSON too.
class data_text {
 public:
  using Ch = char;

  explicit data_text(std::istream& input);

  /// Zero at the end.
  char Peek() const { return *next_; }
  char Take() {
    const char taken = *next_;
    if (next_ != end_ && ++next_ == end_) refill();
    return taken;
  }
  std::size_t Tell() const { return consumed_ + (next_ - buffer_.data()); }

  // RapidJSON's writing half, which only in-place parsing calls.
  char* PutBegin() { return nullptr; }
  void Put(char /*unused*/) {}
  std::size_t PutEnd(char* /*unused*/) { return 0; }

  /// Appends each further `, NUMBER` of a list that is plainly spelt and lies whole in the buffer, and counts them.
  /// This is where a large file's time goes. Anything else is left for the caller's parser.
  std::size_t take_further_numbers(data_entry& entry);

  /// The next characters, as far as they have been read.
  std::string_view ahead() const { return {next_, end_}; }
  bool at_end() const { return next_ == end_; }
  std::string place() const;

 private:
  void refill();

  std::istream& input_;
  std::vector<char> buffer_;
  const char* next_;
  const char* end_;
  // These three hold for the start of the buffer.
  std::size_t consumed_ = 0;
  std::size_t line_ = 1;
  std::size_t line_start_ = 0;
};

void append_value(data_entry& entry, double value);

/// The values in one array. Each piece is freed as it is copied, so the numbers are never held twice.
std::vector<double> join_pieces(data_entry& entry);

/// Each throws std::invalid_argument, naming `origin`, the line and the column, if the text is not of its format.
data_entries read_json(data_text& text, std::string_view origin);
data_entries read_dump(data_text& text, std::string_view origin);
/// Throws std::invalid_argument, or std::system_error if the file cannot be read.
data_entries read_npz(const std::string& path, std::string_view origin);

}  // namespace stan_math_like::detail
