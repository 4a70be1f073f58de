// Which element of an array each index of a sweep asks for.
#pragma once

#include <compare>
#include <cstdint>
#include <utility>

#include "stan_math_like/plan/amount.hpp"

namespace stan_math_like::detail {

/// `offset + step * i` for each i below `extent`, or the value of node `computed` where that is set. An even step makes
/// a plain load, so the arithmetic below keeps that form wherever it can.
struct position {
  amount offset{};
  std::int64_t step = 0;
  std::uint32_t extent = 0;  // 0 if all indices ask for the same element.
  int computed = -1;

  static position even(const amount& offset, std::int64_t step, std::uint32_t extent);
  static position of(sym value) { return {.computed = value.node()}; }

  bool is_even() const { return computed < 0; }
  /// Whether all that it asks for is sure to be among the first `size` elements.
  bool lies_within(const amount& size) const;
  sym value() const;

  position scaled(const amount& factor, const amount& shift) const;
  friend position operator+(const position& a, const position& b);
  /// The row and the column, in a matrix of the given shape.
  std::pair<position, position> row_and_column(const amount& rows, const amount& cols) const;

  friend auto operator<=>(const position&, const position&) = default;  // NOLINT(modernize-use-nullptr)
};

}  // namespace stan_math_like::detail
