// Which element of an array each index of a sweep asks for.
#pragma once

#include <cstdint>
#include <tuple>
#include <utility>

#include "stan_math_like/expr/ir.hpp"

namespace stan_math_like::detail {

/// `offset + step * i` for each i below `extent`, or the value of node `computed` where that is set. An even step makes
/// a plain load, so the arithmetic below keeps that form wherever it can.
struct position {
  std::int64_t offset = 0;
  std::int64_t step = 0;
  std::uint32_t extent = 0;  // 0 if all indices ask for the same element.
  int computed = -1;

  static position even(std::int64_t offset, std::int64_t step, std::size_t extent);
  static position of(sym value) { return {.computed = value.node()}; }

  bool is_even() const { return computed < 0; }
  /// The least and greatest element asked for, if the position is even.
  std::pair<std::int64_t, std::int64_t> bounds() const;
  sym value() const;

  position scaled(std::int64_t factor, std::int64_t shift) const;
  friend position operator+(const position& a, const position& b);
  /// The row and the column, in a matrix of the given shape.
  std::pair<position, position> row_and_column(std::uint32_t rows, std::uint32_t cols) const;

  friend bool operator==(const position&, const position&) = default;
  friend bool operator<(const position& a, const position& b) {
    return std::tie(a.offset, a.step, a.extent, a.computed) < std::tie(b.offset, b.step, b.extent, b.computed);
  }
};

/// A size or an offset as a constant that stays out of kernel source.
sym hidden_constant(double value);

}  // namespace stan_math_like::detail
