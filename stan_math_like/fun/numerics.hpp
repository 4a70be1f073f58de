// Constants and small idioms for the text of rows.
#pragma once

#include <cmath>
#include <initializer_list>
#include <iterator>
#include <limits>
#include <numbers>
#include <vector>

#include "stan_math_like/fun/in_stan.hpp"
#include "stan_math_like/rev/elementwise.hpp"

namespace stan_math_like::detail {

/// Kept apart, since several are also the names of Stan functions.
namespace constants {
inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double nan = std::numeric_limits<double>::quiet_NaN();
inline constexpr double pi = std::numbers::pi;
inline constexpr double log_two = std::numbers::ln2;
inline constexpr double log_pi = 1.1447298858494002;
inline constexpr double half_log_two_pi = 0.9189385332046728;
inline constexpr double root_two_pi = 2.5066282746310007;
}  // namespace constants

/// The polynomial with these coefficients, the constant first.
inline sym polynomial(sym x, std::initializer_list<double> coefficients) {
  auto next = std::rbegin(coefficients);
  sym result = *next;
  while (++next != std::rend(coefficients)) result = result * x + *next;
  return result;
}

/// `b` where either is NaN.
inline sym lesser(sym a, sym b) { return make_sym(op::minimum, {a, b}); }
inline sym greater_of(sym a, sym b) { return make_sym(op::maximum, {a, b}); }

// The same and more for doubles, so that an `inlined` row has one text.
inline double lesser(double a, double b) { return a < b ? a : b; }
inline double greater_of(double a, double b) { return a > b ? a : b; }
inline double pick(bool condition, double a, double b) { return condition ? a : b; }
inline sym pick(sym condition, sym a, sym b) { return select(condition, a, b); }
inline double magnitude(double x) { return std::fabs(x); }
inline sym magnitude(sym x) { return fabs(x); }

inline sym is_number(sym x) { return x <= constants::infinity; }
inline sym is_whole(sym x) { return floor(x) == x; }
inline sym is_odd(sym x) { return !is_whole(0.5 * x); }

/// |x|, with slope 1 at zero: for formulas that treat x < 0 by symmetry, and have no kink of their own.
inline sym folded(sym x) { return select(x < 0.0, -x, x); }

/// log(1 + x) with no check.
inline double log_one_plus(double x) { return std::log1p(x); }
inline sym log_one_plus(sym x) { return elementwise<raw_log1p_row>(x); }

/// Whether `x` is one number for all elements. Work on it is interpreted one operation at a time, so there a branch or
/// a call to the C library is cheaper than the straight code that suits vectors.
bool is_uniform(sym x);

/// A choice between two costly formulas, each skipped where it is not needed. No derivative passes through.
sym branch(sym condition, auto where_true, auto where_false) {
  return only_where(condition, where_true, only_where(!condition, where_false, 0.0));
}

/// Runs the routine of the row's name: `Row::value` for doubles on the host, and OpenCL's own on a device.
template <typename Row>
sym from_library(sym x) {
  static constexpr library_function routine{Row::name.data(), Row::value, nullptr};
  return call_library(routine, x);
}

template <typename Row>
sym from_library(sym a, sym b) {
  static constexpr library_function routine{Row::name.data(), nullptr, Row::value};
  return call_library(routine, a, b);
}

/// For a row whose only checks are `relations`, because NaN must pass.
inline constexpr std::tuple any_x{argument{"x", rules::anything}};

}  // namespace stan_math_like::detail
