// The one array type, of C++ programs and Stan programs on both executors, and the scalar that a reduction of it gives.
//
// Both are thin, typed handles on the expression graph. An operator returns another lazy handle, and assignment keeps
// it lazy, so fusion crosses statements and functions. Reading a value runs the graph, and the pending checks with it.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <utility>
#include <vector>

#include "stan_math_like/rev/operand.hpp"
#include "stan_math_like/rev/real.hpp"
#include "stan_math_like/rev/shape.hpp"
#include "stan_math_like/rev/stored.hpp"

namespace stan_math_like {
namespace detail {

template <typename T>
concept matrix_element = std::same_as<T, double> || std::same_as<T, float> || std::same_as<T, int> ||
    std::same_as<T, char> || std::same_as<T, bool> || is_variable<T>;

template <typename T>
concept graph_handle = operand<T> && requires(const T& x) {
  x.graph();
};
template <typename T>
concept array_operand = operand<T> && has_form<operand_form::matrix, T>;
template <typename T>
concept host_matrix = array_operand<T> && !graph_handle<T>;

/// Forces the arrays in one plan with the pending checks.
void read_back(std::span<const array> arrays);

inline array with_sizes(const array& x, const lang::shape& type) {
  const std::size_t rows = type.flat_rows(), cols = type.flat_cols();
  return x.rows() == rows && x.cols() == cols ? x : reshape(x, rows, cols);
}

template <typename T>
T from_var(var x) {
  if constexpr (is_variable<T>) {
    return T(x);
  } else {
    return static_cast<T>(x.val());
  }
}

/// A stored array from `rows * cols` numbers or `var`s, which `at(i)` gives in column-major order.
array collect(std::size_t rows, std::size_t cols, auto at) {
  array result = array::uninitialized(rows, cols);
  for (std::size_t i = 0; i < rows * cols; ++i) set_element(result, i, to_var(at(i)));
  return result;
}

/// A specialisation gives `static Target from(const array& stored)`, and `element_type` if the copy may be implicit.
template <typename Target>
struct host_copy;

template <typename Target, typename Element>
concept holds_elements = std::same_as<typename host_copy<Target>::element_type, Element>;

}  // namespace detail

/// The part of a matrix that may hold other numbers than zero.
enum class matrix_cl_view { Diagonal, Lower, Upper, Entire };

template <typename T>
class matrix_cl {
  static_assert(detail::matrix_element<T>,
                "the elements of a matrix_cl must be double, float, int, char, bool, var or var_value<float>");

 public:
  using Scalar = T;

  /// 0 by 0.
  matrix_cl() = default;
  /// Zeros.
  matrix_cl(std::size_t rows, std::size_t cols) : matrix_cl(detail::broadcast(detail::array::literal(0), rows, cols)) {
    if constexpr (detail::is_variable<T>) graph_ = detail::make_variables(std::move(graph_));
  }

  /// Widens the elements, or changes one type of integer for another. Numbers become new, independent variables.
  template <typename U>
  requires(!std::same_as<U, T> && (std::same_as<detail::promoted_element<T, U>, T> ||
                                   (std::integral<T> && std::integral<U>))) matrix_cl(const matrix_cl<U>& other)
      : graph_(other.graph()), type_(other.type()) {
    if constexpr (detail::is_variable<T> && !detail::is_variable<U>) graph_ = detail::make_variables(graph_);
    if constexpr (std::same_as<T, bool>) graph_ = detail::map<detail::not_equal_row>(graph_, detail::array::literal(0));
  }

  // These copy as `to_matrix_cl` does. The last two are in conversions.hpp.
  template <detail::host_matrix Source>
  explicit matrix_cl(const Source& x) : matrix_cl(matrix_cl<detail::element_of<Source>>(detail::lower(x))) {}
  template <detail::host_matrix Column>
  explicit matrix_cl(const std::vector<Column>& columns);
  matrix_cl(const std::vector<T>& by_columns, std::size_t rows, std::size_t cols);

  // Only a variable can be changed: a write to a temporary would be lost.
  matrix_cl(const matrix_cl&) = default;
  matrix_cl(matrix_cl&&) noexcept = default;
  matrix_cl& operator=(const matrix_cl&) & = default;
  matrix_cl& operator=(matrix_cl&&) & noexcept = default;

