// A variable in single precision. Its value and its adjoint read as floats; adjoints are added up in double.
#pragma once

#include <concepts>

#include "stan_math_like/rev/var.hpp"

namespace stan_math_like {

/// Users spell it `var_value<float>`. Beside a double or a `var` it acts as a `var`.
class float_var : public var {
 public:
  /// The constant 0.
  float_var() = default;
  /// A new independent variable.
  float_var(float value) : var(value) {}
  /// Rounds the value. The gradient passes unchanged.
  explicit float_var(var x) : var(static_cast<float>(x.val()), x.id()) {}

  float val() const { return static_cast<float>(var::val()); }
  float adj() const { return static_cast<float>(var::adj()); }

  float_var& operator+=(const auto& b) { return *this = float_var(*this + b); }
  float_var& operator-=(const auto& b) { return *this = float_var(*this - b); }
  float_var& operator*=(const auto& b) { return *this = float_var(*this * b); }
  float_var& operator/=(const auto& b) { return *this = float_var(*this / b); }
};

namespace detail {

template <typename T>
concept single_scalar = std::same_as<T, float_var> || std::same_as<T, float> || std::integral<T>;

template <typename A, typename B>
concept single_pair = single_scalar<A> && single_scalar<B> &&(std::same_as<A, float_var> || std::same_as<B, float_var>);

inline var to_var(var x) { return x; }
inline var to_var(double x) { return constant(x); }

}  // namespace detail

template <typename A, typename B>
requires detail::single_pair<A, B> float_var operator+(A a, B b) {
  return float_var(detail::to_var(a) + detail::to_var(b));
}
template <typename A, typename B>
requires detail::single_pair<A, B> float_var operator-(A a, B b) {
  return float_var(detail::to_var(a) - detail::to_var(b));
}
template <typename A, typename B>
requires detail::single_pair<A, B> float_var operator*(A a, B b) {
  return float_var(detail::to_var(a) * detail::to_var(b));
}
template <typename A, typename B>
requires detail::single_pair<A, B> float_var operator/(A a, B b) {
  return float_var(detail::to_var(a) / detail::to_var(b));
}
float_var operator-(std::same_as<float_var> auto a) { return float_var(-detail::to_var(a)); }

float value_of(std::same_as<float_var> auto x) { return x.val(); }

}  // namespace stan_math_like
