// The rows that the executors implement themselves: operators, and the few functions that have vector code of their
// own. All other rows are spelled over these, in fun/.
#pragma once

#include <cmath>
#include <string_view>
#include <tuple>

#include "stan_math_like/expr/primitive.hpp"

namespace stan_math_like::detail {

struct add_row {
  static constexpr std::string_view name = "add";
  static sym value(sym a, sym b) { return a + b; }
};

struct subtract_row {
  static constexpr std::string_view name = "subtract";
  static sym value(sym a, sym b) { return a - b; }
};

struct multiply_row {
  static constexpr std::string_view name = "elt_multiply";
  static sym value(sym a, sym b) { return a * b; }
};

struct divide_row {
  static constexpr std::string_view name = "elt_divide";
  static sym value(sym a, sym b) { return a / b; }
};

struct negate_row {
  static constexpr std::string_view name = "minus";
  static sym value(sym x) { return -x; }
};

struct select_row {
  static constexpr std::string_view name = "select";
  static sym value(sym condition, sym a, sym b) { return select(condition, a, b); }
};

/// The same values, with no gradient.
struct value_of_row {
  static constexpr std::string_view name = "value_of";
  static constexpr bool whole_valued = true;
  static sym value(sym x) { return x; }
};

template <op Code>
struct test_row {
  static constexpr bool whole_valued = true;
  static sym value(sym a, sym b) { return make_sym(Code, {a, b}); }
};
struct less_row : test_row<op::less> {
  static constexpr std::string_view name = "less";
};
struct less_equal_row : test_row<op::less_equal> {
  static constexpr std::string_view name = "less_equal";
};
struct equal_row : test_row<op::equal> {
  static constexpr std::string_view name = "equal";
};
struct not_equal_row : test_row<op::not_equal> {
  static constexpr std::string_view name = "not_equal";
};
struct logical_and_row : test_row<op::both> {
  static constexpr std::string_view name = "logical_and";
};
struct logical_or_row : test_row<op::either> {
  static constexpr std::string_view name = "logical_or";
};

struct exp_row {
  static constexpr std::string_view name = "exp";
  static constexpr bool inlined = true;
  static double value(double x) { return std::exp(x); }
  static sym value(sym x) { return make_sym(op::exp, {x}); }
  static auto partials(auto /*x*/, auto result) { return std::tuple{result}; }
};

struct log_row {
  static constexpr std::string_view name = "log";
  static constexpr bool inlined = true;
  static double value(double x) { return std::log(x); }
  static sym value(sym x) { return make_sym(op::log, {x}); }
  static auto partials(auto x, auto /*result*/) { return std::tuple{1.0 / x}; }
};

/// Without Stan's check that x >= -1, which `log1p` adds.
struct raw_log1p_row {
  static constexpr std::string_view name = "log1p";
  static sym value(sym x) { return make_sym(op::log1p, {x}); }
  static auto partials(sym x, sym /*result*/) { return std::tuple{1.0 / (1.0 + x)}; }
};

struct sqrt_row {
  static constexpr std::string_view name = "sqrt";
  static constexpr bool inlined = true;
  static double value(double x) { return std::sqrt(x); }
  static sym value(sym x) { return make_sym(op::sqrt, {x}); }
  // The slope at 0 is taken as 0, as in Stan: programs take the root of weights that have underflowed.
  static auto partials(double /*x*/, double result) { return std::tuple{result == 0 ? 0 : 0.5 / result}; }
  static auto partials(sym /*x*/, sym result) { return std::tuple{select(result == 0.0, 0.0, 0.5 / result)}; }
};

struct square_row {
  static constexpr std::string_view name = "square";
  static constexpr bool inlined = true;
  static auto value(auto x) { return x * x; }
  static auto partials(auto x, auto /*result*/) { return std::tuple{2.0 * x}; }
};

struct fabs_row {
  static constexpr std::string_view name = "fabs";
  static sym value(sym x) { return make_sym(op::fabs, {x}); }
  // The last branch is 0 at 0, and NaN at NaN.
  static auto partials(sym x, sym result) { return std::tuple{select(x > 0.0, 1.0, select(x < 0.0, -1.0, result))}; }
};

struct floor_row {
  static constexpr std::string_view name = "floor";
  static sym value(sym x) { return make_sym(op::floor, {x}); }
};

}  // namespace stan_math_like::detail
