// Parts and rearrangements of arrays. None copies anything. As in Stan, rows, columns and indices count from 1, unless
// a name says otherwise.
#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include "stan_math_like/fun/array_functions.hpp"
#include "stan_math_like/fun/operators.hpp"
#include "stan_math_like/runtime/checks.hpp"

namespace stan_math_like {
namespace detail {

struct region {
  std::size_t rows;
  std::size_t cols;
  strides steps;
};

/// Throws std::out_of_range unless the block, which counts from 0, lies inside `whole`.
region block_region(const char* function, const array& whole, int row, int col, int rows, int cols);
/// The same for a stretch of a column or a row.
region segment_region(const char* function, const array& whole, int first, int count);
region diagonal_region(const array& whole);
/// Throws std::invalid_argument if it is negative.
std::size_t as_extent(const char* function, int size);

/// A view of a `matrix_cl` variable. It reads the values that the variable had when the view was made; assigning to it
/// gives the variable a new value, and leaves alone all expressions built before.
template <typename T>
class writable_view : public matrix_cl<T> {
 public:
  writable_view(matrix_cl<T>& whole, region part)
      : matrix_cl<T>(view(whole.graph(), part.rows, part.cols, part.steps)), whole_(whole), steps_(part.steps) {}
  writable_view(const writable_view&) = default;

  void operator=(const writable_view& value) { *this = static_cast<const matrix_cl<T>&>(value); }
  template <operand Value>
  void operator=(const Value& value) {
    static_assert(std::same_as<promoted_element<Value, T>, T>, "this assignment would lose digits or a gradient");
    array both[] = {this->graph(), lower(value)};
    check_same_shape("assign", both);
    if (both[1].is_scalar()) both[1] = broadcast(both[1], both[0].rows(), both[0].cols());
    whole_ = matrix_cl<T>(with_view_replaced(whole_.graph(), steps_, both[1]));
    matrix_cl<T>::operator=(matrix_cl<T>(both[1]));
  }
  void operator+=(const operand auto& b) { *this = *this + b; }
  void operator-=(const operand auto& b) { *this = *this - b; }
  void operator*=(const operand auto& b) { *this = *this * b; }
  void operator/=(const operand auto& b) { *this = *this / b; }

