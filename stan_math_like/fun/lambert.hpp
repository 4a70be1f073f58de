// The two real branches of Lambert's W, the inverse of w e^w.
#pragma once

#include <string_view>
#include <tuple>

#include "stan_math_like/fun/elementary.hpp"

namespace stan_math_like {
namespace detail {

/// -1 / e, rounded away from zero.
inline constexpr double lambert_branch_point = -0.36787944117144233;

struct lambert_w0_row {
  static constexpr std::string_view name = "lambert_w0";
  static constexpr std::tuple arguments{
      argument{"x", {"greater than or equal to -1/e", lambert_branch_point, constants::infinity}}};
  static sym value(sym x);
  static auto partials(sym x, sym w) { return std::tuple{select(x == 0.0, 1.0, 1.0 / (x + x / w))}; }
};

struct lambert_wm1_row : lambert_w0_row {
  static constexpr std::string_view name = "lambert_wm1";
  static constexpr std::tuple arguments{argument{"x", {"in the interval [-1/e, 0]", lambert_branch_point, 0}}};
  static sym value(sym x);
  static auto partials(sym x, sym w) { return std::tuple{-fabs(1.0 / (x + x / w))}; }
};

STANFUSE_IN_STAN("E > each", lambert_w0_row, lambert_wm1_row);

}  // namespace detail

auto lambert_w0(const operand auto& x) { return elementwise<detail::lambert_w0_row>(x); }
auto lambert_wm1(const operand auto& x) { return elementwise<detail::lambert_wm1_row>(x); }

}  // namespace stan_math_like
