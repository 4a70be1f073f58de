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
[[gnu::always_inline]] inline std::uint64_t eight_figures(std::uint64_t number) {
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
  const std::uint64_t padded = rounded * static_cast<std::int64_t>(exact_tens[(digits > 8 ? 16 : 8) - digits]);
  const std::uint64_t head = eight_figures(digits > 8 ? padded / hundred_million : padded);
  const std::uint64_t tail = digits > 8 ? eight_figures(padded % hundred_million) : 0;
  const int count = tail != 0 ? 16 - std::countl_zero(tail) / 8 : 8 - std::countl_zero(head) / 8;
  constexpr std::uint64_t zeros = 0x3030303030303030;
  // Whether a draw is below 1 cannot be foreseen, so nothing branches on it.
  const int whole = std::max(exponent + 1, 0), leading_zeros = whole - exponent - 1, point = std::max(whole, 1);
  const std::uint64_t figures[] = {head + zeros, tail + zeros};
  const std::uint64_t first = (head & -static_cast<std::uint64_t>(whole > 0)) + zeros;
  std::memcpy(out, &first, sizeof first);
  std::memcpy(out + 8, &figures[1], sizeof first);
  out[point] = '.';
  const sixteen_bytes fraction = (static_cast<sixteen_bytes>(figures[1]) << 64 | figures[0]) >> 8 * whole;
  std::memcpy(out + point + 1 + leading_zeros, &fraction, sizeof fraction);
  return out + (count > whole ? point + 1 + leading_zeros + count - whole : whole);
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

// The figures and the power of ten are both exact as doubles, so their quotient is rounded once.
const char* read_plain_number(const char* text, double& value) {
  const std::uint64_t negative = *text == '-' ? 1 : 0;
  text += negative;
  std::uint64_t figures = 0;
  const auto take_figures = [&] {
    const char* const first = text;
    for (; *text >= '0' && *text <= '9'; ++text) figures = 10 * figures + (*text - '0');
    return text - first;
  };
  const std::ptrdiff_t whole = take_figures();
  std::ptrdiff_t decimals = 0;
  if (*text == '.') {
    // Up to eight at once, since their number cannot be foreseen.
    std::uint64_t bytes = 0;
    std::memcpy(&bytes, ++text, sizeof bytes);
    bytes ^= 0x3030303030303030;
    decimals = std::countr_zero(((bytes + 0x7676767676767676) | bytes) & 0x8080808080808080) / 8;
    if (decimals == 0) return nullptr;
    bytes <<= 64 - 8 * decimals;
    bytes = (bytes * 10 + (bytes >> 8)) & 0x00ff00ff00ff00ff;
    bytes = (bytes * 100 + (bytes >> 16)) & 0x0000ffff0000ffff;
    figures =
        figures * static_cast<std::int64_t>(exact_tens[decimals]) + ((bytes * 10000 + (bytes >> 32)) & 0xffffffff);
    text += decimals;
    decimals += take_figures();
  }
  if (whole == 0 || whole + decimals > 15 || *text == 'e' || *text == 'E') return nullptr;
  const double magnitude = static_cast<double>(static_cast<std::int64_t>(figures)) / exact_tens[decimals];
  value = std::bit_cast<double>(std::bit_cast<std::uint64_t>(magnitude) | negative << 63);
  return text;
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