  /// Of a Stan program's array, these two are of each vector or matrix in it.
  int rows() const { return type_.rows(); }
  int cols() const { return type_.cols(); }
  int size() const { return graph_ ? static_cast<int>(graph_.size()) : 0; }

  /// Computes and keeps the values now. Expressions built afterwards read them, and so `adj` becomes available.
  matrix_cl eval() const {
    matrix_cl shaped(type_, graph());
    detail::read_back({&shaped.graph_, 1});
    return shaped;
  }
  void wait_for_read_write_events() const { eval(); }

  /// Copies into an Eigen matrix or a std::vector with the same type of element.
  template <detail::holds_elements<T> Target>
  operator Target() const {
    return detail::host_copy<Target>::from(eval().graph());
  }

  auto val() const requires detail::is_variable<T> {
    return matrix_cl<detail::value_type_of<T>>(type_, detail::map<detail::value_of_row>(graph()));
  }
  /// The adjoints as they are now; `=`, `+=` and `-=` on the result change them.
  auto adj() const requires detail::is_variable<T>;

  matrix_cl& operator+=(const operand auto& b) & { return *this = *this + b; }
  matrix_cl& operator-=(const operand auto& b) & { return *this = *this - b; }
  matrix_cl& operator*=(const operand auto& b) & { return *this = *this * b; }
  matrix_cl& operator/=(const operand auto& b) & { return *this = *this / b; }
  void setZero() & { *this = matrix_cl(type_.flat_rows(), type_.flat_cols()).as(type_); }
  /// Puts zeros outside `part`, for good.
  void view(matrix_cl_view part) & {
    if (part == matrix_cl_view::Lower || part == matrix_cl_view::Diagonal) *this = lower_triangle(*this);
    if (part == matrix_cl_view::Upper || part == matrix_cl_view::Diagonal) *this = upper_triangle(*this);
  }

  /// Counts from 0.
  matrix_cl block(int row, int col, int rows, int cols) const { return block_zero_based(*this, row, col, rows, cols); }
  matrix_cl transpose() const { return matrix_cl(detail::transposed(graph())); }
  matrix_cl as_column_vector_or_scalar() const { return matrix_cl(detail::reshape(graph(), size(), 1)); }

  void buffer() const {
    static_assert(!detail::matrix_element<T>,
                  "a lazy matrix_cl has no buffer; pass it to a kernel_cl, or write from_matrix_cl(x)");
  }

  // The rest is not for users. But for `graph`, it needs a value that has been assigned.
  explicit matrix_cl(detail::array graph)
      : graph_(std::move(graph)), type_(detail::lang::shape::of_matrix(graph_.rows(), graph_.cols())) {}
  /// `elements` has the type's size; its own rows and columns do not matter.
  matrix_cl(const detail::lang::shape& type, detail::array elements) : graph_(std::move(elements)), type_(type) {}
  /// Stored constants, to be filled through `writable_values` or `set`.
  static matrix_cl uninitialized(const detail::lang::shape& type) {
    return {type, detail::array::uninitialized(type.flat_rows(), type.flat_cols())};
  }

  const detail::lang::shape& type() const { return type_; }
  int dim(int d) const { return type_.dims[d]; }
  std::size_t length() const { return graph_.size(); }
  /// The same elements under another type of the same size.
  matrix_cl as(const detail::lang::shape& other) const { return {other, graph_}; }

  const detail::array& elements() const { return graph_; }
  detail::array& elements() { return graph_; }
  /// The elements with the type's flat rows and columns.
  detail::array as_matrix() const { return detail::with_sizes(graph_, type_); }
  detail::array graph() const { return graph_ ? as_matrix() : matrix_cl(0, 0).graph_; }

  // By position, from 0, unchecked.
  [[gnu::always_inline]] detail::lang::real operator[](std::size_t position) const {
    return detail::element(graph_, position);
  }
  void set(std::size_t position, detail::lang::real value) { detail::set_element(graph_, position, value); }

  const double* values() const { return detail::values(graph_); }
  /// Of an array that `uninitialized` has just made.
  double* writable_values() { return graph_->storage.values(); }

