#include "stan_math_like/support/number_text.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstring>

namespace stan_math_like::detail {
namespace {

/// The powers of ten that a double holds exactly.
constexpr auto exact_tens = [] {
  std::array<double, 23> powers{1};
  for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = 10 * powers[i - 1];
  return powers;
}();

/// With this many digits, one rounding moves the scaled value by less than `tie_margin`.
constexpr int most_quick_digits = 12;
constexpr double tie_margin = 1e-3;

static_assert(std::endian::native == std::endian::little, "figures are stored from the lowest byte up");
using sixteen_bytes = __uint128_t;

/// A decimal figure in each byte, the first in the lowest. Each step divides all lanes at once, by a reciprocal.
std::uint64_t eight_figures(std::uint64_t number) {
  const std::uint64_t fours = number / 10000 | (number % 10000) << 32;
  const std::uint64_t hundreds = (fours * 10486 >> 20) & 0x0000007f0000007f;
  const std::uint64_t pairs = hundreds | (fours - 100 * hundreds) << 16;
  const std::uint64_t tens = (pairs * 103 >> 10) & 0x000f000f000f000f;
  return tens | (pairs - 10 * tens) << 8;
}

/// Writes a magnitude that `%g` gives without an exponent. Returns null for any other, and where the last digit is in
/// doubt.
char* write_plain_magnitude(char* out, double magnitude, int digits) {
  if (digits > most_quick_digits || !(magnitude >= 1e-4 && magnitude < exact_tens[digits])) return nullptr;
  // 1233 / 4096 is log10(2), so this is the decimal exponent or one below it.
  int exponent = ((static_cast<int>(std::bit_cast<std::uint64_t>(magnitude) >> 52) - 1023) * 1233) >> 12;
  exponent += magnitude * exact_tens[digits - 1 - exponent] >= exact_tens[digits] ? 1 : 0;
  const double scaled = magnitude * exact_tens[digits - 1 - exponent];
  const auto below = static_cast<std::int64_t>(scaled);
  const double past_half = scaled - static_cast<double>(below) - 0.5;
  if (std::fabs(past_half) < tie_margin) return nullptr;
  const std::int64_t rounded = below + (past_half > 0 ? 1 : 0);
  if (static_cast<double>(rounded) >= exact_tens[digits]) return nullptr;

  // The figures stay in registers, padded with zeros to 16; what is stored past the end of the text is never read.
  constexpr std::uint64_t hundred_million = 100'000'000;
  const std::uint64_t padded = rounded * static_cast<std::int64_t>(exact_tens[16 - digits]);
  const std::uint64_t head = eight_figures(padded / hundred_million);
  const std::uint64_t tail = digits > 8 ? eight_figures(padded % hundred_million) : 0;
  const int count = tail != 0 ? 16 - std::countl_zero(tail) / 8 : 8 - std::countl_zero(head) / 8;
  constexpr std::uint64_t zeros = 0x3030303030303030;
  const auto text = static_cast<sixteen_bytes>(tail + zeros) << 64 | (head + zeros);
  if (exponent < 0) {
    std::copy_n("0.000", 5, out);
    std::memcpy(out + 1 - exponent, &text, sizeof text);
    return out + 1 - exponent + count;
  }
  const int whole = exponent + 1;
  const sixteen_bytes fraction = text >> 8 * whole;
  std::memcpy(out, &text, sizeof text);
  out[whole] = '.';
  std::memcpy(out + whole + 1, &fraction, sizeof fraction);
  return out + (count > whole ? count + 1 : whole);
}

}  // namespace

char* write_number(char* out, double value, int digits) {
  if (std::isnan(value)) return std::copy_n("nan", 3, out);
  const double magnitude = std::fabs(value);
  if (magnitude <= 0x1p31 && value == static_cast<double>(static_cast<std::int64_t>(value))) {
    return std::to_chars(out, out + number_room, static_cast<std::int64_t>(value)).ptr;
  }
  *out = '-';
  if (char* end = write_plain_magnitude(out + (std::bit_cast<std::uint64_t>(value) >> 63), magnitude, digits))
    return end;
  return std::to_chars(out, out + number_room, value, std::chars_format::general, digits).ptr;
}

std::optional<double> parse_number(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  double value = 0;
  const auto parsed = std::from_chars(text.data(), text.data() + text.size(), value);
  if (parsed.ec != std::errc() || parsed.ptr != text.data() + text.size()) return std::nullopt;
  return value;
}

std::string number_text(double value, int digits) {
  std::array<char, number_room> text{};
  return {text.data(), write_number(text.data(), value, digits)};
}

std::string fixed_text(double value, int decimals) {
  if (std::isnan(value)) return "nan";
  std::array<char, 400> text{};
  return {text.data(), std::to_chars(text.begin(), text.end(), value, std::chars_format::fixed, decimals).ptr};
}

std::string right_aligned(const std::string& text, std::size_t width) {
  return std::string(width - std::min(width, text.size()), ' ') + text;
}

}  // namespace stan_math_like::detail
