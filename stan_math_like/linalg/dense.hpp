// Matrices of plain doubles, for the numerical routines below the tape.
#pragma once

#include <cstddef>

#include "stan_math_like/expr/array.hpp"
#include "stan_math_like/support/strided.hpp"

namespace stan_math_like::detail {

using matrix_ref = strided<double*>;

/// A square matrix cut in two along both sides.
struct quadrants {
  explicit quadrants(matrix_ref whole);

  matrix_ref top_left;
  matrix_ref top_right;
  matrix_ref bottom_left;
  matrix_ref bottom_right;
};

/// Where a recursive routine cuts `size`: near the middle, and on the border of a tile if it can.
std::size_t split_point(std::size_t size);

/// A pass that reads one matrix by rows and another by columns takes this many rows at a time, so that each cache line
/// is fetched once.
inline constexpr std::size_t crossing_strip = 128;

/// Owns its elements, column by column, in a stored array: a result reaches the graph without a copy.
class dense : public matrix_ref {
 public:
  /// Zeros.
  dense(std::size_t height, std::size_t width);
  /// A copy of `part` of `source`, and zeros.
  explicit dense(matrix_ref source, triangle part = triangle::whole);
  static dense uninitialized(std::size_t height, std::size_t width);
  static dense identity(std::size_t size);

  dense(dense&&) = default;
  dense& operator=(dense&&) = default;

  /// References to the elements stay valid for as long as the array lives.
  array release() && { return std::move(owner_); }

 private:
  explicit dense(array owner);

  array owner_;
};

/// `to += factor * from`.
void add_scaled(double factor, matrix_ref from, matrix_ref to);
/// `to = from`.
void copy_elements(matrix_ref from, matrix_ref to);
void mirror_lower(matrix_ref square);
bool is_zero(matrix_ref x);

dense operator*(matrix_ref a, matrix_ref b);

}  // namespace stan_math_like::detail
