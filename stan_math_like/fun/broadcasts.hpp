// Matrices that repeat a scalar, a column or a row, or that count their own rows and columns. None stores anything.
#pragma once

#include "stan_math_like/fun/array_functions.hpp"
#include "stan_math_like/fun/open_matrix.hpp"

namespace stan_math_like {
namespace detail {

template <typename... T>
using promoted_matrix = matrix_cl<promoted_element<T...>>;

/// Throws std::invalid_argument if it is negative.
std::size_t as_extent(const char* function, int size);

/// Those of `x`, but open where it has one row to repeat `down`, or one column to repeat `across`. Unless
/// `is_optional`, it must have.
extents broadcast_extents(const array& x, bool down, bool across, bool is_optional);
/// `x`, with its one row or its one column repeated to fill `size`.
array stretched(const array& x, extents size);

template <operand T>
auto open_broadcast(const T& x, bool down, bool across, bool is_optional) {
  const array all = lower(x);
  const extents known = all.is_scalar() ? extents{} : broadcast_extents(all, down, across, is_optional);
  return open_matrix<element_of<T>>(known, [all](extents size) { return stretched(all, size); });
}

}  // namespace detail

template <operand T>
requires(!detail::array_operand<T>) auto rep_matrix(const T& x, int rows, int cols) {
  return detail::promoted_matrix<T>(detail::broadcast(detail::lower(x), detail::as_extent("rep_matrix", rows),
                                                      detail::as_extent("rep_matrix", cols)));
}
auto rep_vector(const operand auto& x, int size) { return rep_matrix(x, size, 1); }
auto rep_row_vector(const operand auto& x, int size) { return rep_matrix(x, 1, size); }
auto constant(const operand auto& x, int rows, int cols) { return rep_matrix(x, rows, cols); }

// The same, with the type of the result named, as in `rep_matrix<matrix_cl<var>>(x, 2, 3)`.
template <detail::graph_handle Matrix>
Matrix rep_matrix(const operand auto& x, int rows, int cols) {
  return rep_matrix(x, rows, cols);
}
template <detail::graph_handle Matrix>
Matrix rep_vector(const operand auto& x, int size) {
  return rep_vector(x, size);
}
template <detail::graph_handle Matrix>
Matrix rep_row_vector(const operand auto& x, int size) {
  return rep_row_vector(x, size);
}
template <detail::graph_handle Matrix>
Matrix rep_array(const operand auto& x, int size) {
  return rep_vector(x, size);
}

/// The elements of `x` as a column, `cols` times side by side.
template <detail::array_operand T>
auto rowwise_broadcast(const T& x, int cols) {
  return detail::promoted_matrix<T>(
      detail::view(detail::lower(x), x.size(), detail::as_extent("rowwise_broadcast", cols), {0, 1, 0}));
}
/// The elements of `x` as a row, `rows` times.
auto colwise_broadcast(const detail::array_operand auto& x, int rows) { return rowwise_broadcast(x, rows).transpose(); }

/// Each element's row, or column, counted from 0.
inline matrix_cl<int> row_index(int rows, int cols) {
  return matrix_cl<int>(
      detail::row_numbers(detail::as_extent("row_index", rows), detail::as_extent("row_index", cols)));
}
inline matrix_cl<int> col_index(int rows, int cols) {
  return matrix_cl<int>(
      detail::column_numbers(detail::as_extent("col_index", rows), detail::as_extent("col_index", cols)));
}

// These take the sizes that they lack from their neighbours in an element-wise expression.

inline detail::open_matrix<int> row_index() {
  return {{}, [](detail::extents size) { return detail::row_numbers(size.rows, size.cols); }};
}
inline detail::open_matrix<int> col_index() {
  return {{}, [](detail::extents size) { return detail::column_numbers(size.rows, size.cols); }};
}

/// `Colwise` repeats the one row of `x`, and `Rowwise` its one column.
template <bool Colwise, bool Rowwise>
auto broadcast(const operand auto& x) {
  return detail::open_broadcast(x, Colwise, Rowwise, false);
}
auto rowwise_broadcast(const operand auto& x) { return broadcast<false, true>(x); }
auto colwise_broadcast(const operand auto& x) { return broadcast<true, false>(x); }

/// The same, but where `x` has several rows or columns it keeps them.
template <bool Colwise, bool Rowwise>
auto optional_broadcast(const operand auto& x) {
  return detail::open_broadcast(x, Colwise, Rowwise, true);
}
auto rowwise_optional_broadcast(const operand auto& x) { return optional_broadcast<false, true>(x); }
auto colwise_optional_broadcast(const operand auto& x) { return optional_broadcast<true, false>(x); }

/// A column `count` times side by side, or a row `count` times.
auto rep_matrix(const detail::array_operand auto& x, int count) {
  if (detail::extents_of(x).cols == 1) return rowwise_broadcast(x, count);
  return colwise_broadcast(x).sized({static_cast<int>(detail::as_extent("rep_matrix", count))});
}

}  // namespace stan_math_like
