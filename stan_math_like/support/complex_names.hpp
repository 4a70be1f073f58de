// A complex variable is kept as two real ones, `z.real` and `z.imag`, and a draw's columns end in the same words.
#pragma once

#include <array>
#include <optional>
#include <string_view>

namespace stan_math_like::detail {

inline constexpr std::array<std::string_view, 2> complex_suffixes{".real", ".imag"};

/// 0 if the name is that of a real part, and 1 if that of an imaginary part.
inline std::optional<int> complex_part_in(std::string_view name) {
  for (const int part : {0, 1}) {
    if (name.ends_with(complex_suffixes[part])) return part;
  }
  return std::nullopt;
}

inline std::string_view without_complex_part(std::string_view name) {
  return complex_part_in(name) ? name.substr(0, name.rfind('.')) : name;
}

}  // namespace stan_math_like::detail
