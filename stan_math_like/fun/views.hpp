// Parts and rearrangements of arrays. None copies anything. As in Stan, rows, columns and indices count from 1, unless
// a name says otherwise.
#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>
#include <vector>

#include "stan_math_like/fun/array_functions.hpp"
#include "stan_math_like/fun/broadcasts.hpp"
#include "stan_math_like/fun/open_matrix.hpp"
#include "stan_math_like/fun/operators.hpp"
#include "stan_math_like/linalg/taped.hpp"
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
/// Where the elements of a triangle lie in a square, column by column and counted from 1.
std::vector<int> packed_positions(matrix_cl_view part, int rows);
/// `x[row, col]` for each element of the indices, which count from 0. Their check is deferred.
array elements_at(const array& x, const array& row, const array& col);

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
    const array both[] = {this->graph(), lower_like(value, this->graph())};
    check_same_shape("assign", both);
    whole_ = matrix_cl<T>(with_view_replaced(whole_.graph(), steps_, both[1]));
    matrix_cl<T>::operator=(matrix_cl<T>(both[1]));
  }
  void operator+=(const operand auto& b) { *this = *this + b; }
  void operator-=(const operand auto& b) { *this = *this - b; }
  void operator*=(const operand auto& b) { *this = *this * b; }
  void operator/=(const operand auto& b) { *this = *this / b; }
  void setZero() { *this = 0; }

 private:
  matrix_cl<T>& whole_;
  strides steps_;
};

template <typename T>
struct operand_traits<writable_view<T>> : operand_traits<matrix_cl<T>> {};

/// `transpose(a) = b` writes to `a`. Once it has a name, it is a `matrix_cl` like any other.
template <typename T>
class writable_transpose : public matrix_cl<T> {
 public:
  explicit writable_transpose(matrix_cl<T>& whole) : matrix_cl<T>(whole.transpose()), whole_(&whole) {}
  writable_transpose(const writable_transpose&) = default;
  writable_transpose& operator=(const writable_transpose&) & = default;
  using matrix_cl<T>::operator=;
  using matrix_cl<T>::operator+=;
  using matrix_cl<T>::operator-=;

  void operator=(const operand auto& value) && {
    matrix_cl<T>& turned = *this;
    writable_view<T>(turned, block_region("transpose", this->graph(), 0, 0, this->rows(), this->cols())) = value;
    *whole_ = turned.transpose();
  }
  void operator+=(const operand auto& b) && { std::move(*this) = *this + b; }
  void operator-=(const operand auto& b) && { std::move(*this) = *this - b; }

 private:
  matrix_cl<T>* whole_;
};

template <typename T>
struct operand_traits<writable_transpose<T>> : operand_traits<matrix_cl<T>> {};

template <typename T>
concept viewable = array_operand<std::remove_cvref_t<T>>;

/// `locate` finds the region, given the graph of `x`.
template <typename T>
auto view_of(T&& x, auto locate) {
  using element = element_of<std::remove_cvref_t<T>>;
  const array& whole = lower(x);
  const region part = locate(whole);
  if constexpr (std::same_as<T, matrix_cl<element>&> || std::same_as<T, writable_transpose<element>&>) {
    return writable_view<element>(x, part);
  } else {
    return matrix_cl<element>(view(whole, part.rows, part.cols, part.steps));
  }
}

}  // namespace detail

int rows(const detail::array_operand auto& x) { return detail::extents_of(x).rows; }
int cols(const detail::array_operand auto& x) { return detail::extents_of(x).cols; }
int num_elements(const detail::array_operand auto& x) { return static_cast<int>(x.size()); }
int size(const detail::graph_handle auto& x) { return static_cast<int>(x.graph().size()); }
std::vector<int> dims(const detail::graph_handle auto& x) { return {rows(x), cols(x)}; }
void dims(const detail::graph_handle auto& x, std::vector<int>& list) { list.insert(list.end(), {rows(x), cols(x)}); }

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
auto sub_col(T&& x, int i, int j, int count) {
  return block(std::forward<T>(x), i, j, count, 1);
}

