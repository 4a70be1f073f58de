// Numbers as text, and back. With thousands of columns, printf would cost more than the gradients.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace stan_math_like::detail {

/// Room enough for any call of `write_number`.
inline constexpr std::size_t number_room = 48;

/// Writes what `%.*g` would in the C locale, with `digits` from 1 to 18, except that a whole number in the range of
/// Stan's `int` is always written in full. Returns the end of the text.
char* write_number(char* out, double value, int digits);

std::string number_text(double value, int digits);

/// The number that all of `text` spells, if it does.
std::optional<double> parse_number(std::string_view text);

/// Reads a number of up to 15 figures with no exponent, as most in a CSV file are, and returns its end; null for any
/// other text. The text must end in something that is no figure, and eight more bytes must be there to read.
const char* read_plain_number(const char* text, double& value);

/// What `%.*f` would give in the C locale.
std::string fixed_text(double value, int decimals);

/// `text` after as many spaces as make it `width` long.
std::string right_aligned(const std::string& text, std::size_t width);

}  // namespace stan_math_like::detail
