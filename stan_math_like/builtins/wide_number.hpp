// A number with the digits of a double and an exponent that does not run out.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

namespace stan_math_like::detail::lang {

class wide_number {
 public:
  wide_number(double x = 0) : wide_number(x, 0) {}

  static wide_number exp(double x) {
    if (std::fabs(x) < log_unit) return std::exp(x);
    if (x == -infinity) return 0;
    const double units = std::trunc(x / log_unit);
    return {std::exp(std::clamp(x - units * log_unit, -log_unit, log_unit)), units};
  }
  double log() const { return std::log(digits_) + units_ * log_unit; }

  explicit operator double() const {
    if (units_ == 0) return digits_;
    return units_ < -5 ? 0 * digits_ : std::ldexp(digits_, unit_bits * static_cast<int>(std::min(6.0, units_)));
  }

  friend wide_number operator*(wide_number a, wide_number b) { return {a.digits_ * b.digits_, a.units_ + b.units_}; }
  friend wide_number operator/(wide_number a, wide_number b) { return {a.digits_ / b.digits_, a.units_ - b.units_}; }
  friend wide_number operator-(wide_number a, wide_number b) { return a + wide_number(-b.digits_, b.units_); }
  friend wide_number operator+(wide_number a, wide_number b) {
    if (a.units_ == b.units_) return {a.digits_ + b.digits_, a.units_};
    if (a.units_ < b.units_) std::swap(a, b);
    const double gap = a.units_ - b.units_;
    return {a.digits_ + b.digits_ * (gap == 1 ? 1 / unit : gap == 2 ? 1 / unit / unit : 0), a.units_};
  }

 private:
  static constexpr int unit_bits = 256;
  static constexpr double unit = 0x1p256;
  static constexpr double log_unit = unit_bits * std::numbers::ln2;
  static constexpr double infinity = std::numeric_limits<double>::infinity();

  wide_number(double digits, double units) : digits_(digits), units_(digits == 0 ? -infinity : units) {
    for (; std::fabs(digits_) < 1 / unit && digits_ != 0; --units_) digits_ *= unit;
    for (; std::fabs(digits_) > unit && std::fabs(digits_) < infinity; ++units_) digits_ /= unit;
  }

  double digits_;  // Within a factor of `unit` of 1, or 0, or not finite.
  double units_;   // The power of `unit`: whole, and minus infinity for 0.
};

}  // namespace stan_math_like::detail::lang
