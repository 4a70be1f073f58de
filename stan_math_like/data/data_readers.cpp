#include "stan_math_like/data/data_readers.hpp"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <istream>

#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

constexpr std::size_t data_piece_size = std::size_t{1} << 18;

bool is_decimal_digit(char letter) { return letter >= '0' && letter <= '9'; }
bool is_data_blank(char letter) { return letter == ' ' || letter == '\n' || letter == '\r' || letter == '\t'; }

/// Returns the end of a number that JSON and R both allow, or null. The text ends in a zero byte, at `end`.
const char* read_plain_number(const char* start, const char* end, double& value) {
  const char* const digits = *start == '-' ? start + 1 : start;
  const char* stop = digits;
  std::uint64_t whole = 0;
  while (is_decimal_digit(*stop)) whole = 10 * whole + (*stop++ - '0');
  if (stop == digits || (*digits == '0' && stop > digits + 1)) return nullptr;
  if (*stop != '.' && (*stop | 0x20) != 'e' && stop - digits < 16) {
    value = digits == start ? static_cast<double>(whole) : -static_cast<double>(whole);
    return stop;
  }
  if (*stop == '.' && !is_decimal_digit(stop[1])) return nullptr;
  const auto parsed = std::from_chars(start, end, value);
  return parsed.ec == std::errc() ? parsed.ptr : nullptr;
}

}  // namespace

data_text::data_text(std::istream& input)
    : input_(input), buffer_(std::size_t{1} << 16), next_(buffer_.data()), end_(next_) {
  refill();
  if (std::string_view(next_, end_).starts_with("\xEF\xBB\xBF")) next_ += 3;
}

std::size_t data_text::take_further_numbers(data_entry& entry) {
  std::size_t count = 0;
  for (const char* at = next_; *at == ','; next_ = at, ++count) {
    while (is_data_blank(*++at)) {
    }
    double value = 0;
    at = read_plain_number(at, end_, value);
    // After a blank, R's `:` may yet make the number the start of a range.
    if (at == nullptr || (*at != ',' && *at != ']' && *at != ')')) break;
    append_value(entry, value);
  }
  return count;
}

std::string data_text::place() const {
  const std::string_view read(buffer_.data(), next_);
  const std::size_t last = read.rfind('\n');
  return concat("line ", line_ + std::count(read.begin(), read.end(), '\n'), ", column ",
                last == std::string_view::npos ? Tell() - line_start_ + 1 : read.size() - last);
}

void data_text::refill() {
  const std::string_view read(buffer_.data(), next_);
  for (std::size_t at = 0; (at = read.find('\n', at)) != std::string_view::npos; ++line_)
    line_start_ = consumed_ + ++at;
  consumed_ = Tell();
  input_.read(buffer_.data(), static_cast<std::streamsize>(buffer_.size() - 1));
  buffer_[input_.gcount()] = '\0';
  next_ = buffer_.data();
  end_ = next_ + input_.gcount();
}

void append_value(data_entry& entry, double value) {
  if (entry.pieces.empty()) entry.pieces.emplace_back();
  if (entry.pieces.back().size() == data_piece_size) entry.pieces.emplace_back().reserve(data_piece_size);
  entry.pieces.back().push_back(value);
}

std::vector<double> join_pieces(data_entry& entry) {
  std::vector<std::vector<double>> pieces = std::move(entry.pieces);
  if (pieces.size() == 1) return std::move(pieces.front());
  std::vector<double> values;
  values.reserve(pieces.size() * data_piece_size);
  for (std::vector<double>& piece : pieces) {
    values.insert(values.end(), piece.begin(), piece.end());
    piece = std::vector<double>();
  }
  return values;
}

}  // namespace stan_math_like::detail
