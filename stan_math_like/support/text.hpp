// Joins values into a message.
#pragma once

#include <concepts>
#include <string>
#include <string_view>

namespace stan_math_like::detail {

inline void append(std::string& text, std::string_view part) { text += part; }
inline void append(std::string& text, char part) { text += part; }
/// The shortest digits that read back as `part`, whatever the locale.
void append(std::string& text, double part);
void append(std::string& text, std::integral auto part) { text += std::to_string(part); }

template <typename T>
concept text_part = requires(std::string text, const T& part) {
  append(text, part);
};

std::string concat(const text_part auto&... parts) {
  std::string text;
  (append(text, parts), ...);
  return text;
}

}  // namespace stan_math_like::detail
