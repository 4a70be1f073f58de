// The values of a running Stan program: `int`, `real`, and `matrix_cl<var>` for every container of them.
//
// A tensor has value semantics, and copying one copies no element. It may be lazy; reading an element forces it.
#pragma once

#include <concepts>
#include <cstddef>
#include <utility>

#include "stan_math_like/rev/accumulator.hpp"
#include "stan_math_like/rev/matrix_cl.hpp"

namespace stan_math_like::detail::lang {

/// In a function of this namespace, qualify a call that the public library could also take, such as `lang::add(a, b)`.
using tensor = matrix_cl<var>;

/// The sum of `ready` and of all elements of `pending`, if there is one. `target +=` keeps it lazy.
struct summands {
  var ready;
  array pending;
};

var total_of(const summands& sum);

inline real::real(const summands& sum) : var(sum.pending ? total_of(sum) : sum.ready) {}

inline int as_int(int x) { return x; }
inline int as_int(real x) { return static_cast<int>(fixed_value(x)); }

/// Lazy if it is long.
tensor filled(const shape& type, real value);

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

  std::size_t size() const { return is_scalar() ? 1 : container_->length(); }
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
inline constexpr bool has_tensor = (std::derived_from<T, tensor> || ...);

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
