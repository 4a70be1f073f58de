// Link functions, and arithmetic on the log scale.
//
// The rows spell their common parts through `logistic_parts`, so that a value and its gradient share one exp and one
// division. Their partials are stated: the kinks in the formulas cancel at zero, but one-sided slopes need not.
#pragma once

#include <string_view>
#include <tuple>
#include <vector>

#include "stan_math_like/fun/elementary.hpp"

namespace stan_math_like {
namespace detail {

template <typename Number>
struct logistic_parts {
  explicit logistic_parts(Number at) : x(at), decay(exp(-magnitude(at))), share(1.0 / (1.0 + decay)) {}

  /// inv_logit(x) and inv_logit(-x).
  Number below() const { return pick(x < 0.0, decay, 1.0) * share; }
  Number above() const { return pick(x < 0.0, 1.0, decay) * share; }
  /// How far log(1 + e^x) lies above its asymptotes.
  Number bend() const { return log_one_plus(decay); }

  Number x;
  Number decay;
  Number share;
};

/// a - b, which is zero for equal infinities too.
auto gap_between(auto a, auto b) { return pick(a == b, 0.0, a - b); }

struct inv_logit_row {
  static constexpr std::string_view name = "inv_logit";
  static constexpr bool inlined = true;
  static auto value(auto x) { return logistic_parts(x).below(); }
  static auto partials(auto x, auto /*result*/) {
    const logistic_parts parts(x);
    return std::tuple{parts.decay * parts.share * parts.share};
  }
};

/// In the middle, where the result is small, 2p - 1 is exact.
struct logit_row {
  static constexpr std::string_view name = "logit";
  static sym value(sym p) {
    const sym size = log1p(fabs(2.0 * p - 1.0) / lesser(p, 1.0 - p));
    return select(p < 1e-300, log(p), select(p < 0.5, -size, size));
  }
  static auto partials(sym p, sym /*result*/) { return std::tuple{1.0 / (p * (1.0 - p))}; }
};

struct log1p_exp_row {
  static constexpr std::string_view name = "log1p_exp";
  static constexpr bool inlined = true;
  static auto value(auto x) { return greater_of(x, 0.0) + logistic_parts(x).bend(); }
  static auto partials(auto x, auto /*result*/) { return std::tuple{logistic_parts(x).below()}; }
};

struct log_inv_logit_row {
  static constexpr std::string_view name = "log_inv_logit";
  static constexpr bool inlined = true;
  static auto value(auto x) { return lesser(x, 0.0) - logistic_parts(x).bend(); }
  static auto partials(auto x, auto /*result*/) { return std::tuple{logistic_parts(x).above()}; }
};

struct log1m_inv_logit_row {
  static constexpr std::string_view name = "log1m_inv_logit";
  static sym value(sym x) { return -elementwise<log1p_exp_row>(x); }
};

struct log1m_exp_row {
  static constexpr std::string_view name = "log1m_exp";
  static sym value(sym x) { return select(x > -constants::log_two, log(-expm1(x)), log1p(-exp(x))); }
  static auto partials(sym x, sym /*result*/) { return std::tuple{-exp(x) / fabs(expm1(x))}; }
};

struct log_sum_exp_row {
  static constexpr std::string_view name = "log_sum_exp";
  static constexpr bool inlined = true;
  static auto value(auto a, auto b) { return greater_of(a, b) + logistic_parts(gap_between(a, b)).bend(); }
  static auto partials(auto a, auto b, auto /*result*/) {
    const logistic_parts parts(gap_between(a, b));
    return std::tuple{parts.below(), parts.above()};
  }
};

struct log_diff_exp_row {
  static constexpr std::string_view name = "log_diff_exp";
  static sym value(sym a, sym b) { return select(b == -constants::infinity, a, a + elementwise<log1m_exp_row>(b - a)); }
};

/// log(inv_logit(a) - inv_logit(b)), as the logarithm of a product.
struct log_inv_logit_diff_row {
  static constexpr std::string_view name = "log_inv_logit_diff";
  static sym value(sym a, sym b) {
    return elementwise<log_inv_logit_row>(a) - elementwise<log1p_exp_row>(b) + elementwise<log1m_exp_row>(b - a);
  }
};

struct log_mix_row {
  static constexpr std::string_view name = "log_mix";
  static constexpr std::tuple arguments{argument{"theta", rules::unit_interval}, argument{"lambda1", rules::not_nan},
                                        argument{"lambda2", rules::not_nan}};

