#include "stan_math_like/support/text.hpp"

#include <array>
#include <charconv>
#include <cmath>

namespace stan_math_like::detail {

void append(std::string& text, double part) {
  if (std::isnan(part)) {
    text += "nan";
    return;
  }
  std::array<char, 32> digits{};
  const bool whole = std::fabs(part) < 1e15 && part == std::floor(part);
  const auto end = whole ? std::to_chars(digits.begin(), digits.end(), part, std::chars_format::fixed)
                         : std::to_chars(digits.begin(), digits.end(), part);
  text.append(digits.begin(), end.ptr);
}

}  // namespace stan_math_like::detail
