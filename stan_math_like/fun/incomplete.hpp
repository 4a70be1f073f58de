// The regularised incomplete gamma and beta functions, with derivatives in their shapes too.
#pragma once

#include <string_view>
#include <tuple>

#include "stan_math_like/fun/gamma.hpp"
#include "stan_math_like/fun/log_scale.hpp"

namespace stan_math_like {
namespace detail {

// The logarithms of gamma_p and gamma_q.
sym log_gamma_p(sym a, sym x);
sym log_gamma_q(sym a, sym x);

/// The logarithm of inc_beta(a, b, inv_logit(t)). On this scale neither x nor 1 - x is rounded, and the upper tail is
/// log_inc_beta(b, a, -t).
sym log_inc_beta(sym a, sym b, sym t);
/// Its derivative by `a`, given its value.
sym log_inc_beta_by_a(sym a, sym b, sym t, sym result);

/// exp(x), with no gradient where the result is exactly zero, since that of x may be infinite there.
inline sym probability_from_log(sym x) { return select(x == -constants::infinity, 0.0, exp(x)); }

struct gamma_p_row {
  static constexpr std::string_view name = "gamma_p";
  static constexpr std::tuple arguments{argument{"a", rules::positive}, argument{"z", rules::nonnegative}};
  static sym value(sym a, sym x) { return probability_from_log(log_gamma_p(a, x)); }
};

struct gamma_q_row : gamma_p_row {
  static constexpr std::string_view name = "gamma_q";
  static sym value(sym a, sym x) { return probability_from_log(log_gamma_q(a, x)); }
};

struct inc_beta_row {
  static constexpr std::string_view name = "inc_beta";
  static constexpr std::tuple arguments{argument{"a", rules::nonnegative}, argument{"b", rules::nonnegative},
                                        argument{"x", rules::unit_interval}};
  static sym value(sym a, sym b, sym x);
};

struct inv_inc_beta_row {
  static constexpr std::string_view name = "inv_inc_beta";
  static constexpr std::tuple arguments{argument{"a", rules::positive}, argument{"b", rules::positive},
                                        argument{"p", rules::unit_interval}};
  static sym value(sym a, sym b, sym p);
  static std::tuple<sym, sym, sym> partials(sym a, sym b, sym p, sym result);
};

STANFUSE_IN_STAN("E E > each", gamma_p_row, gamma_q_row);
STANFUSE_IN_STAN("r r r > each", inc_beta_row, inv_inc_beta_row);

}  // namespace detail

auto gamma_p(const operand auto& a, const operand auto& x) { return elementwise<detail::gamma_p_row>(a, x); }
auto gamma_q(const operand auto& a, const operand auto& x) { return elementwise<detail::gamma_q_row>(a, x); }
auto inc_beta(const operand auto& a, const operand auto& b, const operand auto& x) {
  return elementwise<detail::inc_beta_row>(a, b, x);
}
auto inv_inc_beta(const operand auto& a, const operand auto& b, const operand auto& p) {
  return elementwise<detail::inv_inc_beta_row>(a, b, p);
}

}  // namespace stan_math_like