template <detail::viewable T>
auto sub_row(T&& x, int i, int j, int count) {
  return block(std::forward<T>(x), i, j, 1, count);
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

template <typename T>
auto transpose(matrix_cl<T>& x) {
  return detail::writable_transpose<T>(x);
}

/// The elements in column-major order, in another shape, which they fill by columns or by rows.
template <detail::array_operand T>
detail::promoted_matrix<T> to_matrix(const T& x, int rows, int cols, bool by_columns = true) {
  if (!by_columns) return transpose(to_matrix(x, cols, rows));
  return detail::promoted_matrix<T>(
      detail::reshape(detail::lower(x), detail::as_extent("to_matrix", rows), detail::as_extent("to_matrix", cols)));
}
auto to_matrix(const detail::array_operand auto& x) { return to_matrix_cl(x); }
auto to_vector(const detail::array_operand auto& x) { return to_matrix(x, x.size(), 1); }
auto to_row_vector(const detail::array_operand auto& x) { return to_matrix(x, 1, x.size()); }
auto to_array_1d(const detail::array_operand auto& x) { return to_vector(x); }
auto to_array_2d(const detail::array_operand auto& x) { return to_matrix(x); }

template <operand T>
auto as_column_vector_or_scalar(const T& x) {
  if constexpr (detail::array_operand<T>) {
    return to_vector(x);
  } else {
    return x;
  }
}

template <detail::array_operand T>
auto reverse(const T& x) {
  const detail::array& all = detail::lower(x);
  return detail::promoted_matrix<T>(
      detail::view(all, all.rows(), all.cols(),
                   {static_cast<std::int32_t>(all.size()) - 1, -1, -static_cast<std::int32_t>(all.rows())}));
}

/// The elements on and below the diagonal, or on and above it, and zeros elsewhere.
auto lower_triangle(const detail::array_operand auto& x) {
  return select(row_index(x.rows(), x.cols()) >= col_index(x.rows(), x.cols()), x, 0);
}
auto upper_triangle(const detail::array_operand auto& x) {
  return select(row_index(x.rows(), x.cols()) <= col_index(x.rows(), x.cols()), x, 0);
}

template <operand A, operand B>
auto append_row(const A& top, const B& bottom) {
  return detail::promoted_matrix<A, B>(detail::append_row(detail::lower(top), detail::lower(bottom)));
}

template <operand A, operand B>
auto append_col(const A& left, const B& right) {
  return detail::promoted_matrix<A, B>(detail::append_col(detail::lower(left), detail::lower(right)));
}

auto append_array(const detail::array_operand auto& a, const detail::array_operand auto& b) { return append_row(a, b); }

/// `x[row, col]` for each element of the indices, which count from 0. One out of range is a deferred std::out_of_range.
template <detail::array_operand T, operand Row, operand Col>
requires std::same_as < detail::promoted_element<Row, Col>,
int > auto indexing(const T& x, const Row& row, const Col& col) {
  const auto look_up = [all = detail::array(detail::lower(x))]<typename... At>(const At&... at) {
    return detail::typed<detail::element_of<T>, At...>(detail::elements_at(all, detail::lower(at)...));
  };
  return detail::with_shared_extents(look_up, row, col);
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

/// The `Lower` or `Upper` triangle of a square, column by column.
template <matrix_cl_view Part = matrix_cl_view::Entire, typename T>
std::vector<T> packed_copy(const matrix_cl<T>& x) {
  static_assert(Part == matrix_cl_view::Lower || Part == matrix_cl_view::Upper,
                "a matrix_cl does not remember its triangle; write packed_copy<matrix_cl_view::Lower>(x), or Upper");
  detail::check_square({"packed_copy", "x"}, x.graph());
  return from_matrix_cl<std::vector<T>>(gather(x, detail::packed_positions(Part, x.rows())));
}
/// The square that such a copy came from, with zeros in its other triangle.
template <matrix_cl_view Part, typename T>
requires(Part == matrix_cl_view::Lower ||
         Part == matrix_cl_view::Upper) matrix_cl<T> packed_copy(const std::vector<T>& packed, int rows) {
  return to_matrix(scatter_add(packed, detail::packed_positions(Part, rows), rows * rows), rows, rows);
}

}  // namespace stan_math_like
