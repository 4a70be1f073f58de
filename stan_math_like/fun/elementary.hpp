// Rounding, extremes, powers and logarithms.
#pragma once

#include <cmath>
#include <string_view>
#include <tuple>
#include <vector>

#include "stan_math_like/fun/numerics.hpp"

namespace stan_math_like {
namespace detail {

struct abs_row : fabs_row {
  static constexpr std::string_view name = "abs";
};

struct ceil_row {
  static constexpr std::string_view name = "ceil";
  static sym value(sym x) { return -floor(-x); }
};

struct trunc_row {
  static constexpr std::string_view name = "trunc";
  static sym value(sym x) { return select(x < 0.0, ceil_row::value(x), floor(x)); }
};

struct to_int_row : trunc_row {
  static constexpr std::string_view name = "to_int";
  static constexpr bool whole_valued = true;
  static constexpr std::tuple arguments{argument{"x", {"within the range of an int", -0x1p31, 0x1p31 - 1}}};
};

/// Halves go away from zero. Adding 0.5 first would round the number just below it up.
struct round_row {
  static constexpr std::string_view name = "round";
  static sym value(sym x) {
    const sym whole = trunc_row::value(x);
    return whole + ((x - whole >= 0.5) - (x - whole <= -0.5));
  }
};

struct step_row {
  static constexpr std::string_view name = "step";
  static sym value(sym x) { return !(x < 0.0); }
};

struct int_step_row {
  static constexpr std::string_view name = "int_step";
  static constexpr bool whole_valued = true;
  static sym value(sym x) { return x > 0.0; }
};

struct is_nan_row {
  static constexpr std::string_view name = "is_nan";
  static constexpr bool whole_valued = true;
  static sym value(sym x) { return !is_number(x); }
};

struct is_inf_row {
  static constexpr std::string_view name = "is_inf";
  static constexpr bool whole_valued = true;
  static sym value(sym x) { return fabs(x) == constants::infinity; }
};

/// As in C, a NaN loses to a number.
struct fmin_row {
  static constexpr std::string_view name = "fmin";
  static sym value(sym a, sym b) { return select(a < b || !is_number(b), a, b); }
};

struct fmax_row {
  static constexpr std::string_view name = "fmax";
  static sym value(sym a, sym b) { return select(a > b || !is_number(b), a, b); }
};

struct fdim_row {
  static constexpr std::string_view name = "fdim";
  static sym value(sym a, sym b) { return select(a <= b, 0.0, a - b); }
};

struct fma_row {
  static constexpr std::string_view name = "fma";
  static sym value(sym a, sym b, sym c) { return a * b + c; }
};

struct fmod_row {
  static constexpr std::string_view name = "fmod";
  static double value(double a, double b) { return std::fmod(a, b); }
  static sym value(sym a, sym b) { return from_library<fmod_row>(a, b); }
  static auto partials(sym a, sym b, sym result) { return std::tuple{1.0, round_row::value((result - a) / b)}; }
};

struct inv_row {
  static constexpr std::string_view name = "inv";
  static constexpr bool inlined = true;
  static auto value(auto x) { return 1.0 / x; }
  static auto partials(auto /*x*/, auto result) { return std::tuple{-result * result}; }
};

struct inv_square_row {
  static constexpr std::string_view name = "inv_square";
  static constexpr bool inlined = true;
  static auto value(auto x) { return 1.0 / (x * x); }
  static auto partials(auto x, auto result) { return std::tuple{-2.0 * result / x}; }
};

struct inv_sqrt_row {
  static constexpr std::string_view name = "inv_sqrt";
  static constexpr bool inlined = true;
  static auto value(auto x) { return 1.0 / sqrt(x); }
  static auto partials(auto /*x*/, auto result) { return std::tuple{-0.5 * result * result * result}; }
};

struct cbrt_row {
  static constexpr std::string_view name = "cbrt";
  static constexpr bool inlined = true;
  static double value(double x) { return std::cbrt(x); }
  static sym value(sym x) { return from_library<cbrt_row>(x); }
  static auto partials(auto /*x*/, auto result) { return std::tuple{1.0 / (3.0 * result * result)}; }
};

struct hypot_row {
  static constexpr std::string_view name = "hypot";
  static constexpr bool inlined = true;
  static double value(double a, double b) { return std::hypot(a, b); }
  static sym value(sym a, sym b) { return from_library<hypot_row>(a, b); }
  static auto partials(auto a, auto b, auto result) { return std::tuple{a / result, b / result}; }
};

/// At base zero both slopes count as zero, as in Stan, unless the exponent is one.
struct pow_row {
  static constexpr std::string_view name = "pow";
  static constexpr bool inlined = true;
  static double value(double base, double exponent) { return exponent == 2 ? base * base : std::pow(base, exponent); }
  static sym value(sym base, sym exponent);
  static auto partials(auto base, auto exponent, auto result) {
    return std::tuple{pick(base == 0.0, exponent == 1.0, exponent * result / base),
                      pick(base == 0.0, 0.0, result * log(base))};
  }
};

struct exp2_row {
  static constexpr std::string_view name = "exp2";
  static constexpr bool inlined = true;
  static double value(double x) { return std::exp2(x); }
  static sym value(sym x) { return from_library<exp2_row>(x); }
  static auto partials(auto /*x*/, auto result) { return std::tuple{constants::log_two * result}; }
};

/// The power is applied in two halves, since by itself it may overflow where the result does not.
struct ldexp_row {
  static constexpr std::string_view name = "ldexp";
  static sym value(sym x, sym exponent) {
    const sym half = lesser(1023.0, floor(0.5 * exponent));
    return x * detach(exp2_row::value(half)) * detach(exp2_row::value(lesser(1023.0, exponent - half)));
  }
};

struct expm1_row {
  static constexpr std::string_view name = "expm1";
  static sym value(sym x);
  static auto partials(sym x, sym /*result*/) { return std::tuple{exp(x)}; }
};

struct log2_row {
  static constexpr std::string_view name = "log2";
  static constexpr bool inlined = true;
  static double value(double x) { return std::log2(x); }
  static sym value(sym x) { return from_library<log2_row>(x); }
  static auto partials(auto x, auto /*result*/) { return std::tuple{std::numbers::log2e / x}; }
};

struct log10_row {
  static constexpr std::string_view name = "log10";
  static constexpr bool inlined = true;
  static double value(double x) { return std::log10(x); }
  static sym value(sym x) { return from_library<log10_row>(x); }
  static auto partials(auto x, auto /*result*/) { return std::tuple{std::numbers::log10e / x}; }
};

struct log1p_row : raw_log1p_row {
  static constexpr auto arguments = any_x;
  static std::vector<relation> relations(sym x) { return {{0, "greater than or equal to -1", !(x < -1.0)}}; }
};

struct log1m_row {
  static constexpr std::string_view name = "log1m";
  static constexpr auto arguments = any_x;
  static std::vector<relation> relations(sym x) { return {{0, "less than or equal to 1", !(x > 1.0)}}; }
  static sym value(sym x) { return log_one_plus(-x); }
};

/// a log(b), which is 0 where both are.
struct multiply_log_row {
  static constexpr std::string_view name = "multiply_log";
  static sym value(sym a, sym b) { return select(a == 0.0 && b == 0.0, 0.0, a * log(b)); }
  static auto partials(sym a, sym b, sym /*result*/) {
    return std::tuple{select(a == 0.0 && b == 0.0, 0.0, log(b)), select(a == 0.0, 0.0, a * (1.0 / b))};
  }
};

struct lmultiply_row : multiply_log_row {
  static constexpr std::string_view name = "lmultiply";
};

/// a log(1 - b), which is 0 where a is 0 and b is 1.
inline sym multiply_log1m(sym a, sym b) { return select(a == 0.0 && b == 1.0, 0.0, a * log_one_plus(-b)); }

STANFUSE_IN_STAN("E > each", cbrt_row, ceil_row, exp2_row, expm1_row, inv_row, inv_sqrt_row, inv_square_row, log10_row,
                 log1m_row, log1p_row, log2_row, round_row, trunc_row, floor_row);
STANFUSE_IN_STAN("E E > each", fdim_row, fmax_row, fmin_row, fmod_row, hypot_row, lmultiply_row, pow_row);
STANFUSE_IN_STAN("E i* > each", ldexp_row);
STANFUSE_IN_STAN("i*/r* > each_int", to_int_row);
STANFUSE_IN_STAN("r/v/w/m r/v/w/m r/v/w/m > each", fma_row);
STANFUSE_IN_STAN("r > each", step_row);
STANFUSE_IN_STAN("r > each_int", int_step_row, is_inf_row, is_nan_row);
STANFUSE_IN_STAN("i* > same | E > each", abs_row);

}  // namespace detail

auto abs(const operand auto& x) { return elementwise<detail::abs_row>(x); }
auto ceil(const operand auto& x) { return elementwise<detail::ceil_row>(x); }
auto trunc(const operand auto& x) { return elementwise<detail::trunc_row>(x); }
auto to_int(const operand auto& x) { return elementwise<detail::to_int_row>(x); }
auto round(const operand auto& x) { return elementwise<detail::round_row>(x); }
auto step(const operand auto& x) { return elementwise<detail::step_row>(x); }
auto int_step(const operand auto& x) { return elementwise<detail::int_step_row>(x); }
auto is_nan(const operand auto& x) { return elementwise<detail::is_nan_row>(x); }
auto is_inf(const operand auto& x) { return elementwise<detail::is_inf_row>(x); }
auto fmin(const operand auto& a, const operand auto& b) { return elementwise<detail::fmin_row>(a, b); }
auto fmax(const operand auto& a, const operand auto& b) { return elementwise<detail::fmax_row>(a, b); }
auto fdim(const operand auto& a, const operand auto& b) { return elementwise<detail::fdim_row>(a, b); }
auto fma(const operand auto& a, const operand auto& b, const operand auto& c) {
  return elementwise<detail::fma_row>(a, b, c);
}
auto fmod(const operand auto& a, const operand auto& b) { return elementwise<detail::fmod_row>(a, b); }
auto inv(const operand auto& x) { return elementwise<detail::inv_row>(x); }
auto inv_square(const operand auto& x) { return elementwise<detail::inv_square_row>(x); }
auto inv_sqrt(const operand auto& x) { return elementwise<detail::inv_sqrt_row>(x); }
auto cbrt(const operand auto& x) { return elementwise<detail::cbrt_row>(x); }
auto hypot(const operand auto& a, const operand auto& b) { return elementwise<detail::hypot_row>(a, b); }
auto pow(const operand auto& a, const operand auto& b) { return elementwise<detail::pow_row>(a, b); }
auto exp2(const operand auto& x) { return elementwise<detail::exp2_row>(x); }
auto ldexp(const operand auto& x, const operand auto& n) { return elementwise<detail::ldexp_row>(x, n); }
auto expm1(const operand auto& x) { return elementwise<detail::expm1_row>(x); }
auto log2(const operand auto& x) { return elementwise<detail::log2_row>(x); }
auto log10(const operand auto& x) { return elementwise<detail::log10_row>(x); }
auto log1p(const operand auto& x) { return elementwise<detail::log1p_row>(x); }
auto log1m(const operand auto& x) { return elementwise<detail::log1m_row>(x); }
auto multiply_log(const operand auto& a, const operand auto& b) { return elementwise<detail::multiply_log_row>(a, b); }
auto lmultiply(const operand auto& a, const operand auto& b) { return elementwise<detail::lmultiply_row>(a, b); }

}  // namespace stan_math_like
