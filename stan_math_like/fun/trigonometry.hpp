// The circular and hyperbolic functions, and their inverses.
#pragma once

#include <cmath>
#include <string_view>
#include <tuple>
#include <vector>

#include "stan_math_like/fun/elementary.hpp"

namespace stan_math_like {
namespace detail {

struct cos_row;

struct sin_row {
  static constexpr std::string_view name = "sin";
  static constexpr bool inlined = true;
  static double value(double x) { return std::sin(x); }
  static sym value(sym x) { return from_library<sin_row>(x); }
  template <typename Cosine = cos_row>
  static auto partials(auto x, auto /*result*/) {
    return std::tuple{Cosine::value(x)};
  }
};

struct cos_row {
  static constexpr std::string_view name = "cos";
  static constexpr bool inlined = true;
  static double value(double x) { return std::cos(x); }
  static sym value(sym x) { return from_library<cos_row>(x); }
  static auto partials(auto x, auto /*result*/) { return std::tuple{-sin_row::value(x)}; }
};

struct tan_row {
  static constexpr std::string_view name = "tan";
  static constexpr bool inlined = true;
  static double value(double x) { return std::tan(x); }
  static sym value(sym x) { return from_library<tan_row>(x); }
  static auto partials(auto /*x*/, auto result) { return std::tuple{1.0 + result * result}; }
};

struct asin_row {
  static constexpr std::string_view name = "asin";
  static constexpr bool inlined = true;
  static double value(double x) { return std::asin(x); }
  static sym value(sym x) { return from_library<asin_row>(x); }
  static auto partials(auto x, auto /*result*/) { return std::tuple{inv_sqrt((1.0 - x) * (1.0 + x))}; }
};

struct acos_row {
  static constexpr std::string_view name = "acos";
  static constexpr bool inlined = true;
  static double value(double x) { return std::acos(x); }
  static sym value(sym x) { return from_library<acos_row>(x); }
  static auto partials(auto x, auto /*result*/) { return std::tuple{-inv_sqrt((1.0 - x) * (1.0 + x))}; }
};

struct atan_row {
  static constexpr std::string_view name = "atan";
  static constexpr bool inlined = true;
  static double value(double x) { return std::atan(x); }
  static sym value(sym x) { return from_library<atan_row>(x); }
  static auto partials(auto x, auto /*result*/) { return std::tuple{1.0 / (1.0 + x * x)}; }
};

struct atan2_row {
  static constexpr std::string_view name = "atan2";
  static constexpr bool inlined = true;
  static double value(double y, double x) { return std::atan2(y, x); }
  static sym value(sym y, sym x) { return from_library<atan2_row>(y, x); }
  static auto partials(auto y, auto x, auto /*result*/) {
    const auto scale = 1.0 / (x * x + y * y);
    return std::tuple{x * scale, -y * scale};
  }
};

/// e^|x| / 2 as a product, since e^|x| overflows before the hyperbolic functions do.
inline sym half_exp_of_size(sym x) {
  const sym root = exp(0.5 * fabs(x));
  return 0.5 * root * root;
}

inline sym hyperbolic_cosine(sym x) { return half_exp_of_size(x) + 0.25 / half_exp_of_size(x); }

struct sinh_row {
  static constexpr std::string_view name = "sinh";
  static sym value(sym x) {
    const sym rise = expm1(fabs(x));
    const sym size = select(fabs(x) > 20.0, half_exp_of_size(x), 0.5 * (rise + rise / (rise + 1.0)));
    return select(x < 0.0, -size, size);
  }
  static auto partials(sym x, sym /*result*/) { return std::tuple{hyperbolic_cosine(x)}; }
};

struct cosh_row {
  static constexpr std::string_view name = "cosh";
  static sym value(sym x) { return hyperbolic_cosine(x); }
  static auto partials(sym x, sym /*result*/) { return std::tuple{sinh_row::value(x)}; }
};

struct tanh_row {
  static constexpr std::string_view name = "tanh";
  static sym value(sym x) {
    const sym fall = expm1(-2.0 * fabs(x));
    return select(x < 0.0, fall, -fall) * (1.0 / (2.0 + fall));
  }
  // Not 1 - result^2, which cancels in the tails.
  static auto partials(sym x, sym /*result*/) {
    const sym exponent = -2.0 * fabs(x);
    return std::tuple{4.0 * exp(exponent) * square(1.0 / (2.0 + expm1(exponent)))};
  }
};

struct asinh_row {
  static constexpr std::string_view name = "asinh";
  static double value(double x) { return std::asinh(x); }
  static sym value(sym x) { return from_library<asinh_row>(x); }
  static auto partials(sym x, sym /*result*/) {
    return std::tuple{1.0 / select(fabs(x) > 1e9, fabs(x), sqrt(1.0 + x * x))};
  }
};

struct acosh_row {
  static constexpr std::string_view name = "acosh";
  static constexpr auto arguments = any_x;
  static std::vector<relation> relations(sym x) { return {{0, "greater than or equal to 1", !(x < 1.0)}}; }
  static double value(double x) { return std::acosh(x); }
  static sym value(sym x) { return from_library<acosh_row>(x); }
  static auto partials(sym x, sym /*result*/) { return std::tuple{1.0 / (sqrt(x - 1.0) * sqrt(x + 1.0))}; }
};

struct atanh_row {
  static constexpr std::string_view name = "atanh";
  static constexpr auto arguments = any_x;
  static std::vector<relation> relations(sym x) { return {{0, "in the interval [-1, 1]", !(fabs(x) > 1.0)}}; }
  static sym value(sym x) { return select(x < 0.0, -0.5, 0.5) * log1p(2.0 * fabs(x) / (1.0 - fabs(x))); }
  static auto partials(sym x, sym /*result*/) { return std::tuple{1.0 / ((1.0 - x) * (1.0 + x))}; }
};

STANFUSE_IN_STAN("E > each", acos_row, acosh_row, asin_row, asinh_row, atan_row, atanh_row, cos_row, cosh_row, sin_row,
                 sinh_row, tan_row, tanh_row);
STANFUSE_IN_STAN("E E > each", atan2_row);

}  // namespace detail

auto sin(const operand auto& x) { return elementwise<detail::sin_row>(x); }
auto cos(const operand auto& x) { return elementwise<detail::cos_row>(x); }
auto tan(const operand auto& x) { return elementwise<detail::tan_row>(x); }
auto asin(const operand auto& x) { return elementwise<detail::asin_row>(x); }
auto acos(const operand auto& x) { return elementwise<detail::acos_row>(x); }
auto atan(const operand auto& x) { return elementwise<detail::atan_row>(x); }
auto atan2(const operand auto& y, const operand auto& x) { return elementwise<detail::atan2_row>(y, x); }
auto sinh(const operand auto& x) { return elementwise<detail::sinh_row>(x); }
auto cosh(const operand auto& x) { return elementwise<detail::cosh_row>(x); }
auto tanh(const operand auto& x) { return elementwise<detail::tanh_row>(x); }
auto asinh(const operand auto& x) { return elementwise<detail::asinh_row>(x); }
auto acosh(const operand auto& x) { return elementwise<detail::acosh_row>(x); }
auto atanh(const operand auto& x) { return elementwise<detail::atanh_row>(x); }

}  // namespace stan_math_like
