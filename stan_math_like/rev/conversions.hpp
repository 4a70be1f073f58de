// Stan Math's names for the types of arrays, and for copying and keeping them. A `matrix_cl` is a value that owns its
// operands, so most are the identity here.
#pragma once

#include <ostream>
#include <type_traits>
#include <vector>

#include "stan_math_like/rev/matrix_cl.hpp"

namespace stan_math_like {
namespace detail {

/// A stored matrix with the elements of each stored array as a column. Their sizes must match.
array side_by_side(std::span<const array> columns);

}  // namespace detail

template <typename... T>
using return_type_t = detail::promoted_element<double, std::remove_cvref_t<T>...>;

/// The values of `x`, computed now and kept.
auto eval(const operand auto& x) {
  if constexpr (requires { x.eval(); }) {
    return x.eval();
  } else {
    return x;
  }
}

/// Safe to use several times. A `matrix_cl` is so already, and stays lazy.
template <operand T>
auto to_ref(const T& x) {
  if constexpr (detail::host_matrix<T>) {
    return eval(x);
  } else {
    return x;
  }
}
auto as_operation_cl(const operand auto& x) { return to_ref(x); }

template <typename T>
matrix_cl<T> copy_cl(const matrix_cl<T>& x) {
  return x;
}

// The tape destroys its callbacks, so what they capture needs no arena.
auto to_arena(const operand auto& x) { return eval(x); }
template <typename T>
using arena_t = decltype(to_arena(std::declval<T>()));
template <typename T>
using arena_matrix_cl = matrix_cl<T>;

template <typename T>
matrix_cl<T>::matrix_cl(const std::vector<T>& by_columns, std::size_t rows, std::size_t cols)
    : matrix_cl(detail::reshape(detail::lower(by_columns), rows, cols)) {
  detail::store(graph_);
}

/// One column for each vector.
template <detail::host_matrix Column>
auto to_matrix_cl(const std::vector<Column>& columns) {
  std::vector<detail::array> each;
  each.reserve(columns.size());
  for (const Column& column : columns) each.push_back(detail::lower(column));
  return matrix_cl<detail::element_of<Column>>(detail::side_by_side(each));
}

template <typename T>
template <detail::host_matrix Column>
matrix_cl<T>::matrix_cl(const std::vector<Column>& columns) : matrix_cl(to_matrix_cl(columns)) {}

/// A matrix of 1 by 1.
template <detail::matrix_element T>
matrix_cl<T> to_matrix_cl(T x) {
  return to_matrix_cl(std::vector{x});
}

namespace detail {

template <matrix_element T>
struct host_copy<T> {
  static T from(const array& stored) { return from_var<T>(element(reshape(stored, 1, 1), 0)); }
};

template <typename T>
concept is_row_type = T::RowsAtCompileTime == 1;

/// One vector for each column.
template <host_matrix Column>
struct host_copy<std::vector<Column>> {
  static std::vector<Column> from(const array& stored) {
    std::vector<Column> columns;
    columns.reserve(stored.cols());
    for (std::size_t c = 0; c < stored.cols(); ++c) {
      const auto at = [&](std::size_t r) { return element(stored, c * stored.rows() + r); };
      const std::size_t rows = is_row_type<Column> ? 1 : stored.rows();
      columns.push_back(host_copy<Column>::from(collect(rows, is_row_type<Column> ? stored.rows() : 1, at)));
    }
    return columns;
  }
};

}  // namespace detail

template <typename T>
std::ostream& operator<<(std::ostream& out, const lazy_scalar<T>& x) {
  return out << x.eval();
}

}  // namespace stan_math_like
