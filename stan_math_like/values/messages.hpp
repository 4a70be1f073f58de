// `print`, `reject` and `fatal_error`. Each first runs the pending checks, so that an earlier failure comes first.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "stan_math_like/support/function_ref.hpp"
#include "stan_math_like/values/tensor.hpp"

namespace stan_math_like::detail::lang {

inline void write(std::string& text, const char* part) { text += part; }
void write(std::string& text, arg part);

/// A place in the leading dimensions of a tensor: how many are fixed, and the position of the first element there.
struct outer_indices {
  int fixed = 0;
  std::size_t position = 0;  // Counted in whole entries of dimension `fixed - 1`.
};

/// Writes the part of `value` at `outer`.
void write_within(std::string& text, arg value, outer_indices outer);
/// Writes the brackets of the next `rank` dimensions of `sizes`, and calls `entry` for what stands in them.
void write_array(std::string& text, arg sizes, outer_indices outer, int rank, function_ref<void(outer_indices)> entry);

/// Tuples join in through their own `write_to`.
template <typename T>
requires requires(const T& part, std::string& text) { part.write_to(text); }
void write(std::string& text, const T& part) { part.write_to(text); }

std::string message(const auto&... parts) {
  std::string text;
  (write(text, parts), ...);
  return text;
}

void print_line(std::string line);
[[noreturn]] void reject_with(const std::string& reason);
[[noreturn]] void fail_with(const std::string& reason);

void print(const auto&... parts) { print_line(message(parts...)); }
[[noreturn]] void reject(const auto&... parts) { reject_with(message(parts...)); }
[[noreturn]] void fatal_error(const auto&... parts) { fail_with(message(parts...)); }

/// Sends every printed line, with its line end, to `sink`; or to standard output if that is null.
void redirect_prints(void (*sink)(const char* text, std::size_t size));

}  // namespace stan_math_like::detail::lang
