#include "stan_math_like/infer/number_text.hpp"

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

/// Writes a magnitude that `%g` gives without an exponent. Returns null for any other, and where the last digit is in
/// doubt.
char* write_plain_magnitude(char* out, double magnitude, int digits) {
  if (digits > most_quick_digits || !(magnitude >= 1e-4 && magnitude < exact_tens[digits])) return nullptr;
  // 1233 / 4096 is log10(2), so this is the decimal exponent or one below it.
  int exponent = ((static_cast<int>(std::bit_cast<std::uint64_t>(magnitude) >> 52) - 1023) * 1233) >> 12;
  exponent += magnitude * exact_tens[digits - 1 - exponent] >= exact_tens[digits] ? 1 : 0;
  const double scaled = magnitude * exact_tens[digits - 1 - exponent];
  const auto rounded = static_cast<std::int64_t>(scaled + tie_margin + 0.5);
  if (rounded != static_cast<std::int64_t>(scaled - tie_margin + 0.5)) return nullptr;
  if (static_cast<double>(rounded) >= exact_tens[digits]) return nullptr;

  // Copies have a fixed length, which compiles to plain moves; what lands past the end is never read.
  std::array<char, 32> figures{};
  std::to_chars(figures.begin(), figures.end(), rounded);
  char* end = out + digits + 1;
  if (exponent < 0) {
    std::copy_n("0.000", 5, out);
    std::memcpy(out + 1 - exponent, figures.data(), 16);
    end -= exponent;
  } else {
    std::memcpy(out, figures.data(), 16);
    out[exponent + 1] = '.';
    std::memcpy(out + exponent + 2, figures.data() + exponent + 1, 16);
  }
  while (end[-1] == '0') --end;
  return end[-1] == '.' ? end - 1 : end;
}

}  // namespace

char* write_number(char* out, double value, int digits) {
  if (std::isnan(value)) return std::copy_n("nan", 3, out);
  const double magnitude = std::fabs(value);
  if (magnitude <= 0x1p31 && value == static_cast<double>(static_cast<std::int64_t>(value))) {
    return std::to_chars(out, out + number_room, static_cast<std::int64_t>(value)).ptr;
  }
  *out = '-';
  if (char* end = write_plain_magnitude(out + (value < 0 ? 1 : 0), magnitude, digits)) return end;
  return std::to_chars(out, out + number_room, value, std::chars_format::general, digits).ptr;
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

}  // namespace stan_math_like::detail
