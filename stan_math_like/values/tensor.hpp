// The values of a running Stan program: `int`, `real`, and `tensor` for every container of them.
//
// A tensor has value semantics, and copying one copies no element. It may be lazy; reading an element forces it.
#pragma once

#include <concepts>
#include <cstddef>
#include <limits>
#include <utility>

#include "stan_math_like/rev/accumulator.hpp"
#include "stan_math_like/rev/operations.hpp"
#include "stan_math_like/rev/stored.hpp"
#include "stan_math_like/values/shape.hpp"

namespace stan_math_like::detail::lang {

/// What a variable holds before it is assigned.
inline constexpr int unset_int = std::numeric_limits<int>::min();
inline constexpr double unset_real = std::numeric_limits<double>::quiet_NaN();

/// The sum of `ready` and of all elements of `pending`, if there is one. `target +=` keeps it lazy.
struct summands {
  var ready;
  array pending;
};

var total_of(const summands& sum);

/// Made from a number, it is a constant.
class real : public var {
 public:
  constexpr real(double value = unset_real) : var(value, 0) {}
  constexpr real(var value) : var(value) {}
  real(const summands& sum) : var(sum.pending ? total_of(sum) : sum.ready) {}
};

inline int as_int(int x) { return x; }
inline int as_int(real x) { return static_cast<int>(fixed_value(x)); }

class tensor {
 public:
  /// Only for assignment with `=`.
  tensor() = default;
  /// `elements` is not a scalar and has the type's size; its own rows and columns do not matter.
  tensor(const shape& type, array elements) : elements_(std::move(elements)), type_(type) {}

  /// Stored constants, to be filled through `writable_values` or `set`.
  static tensor uninitialized(const shape& type);
  /// Lazy if it is long.
  static tensor filled(const shape& type, real value);

  const shape& type() const { return type_; }
  const array& elements() const { return elements_; }
  array& elements() { return elements_; }
  std::size_t size() const { return elements_.size(); }
  int dim(int d) const { return type_.dims[d]; }
  int rows() const { return type_.rows(); }
  int cols() const { return type_.cols(); }

  /// The elements with a matrix's or vector's own rows and columns. An array has one column for each vector or matrix.
  array as_matrix() const;
  /// The same elements under another type of the same size.
  tensor as(const shape& other) const { return {other, elements_}; }

  // By position, from 0, unchecked.
  [[gnu::always_inline]] real operator[](std::size_t position) const { return element(elements_, position); }
  void set(std::size_t position, real value) { set_element(elements_, position, value); }

  const double* values() const { return detail::values(elements_); }
  /// Of a tensor that `uninitialized` has just made.
  double* writable_values() { return elements_->storage.values(); }

 private:
  array elements_;
  shape type_;
};

/// A bound that was not given.
struct none_type {};
inline constexpr none_type none;

/// Any value, as an argument. It refers to a tensor and must not outlive it.
class arg {
 public:
  arg(none_type /*unused*/ = none) : given_(false) {}
  arg(int x) : scalar_(x), integer_(true) {}
  arg(double x) : scalar_(x) {}
  arg(var x) : scalar_(x) {}
  arg(const summands& x) : scalar_(x) {}
  arg(const tensor& x) : container_(&x) {}

  bool given() const { return given_; }
  bool is_scalar() const { return container_ == nullptr; }
  bool is_integer() const { return is_scalar() ? integer_ : container_->type().kind == base::integer; }
  real scalar() const { return scalar_; }
  const tensor& container() const { return *container_; }

  std::size_t size() const { return is_scalar() ? 1 : container_->size(); }
  /// A scalar stands for every element.
  real operator[](std::size_t position) const { return is_scalar() ? scalar_ : (*container_)[position]; }
  array lowered() const { return is_scalar() ? to_array(scalar_) : container_->elements(); }

 private:
  real scalar_;
  const tensor* container_ = nullptr;
  bool integer_ = false;
  bool given_ = true;
};

template <typename... T>
inline constexpr bool has_tensor = (std::same_as<T, tensor> || ...);

/// A local variable, with every element unset.
tensor declare(const char* name, const shape& type);
/// A local variable with its first value, whose sizes must match.
tensor declare(const char* name, const shape& type, tensor value);

/// An array of ints as an array of reals.
tensor promote(tensor x);

/// Marks transformed data as complete, so that work on it alone is done once.
void freeze(tensor& x);
inline void freeze(int /*x*/) {}
inline void freeze(real /*x*/) {}

/// `{a, b, c}`.
tensor array_of(std::initializer_list<arg> items);
/// `[a, b, c]`: a row vector of scalars, or a matrix of row vectors.
tensor row_of(std::initializer_list<arg> items);

/// `target += x`.
inline void increment(running_sum& target, real x) { target.add(x); }
void increment(running_sum& target, const summands& x);
void increment(running_sum& target, const tensor& x);

}  // namespace stan_math_like::detail::lang
