// An expression whose number of rows, or of columns, is still open, such as `row_index()` or `rowwise_broadcast(x)`.
//
// It is a recipe, which an element-wise function runs once it meets an operand that has the missing size. To any other
// function it is a `matrix_cl` that throws when it is read.
#pragma once

#include <functional>
#include <stdexcept>
#include <utility>

#include "stan_math_like/rev/elementwise.hpp"

namespace stan_math_like::detail {

struct extents {
  static constexpr int open = -1;
  int rows = open;
  int cols = open;

  bool is_open() const { return rows == open || cols == open; }
  extents completed_by(extents other) const {
    return {rows == open ? other.rows : rows, cols == open ? other.cols : cols};
  }
};

struct open_size_row {
  static constexpr std::string_view name = "broadcast";
  static sym value(sym /*zero*/) {
    throw std::invalid_argument(
        "a broadcast or an index has no size until it meets a matrix element by element; or give it one, as in "
        "rowwise_broadcast(x, cols) and row_index(rows, cols)");
  }
};

template <typename T>
class open_matrix : public matrix_cl<T> {
 public:
  using recipe = std::function<array(extents)>;

  open_matrix(extents known, recipe make)
      : matrix_cl<T>(known.is_open() ? stand_in(known.completed_by({1, 1})) : make(known)),
        stand_in_(known.is_open() ? this->graph() : array()),
        known_(known),
        make_(std::move(make)) {}

  extents known() const { return is_open() ? known_ : extents{this->rows(), this->cols()}; }
  matrix_cl<T> sized(extents beside) const {
    return matrix_cl<T>(is_open() ? make_(known_.completed_by(beside)) : this->graph());
  }

 private:
  static array stand_in(extents size) { return map<open_size_row>(broadcast(array::literal(0), size.rows, size.cols)); }
  /// A write through the base class ends it too.
  bool is_open() const { return this->graph().get() == stand_in_.get(); }

  array stand_in_;
  extents known_;
  recipe make_;
};

template <typename T>
struct operand_traits<open_matrix<T>> : operand_traits<matrix_cl<T>> {
  static constexpr bool is_open = true;
};

template <operand T>
extents extents_of(const T& x) {
  if constexpr (open_operand<T>) {
    return x.known();
  } else if constexpr (array_operand<T>) {
    const array& all = lower(x);
    return {static_cast<int>(all.rows()), static_cast<int>(all.cols())};
  } else {
    return {};
  }
}

template <operand T>
decltype(auto) fitted(const T& x, extents beside) {
  if constexpr (open_operand<T>) {
    return x.sized(beside);
  } else {
    return (x);
  }
}

/// `function` of the operands, once the open ones have the sizes of the others.
template <operand... T>
auto with_shared_extents(auto function, const T&... x) {
  extents known;
  ((known = known.completed_by(extents_of(x))), ...);
  if constexpr (((array_operand<T> && !open_operand<T>) || ...)) {
    return function(fitted(x, known)...);
  } else {
    using result = decltype(function(fitted(x, known)...));
    return open_matrix<element_of<result>>(known, [=](extents size) {
      const array made = lower(function(fitted(x, size)...));
      return made.is_scalar() ? broadcast(made, size.rows, size.cols) : made;
    });
  }
}

/// `value` in the shape of `like`, if it is open or a scalar.
array lower_like(const operand auto& value, const array& like) {
  const array all = lower(fitted(value, {static_cast<int>(like.rows()), static_cast<int>(like.cols())}));
  return all.is_scalar() && !like.is_scalar() ? broadcast(all, like.rows(), like.cols()) : all;
}

}  // namespace stan_math_like::detail