 private:
  detail::array graph_;
  detail::lang::shape type_ = detail::lang::shape::of_matrix(0, 0);
};

/// What `sum` or a density of an array gives. It runs when it becomes a `var` or a number; until then it fuses with
/// the expressions that use it.
template <typename T>
class lazy_scalar {
 public:
  /// Not for users.
  explicit lazy_scalar(detail::array graph) : graph_(std::move(graph)) {}

  T eval() const { return detail::from_var<T>(detail::evaluate(graph_)); }
  operator T() const { return eval(); }
  double val() const { return detail::evaluate(graph_).val(); }
  void grad() const requires detail::is_variable<T> { eval().grad(); }

  /// Not for users.
  const detail::array& graph() const { return graph_; }

 private:
  detail::array graph_;
};

namespace detail {

template <matrix_element T>
struct operand_traits<std::vector<T>> : operand_of<T, operand_form::matrix> {
  static array lower(const std::vector<T>& x) {
    return collect(x.size(), 1, [&](std::size_t i) { return x[i]; });
  }
};

template <matrix_element T>
struct host_copy<std::vector<T>> {
  using element_type = T;
  static std::vector<T> from(const array& stored) {
    std::vector<T> result(stored.size());
    for (std::size_t i = 0; i < result.size(); ++i) result[i] = from_var<T>(element(stored, i));
    return result;
  }
};

}  // namespace detail

namespace detail {

/// A copy of the adjoints of `x`. If `x` was used as an expression, reading the copy throws std::logic_error.
array adjoint_array(const array& x);
/// Adds the values of `increments` to them.
void add_to_adjoint(const array& x, const array& increments);
/// Replaces them. Throws std::logic_error if `x` was used as an expression.
void set_adjoint(const array& x, const array& replacement);

template <typename T>
class adjoint_view : public matrix_cl<T> {
 public:
  explicit adjoint_view(const array& variables)
      : matrix_cl<T>(is_single<T> ? round_to_float(adjoint_array(variables)) : adjoint_array(variables)),
        variables_(variables) {}
  adjoint_view(const adjoint_view&) = default;

  void operator=(const adjoint_view& b) const { set_adjoint(variables_, b.graph()); }
  void operator=(const matrix_cl<double>& b) const { set_adjoint(variables_, b.graph()); }
  void operator+=(const matrix_cl<double>& b) const { add_to_adjoint(variables_, b.graph()); }
  void operator-=(const matrix_cl<double>& b) const { add_to_adjoint(variables_, map<negate_row>(b.graph())); }
  void setZero() const { *this = matrix_cl<double>(this->rows(), this->cols()); }

 private:
  array variables_;
};

template <typename T>
struct operand_traits<adjoint_view<T>> : operand_traits<matrix_cl<T>> {};

template <typename T>
struct variable_for {};
template <>
struct variable_for<double> : std::type_identity<var> {};
template <>
struct variable_for<float> : std::type_identity<float_var> {};
template <std::floating_point T>
struct variable_for<matrix_cl<T>> : std::type_identity<matrix_cl<typename variable_for<T>::type>> {};

}  // namespace detail

template <typename T>
auto matrix_cl<T>::adj() const requires detail::is_variable<T> {
  return detail::adjoint_view<detail::value_type_of<T>>(graph());
}

/// Stan Math's spelling of a variable that holds a `double`, a `float` or a matrix of either. So
/// `var_value<matrix_cl<double>>` is `matrix_cl<var>`.
template <typename T>
using var_value = typename detail::variable_for<T>::type;

/// Copies an Eigen matrix, or a std::vector as a column. Gradients flow back to elements of type `var`.
template <detail::array_operand T>
auto to_matrix_cl(const T& x) {
  return matrix_cl<detail::element_of<T>>(detail::lower(x));
}

/// Runs `x` and the pending checks, and copies it into a `Target`: an Eigen matrix or a std::vector.
template <typename Target, typename T>
Target from_matrix_cl(const matrix_cl<T>& x) {
  return detail::host_copy<Target>::from(x.eval().graph());
}

/// Declares that the values will be used again and again, so that what depends on them alone is computed once.
template <typename T>
requires(!detail::is_variable<T>) matrix_cl<T> as_data(matrix_cl<T> x) {
  return matrix_cl<T>(x.type(), detail::freeze(x.eval().graph()));
}

}  // namespace stan_math_like