 private:
  matrix_cl<T>& whole_;
  strides steps_;
};

template <typename T>
struct operand_traits<writable_view<T>> : operand_traits<matrix_cl<T>> {};

template <typename T>
concept viewable = array_operand<std::remove_cvref_t<T>>;

/// `locate` finds the region, given the graph of `x`.
template <typename T>
auto view_of(T&& x, auto locate) {
  using element = element_of<std::remove_cvref_t<T>>;
  const array& whole = lower(x);
  const region part = locate(whole);
  if constexpr (std::same_as<T, matrix_cl<element>&>) {
    return writable_view<element>(x, part);
  } else {
    return matrix_cl<element>(view(whole, part.rows, part.cols, part.steps));
  }
}

template <typename... T>
using promoted_matrix = matrix_cl<promoted_element<T...>>;

}  // namespace detail

template <detail::viewable T>
auto block_zero_based(T&& x, int row, int col, int rows, int cols) {
  return detail::view_of(std::forward<T>(x), [=](const detail::array& whole) {
    return detail::block_region("block", whole, row, col, rows, cols);
  });
}

template <detail::viewable T>
auto block(T&& x, int row, int col, int rows, int cols) {
  return block_zero_based(std::forward<T>(x), row - 1, col - 1, rows, cols);
}

template <detail::viewable T>
auto row(T&& x, int i) {
  return detail::view_of(std::forward<T>(x), [=](const detail::array& whole) {
    return detail::block_region("row", whole, i - 1, 0, 1, whole.cols());
  });
}

template <detail::viewable T>
auto col(T&& x, int j) {
  return detail::view_of(std::forward<T>(x), [=](const detail::array& whole) {
    return detail::block_region("col", whole, 0, j - 1, whole.rows(), 1);
  });
}

template <detail::viewable T>
auto segment(T&& x, int first, int count) {
  return detail::view_of(std::forward<T>(x), [=](const detail::array& whole) {
    return detail::segment_region("segment", whole, first - 1, count);
  });
}

template <detail::viewable T>
auto head(T&& x, int count) {
  return segment(std::forward<T>(x), 1, count);
}

template <detail::viewable T>
auto tail(T&& x, int count) {
  const int first = static_cast<int>(x.size()) - count + 1;
  return segment(std::forward<T>(x), first, count);
}

template <detail::viewable T>
auto diagonal(T&& x) {
  return detail::view_of(std::forward<T>(x), detail::diagonal_region);
}

template <detail::array_operand T>
auto transpose(const T& x) {
  return detail::promoted_matrix<T>(detail::transposed(detail::lower(x)));
}

/// The elements in column-major order, in another shape.
template <detail::array_operand T>
auto to_matrix(const T& x, int rows, int cols) {
  return detail::promoted_matrix<T>(
      detail::reshape(detail::lower(x), detail::as_extent("to_matrix", rows), detail::as_extent("to_matrix", cols)));
}
auto to_vector(const detail::array_operand auto& x) { return to_matrix(x, x.size(), 1); }
auto to_row_vector(const detail::array_operand auto& x) { return to_matrix(x, 1, x.size()); }

template <detail::array_operand T>
auto reverse(const T& x) {
  const detail::array& all = detail::lower(x);
  return detail::promoted_matrix<T>(
      detail::view(all, all.rows(), all.cols(),
                   {static_cast<std::int32_t>(all.size()) - 1, -1, -static_cast<std::int32_t>(all.rows())}));
}

/// Each element's row, or column, counted from 0.
inline matrix_cl<int> row_index(int rows, int cols) {
  return matrix_cl<int>(
      detail::row_numbers(detail::as_extent("row_index", rows), detail::as_extent("row_index", cols)));
}
inline matrix_cl<int> col_index(int rows, int cols) {
  return matrix_cl<int>(
      detail::column_numbers(detail::as_extent("col_index", rows), detail::as_extent("col_index", cols)));
}

/// The elements on and below the diagonal, or on and above it, and zeros elsewhere.
auto lower_triangle(const detail::array_operand auto& x) {
  return select(row_index(x.rows(), x.cols()) >= col_index(x.rows(), x.cols()), x, 0);
}
auto upper_triangle(const detail::array_operand auto& x) {
  return select(row_index(x.rows(), x.cols()) <= col_index(x.rows(), x.cols()), x, 0);
}

template <operand T>
requires(!detail::array_operand<T>) auto rep_matrix(const T& x, int rows, int cols) {
  return detail::promoted_matrix<T>(detail::broadcast(detail::lower(x), detail::as_extent("rep_matrix", rows),
                                                      detail::as_extent("rep_matrix", cols)));
}
auto rep_vector(const operand auto& x, int size) { return rep_matrix(x, size, 1); }
auto rep_row_vector(const operand auto& x, int size) { return rep_matrix(x, 1, size); }

/// The elements of `x` as a column, `cols` times side by side.
template <detail::array_operand T>
auto rowwise_broadcast(const T& x, int cols) {
  return detail::promoted_matrix<T>(
      detail::view(detail::lower(x), x.size(), detail::as_extent("rowwise_broadcast", cols), {0, 1, 0}));
}
/// The elements of `x` as a row, `rows` times.
auto colwise_broadcast(const detail::array_operand auto& x, int rows) { return transpose(rowwise_broadcast(x, rows)); }

template <operand A, operand B>
auto append_row(const A& top, const B& bottom) {
  return detail::promoted_matrix<A, B>(detail::append_row(detail::lower(top), detail::lower(bottom)));
}

template <operand A, operand B>
auto append_col(const A& left, const B& right) {
  return detail::promoted_matrix<A, B>(detail::append_col(detail::lower(left), detail::lower(right)));
}

/// `x[indices[i]]`, in the shape of `indices`. An index out of range is a deferred std::out_of_range.
template <detail::array_operand T, detail::array_operand Indices>
requires detail::has_element<int, Indices>
auto gather(const T& x, const Indices& indices) {
  return detail::promoted_matrix<T>(detail::gather_checked(detail::lower(x), detail::lower(indices), "gather"));
}

/// A column of `size` zeros, to which each `values[i]` is added at `indices[i]`.
template <operand T, detail::array_operand Indices>
requires detail::has_element<int, Indices>
auto scatter_add(const T& values, const Indices& indices, int size) {
  const matrix_cl<int> at = to_matrix_cl(indices);
  detail::defer_index_check(at.graph(), detail::as_extent("scatter_add", size), "scatter_add");
  return detail::typed<detail::element_of<T>, Indices>(
      detail::scatter_add(detail::lower(values), (at - 1).graph(), size));
}

}  // namespace stan_math_like