  /// The two densities and their mixture, each divided by the larger density.
  static auto scaled(sym theta, sym a, sym b) {
    const sym decay = exp(-fabs(gap_between(a, b)));
    const sym first = select(a < b, decay, 1.0);
    const sym second = select(a < b, 1.0, decay);
    return std::tuple{first, second, theta * first + (1.0 - theta) * second};
  }
  static sym value(sym theta, sym a, sym b) {
    const sym mixed = greater_of(a, b) + log(std::get<2>(scaled(theta, a, b)));
    return select(theta == 0.0, b, select(theta == 1.0, a, mixed));
  }
  static auto partials(sym theta, sym a, sym b, sym /*result*/) {
    const auto [first, second, mixture] = scaled(theta, a, b);
    const sym scale = 1.0 / mixture;
    return std::tuple{(first - second) * scale, select(is_whole(theta), theta, theta * first * scale),
                      select(is_whole(theta), 1.0 - theta, (1.0 - theta) * second * scale)};
  }
};

struct inv_cloglog_row {
  static constexpr std::string_view name = "inv_cloglog";
  static sym value(sym x) { return -expm1(-exp(x)); }
  static auto partials(sym x, sym /*result*/) { return std::tuple{select(x > 10.0, 0.0, exp(x - exp(x)))}; }
};

/// log(inv_cloglog(x)). Beyond the bounds, e^x vanishes beside 1, or e^-e^x does.
inline sym log_inv_cloglog(sym x) {
  return select(x < -40.0, x, select(x > 10.0, 0.0, elementwise<log1m_exp_row>(-exp(x))));
}

struct binary_log_loss_row {
  static constexpr std::string_view name = "binary_log_loss";
  static constexpr std::tuple arguments{argument{"y", rules::unit_interval}, argument{"y_hat", rules::unit_interval}};
  static sym value(sym y, sym estimate) { return -select(y == 0.0, log1m(estimate), log(estimate)); }
};

STANFUSE_IN_STAN("E > each", inv_cloglog_row, inv_logit_row, log1m_exp_row, log1m_inv_logit_row, log1p_exp_row,
                 log_inv_logit_row, logit_row);
STANFUSE_IN_STAN("E E > each", log_diff_exp_row, log_inv_logit_diff_row, log_sum_exp_row);
STANFUSE_IN_STAN("i* E > each", binary_log_loss_row);
STANFUSE_IN_STAN("r r r > each", log_mix_row);

}  // namespace detail

auto inv_logit(const operand auto& x) { return elementwise<detail::inv_logit_row>(x); }
auto logit(const operand auto& p) { return elementwise<detail::logit_row>(p); }
auto log1p_exp(const operand auto& x) { return elementwise<detail::log1p_exp_row>(x); }
auto log_inv_logit(const operand auto& x) { return elementwise<detail::log_inv_logit_row>(x); }
auto log1m_inv_logit(const operand auto& x) { return elementwise<detail::log1m_inv_logit_row>(x); }
auto log1m_exp(const operand auto& x) { return elementwise<detail::log1m_exp_row>(x); }
auto log_sum_exp(const operand auto& a, const operand auto& b) { return elementwise<detail::log_sum_exp_row>(a, b); }
auto log_diff_exp(const operand auto& a, const operand auto& b) { return elementwise<detail::log_diff_exp_row>(a, b); }
auto log_inv_logit_diff(const operand auto& a, const operand auto& b) {
  return elementwise<detail::log_inv_logit_diff_row>(a, b);
}
auto log_mix(const operand auto& theta, const operand auto& a, const operand auto& b) {
  return elementwise<detail::log_mix_row>(theta, a, b);
}
auto inv_cloglog(const operand auto& x) { return elementwise<detail::inv_cloglog_row>(x); }
auto binary_log_loss(const operand auto& y, const operand auto& y_hat) {
  return elementwise<detail::binary_log_loss_row>(y, y_hat);
}

}  // namespace stan_math_like
