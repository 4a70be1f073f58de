// The scalar that carries a gradient. Its operations run at once, and record their partial derivatives on the tape.
#pragma once

#include <compare>
#include <iosfwd>

#include "stan_math_like/rev/tape.hpp"

namespace stan_math_like {

class var {
 public:
  /// The constant 0.
  var() = default;
  /// A new independent variable.
  var(double value) : value_(value), vi_(detail::new_variables(1)) {}
  /// Not for users: a variable that is on the tape already, or a constant if `id` is 0.
  constexpr var(double value, detail::tape_id id) : value_(value), vi_(id) {}

  double val() const { return value_; }
  /// The reference holds until the next variable is made.
  double& adj() const;
  /// Runs the pending checks, then adds this variable's derivatives to the adjoints of all that it depends on.
  void grad() const;

  detail::tape_id id() const { return vi_; }

  friend var operator+(var a, var b) { return {a.value_ + b.value_, detail::record(a.vi_, 1, b.vi_, 1)}; }
  friend var operator+(var a, double b) { return {a.value_ + b, detail::record(a.vi_, 1)}; }
  friend var operator+(double a, var b) { return b + a; }
  friend var operator+(var a) { return a; }

  friend var operator-(var a, var b) { return {a.value_ - b.value_, detail::record(a.vi_, 1, b.vi_, -1)}; }
  friend var operator-(var a, double b) { return {a.value_ - b, detail::record(a.vi_, 1)}; }
  friend var operator-(double a, var b) { return {a - b.value_, detail::record(b.vi_, -1)}; }
  friend var operator-(var a) { return {-a.value_, detail::record(a.vi_, -1)}; }

  friend var operator*(var a, var b) { return {a.value_ * b.value_, detail::record(a.vi_, b.value_, b.vi_, a.value_)}; }
  friend var operator*(var a, double b) { return {a.value_ * b, detail::record(a.vi_, b)}; }
  friend var operator*(double a, var b) { return b * a; }

  friend var operator/(var a, var b) {
    const double quotient = a.value_ / b.value_;
    const double inverse = 1 / b.value_;
    return {quotient, detail::record(a.vi_, inverse, b.vi_, -quotient * inverse)};
  }
  friend var operator/(var a, double b) { return {a.value_ / b, detail::record(a.vi_, 1 / b)}; }
  friend var operator/(double a, var b) { return var(a, 0) / b; }

  var& operator+=(const auto& b) { return *this = *this + b; }
  var& operator-=(const auto& b) { return *this = *this - b; }
  var& operator*=(const auto& b) { return *this = *this * b; }
  var& operator/=(const auto& b) { return *this = *this / b; }

  friend bool operator==(var a, var b) { return a.value_ == b.value_; }
  friend bool operator==(var a, double b) { return a.value_ == b; }
  friend std::partial_ordering operator<=>(var a, var b) { return a.value_ <=> b.value_; }
  friend std::partial_ordering operator<=>(var a, double b) { return a.value_ <=> b; }

 private:
  double value_ = 0;

 public:
  /// Public only for Stan Math's `grad(x.vi_)`.
  detail::tape_id vi_ = 0;
};

std::ostream& operator<<(std::ostream& out, var x);

inline double value_of(var x) { return x.val(); }
inline double value_of(double x) { return x; }

namespace detail {

/// A `var` that takes no place on the tape.
constexpr var constant(double value) { return {value, 0}; }

/// A row on scalars, now: its checks throw at the call, and it makes at most one variable.
var apply_scalar(const primitive& row, std::span<const var> arguments, kept_terms kept = all_terms);

}  // namespace detail
}  // namespace stan_math_like
