// Puts a user's text into a CSV file.
#pragma once

#include <string>
#include <string_view>

namespace stan_math_like::detail {

/// A field of a CSV row, quoted if it must be.
inline std::string csv_field(std::string_view text) {
  if (text.find_first_of(",\"\r\n#") == std::string_view::npos) return std::string(text);
  std::string quoted = "\"";
  for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

}  // namespace stan_math_like::detail
