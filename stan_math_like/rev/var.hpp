// The scalar that carries a gradient. Its operations run at once, and record their partial derivatives on the tape.
#pragma once

#include <compare>
#include <iosfwd>

#include "stan_math_like/rev/tape.hpp"

namespace stan_math_like {

class var;

namespace detail {

/// For code that needs the number itself. Throws `cannot_record`.
[[noreturn]] void refuse_traced_value();

/// `Code` is one of the four operations of arithmetic, and not both operands are constants.
template <op Code>
var operate(var a, var b);
/// Where an operand is traced. The recording then holds only at points that give the same answer.
bool compare_traced(op code, var a, var b);

}  // namespace detail

class var {
 public:
  /// The constant 0.
  var() = default;
  /// A new independent variable.
  var(double value) : value_(value), vi_(detail::new_variables(1)) {}
  /// Not for users: a variable that is on the tape already, or a constant if `id` is 0.
  constexpr var(double value, detail::tape_id id) : value_(value), vi_(id) {}

  double val() const {
    if (detail::is_traced(vi_)) [[unlikely]] {
      detail::refuse_traced_value();
    }
    return value_;
  }
  /// Not for users: the value to carry along with `id`, and never to compute with.
  double carried() const { return value_; }
  /// The reference holds until the next variable is made.
  double& adj() const;
  /// Runs the pending checks, then adds this variable's derivatives to the adjoints of all that it depends on.
  void grad() const;

  detail::tape_id id() const { return vi_; }

  friend var operator+(var a, var b) { return a.with<detail::op::add>(b, a.value_ + b.value_); }
  friend var operator+(var a, double b) { return a + var(b, 0); }
  friend var operator+(double a, var b) { return b + a; }
  friend var operator+(var a) { return a; }

  friend var operator-(var a, var b) { return a.with<detail::op::subtract>(b, a.value_ - b.value_); }
  friend var operator-(var a, double b) { return a - var(b, 0); }
  friend var operator-(double a, var b) { return var(a, 0) - b; }
  friend var operator-(var a) { return a.vi_ == 0 ? var(-a.value_, 0) : a * -1.0; }

  friend var operator*(var a, var b) { return a.with<detail::op::multiply>(b, a.value_ * b.value_); }
  friend var operator*(var a, double b) { return a * var(b, 0); }
  friend var operator*(double a, var b) { return b * a; }

  friend var operator/(var a, var b) { return a.with<detail::op::divide>(b, a.value_ / b.value_); }
  friend var operator/(var a, double b) { return a / var(b, 0); }
  friend var operator/(double a, var b) { return var(a, 0) / b; }

  var& operator+=(const auto& b) { return *this = *this + b; }
  var& operator-=(const auto& b) { return *this = *this - b; }
  var& operator*=(const auto& b) { return *this = *this * b; }
  var& operator/=(const auto& b) { return *this = *this / b; }

  friend bool operator==(var a, var b) { return a.tested(detail::op::equal, b, a.value_ == b.value_); }
  friend bool operator<(var a, var b) { return a.tested(detail::op::less, b, a.value_ < b.value_); }
  friend bool operator<=(var a, var b) { return a.tested(detail::op::less_equal, b, a.value_ <= b.value_); }
  friend bool operator>(var a, var b) { return b < a; }
  friend bool operator>=(var a, var b) { return b <= a; }
  friend bool operator==(var a, double b) { return a == var(b, 0); }
  friend bool operator<(var a, double b) { return a < var(b, 0); }
  friend bool operator<=(var a, double b) { return a <= var(b, 0); }
  friend bool operator>(var a, double b) { return a > var(b, 0); }
  friend bool operator>=(var a, double b) { return a >= var(b, 0); }
  friend bool operator<(double a, var b) { return b > a; }
  friend bool operator<=(double a, var b) { return b >= a; }
  friend bool operator>(double a, var b) { return b < a; }
  friend bool operator>=(double a, var b) { return b <= a; }
  friend std::partial_ordering operator<=>(var a, var b) {
    using order = std::partial_ordering;
    return a < b ? order::less : b < a ? order::greater : a == b ? order::equivalent : order::unordered;
  }
  friend std::partial_ordering operator<=>(var a, double b) { return a <=> var(b, 0); }

 private:
  template <detail::op Code>
  var with(var other, double of_constants) const {
    return (vi_ | other.vi_) == 0 ? var(of_constants, 0) : detail::operate<Code>(*this, other);
  }
  bool tested(detail::op code, var other, bool plainly) const {
    return detail::is_traced(vi_ | other.vi_) ? detail::compare_traced(code, *this, other) : plainly;
  }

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

/// The value. If `x` is traced, the recording then holds only at points that give the same one.
double fixed_traced_value(var x);
inline double fixed_value(var x) { return is_traced(x.id()) ? fixed_traced_value(x) : x.val(); }

inline bool allows(const rule& allowed, var x) { return x >= allowed.least && x <= allowed.greatest; }

/// A row on scalars, now: its checks throw at the call, and it makes at most one variable.
var apply_scalar(const primitive& row, std::span<const var> arguments, kept_terms kept = all_terms);

}  // namespace detail
}  // namespace stan_math_like
