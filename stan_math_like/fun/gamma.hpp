// The gamma function and its relatives: beta functions, binomial coefficients and factorials.
#pragma once

#include <cmath>
#include <string_view>
#include <tuple>
#include <vector>

#include "stan_math_like/fun/trigonometry.hpp"

namespace stan_math_like {
namespace detail {

/// From here on, Stirling's series reaches full precision.
inline constexpr double stirling_from = 7.5;
/// lgamma(x) - ((x - 1/2) log(x) - x + log(2 pi) / 2), for such x.
sym stirling_remainder(sym x);

// For x >= 0: free of branches, and with an absolute error. The first has a derivative.
sym log_gamma(sym x);
sym positive_digamma(sym x);

/// lgamma(x + n) - lgamma(x) - n log(x), for positive x and x + n, with derivatives. It falls to zero as x grows, and
/// is computed so that nothing cancels.
sym rising_excess(sym x, sym n);

struct trigamma_row {
  static constexpr std::string_view name = "trigamma";
  static sym value(sym x);
  static std::tuple<sym> partials(sym x, sym result);
};

struct digamma_row {
  static constexpr std::string_view name = "digamma";
  static sym value(sym x);
  static auto partials(sym x, sym /*result*/) { return std::tuple{trigamma_row::value(x)}; }
};

struct lgamma_row {
  static constexpr std::string_view name = "lgamma";
  static sym value(sym x);
  static auto partials(sym x, sym /*result*/) { return std::tuple{digamma_row::value(x)}; }
};

struct tgamma_row {
  static constexpr std::string_view name = "tgamma";
  static constexpr auto arguments = any_x;
  static std::vector<relation> relations(sym x) {
    return {{0, "other than 0, -1, -2, ...", !(x <= 0.0 && is_whole(x))}};
  }
  static double value(double x) { return std::tgamma(x); }
  static sym value(sym x) { return from_library<tgamma_row>(x); }
  static auto partials(sym x, sym result) { return std::tuple{result * digamma_row::value(x)}; }
};

struct lmgamma_row {
  static constexpr std::string_view name = "lmgamma";
  static sym value(sym dimension, sym x);
  static std::tuple<sym, sym> partials(sym dimension, sym x, sym result);
};

struct lbeta_row {
  static constexpr std::string_view name = "lbeta";
  static constexpr std::tuple arguments{argument{"a", rules::anything}, argument{"b", rules::anything}};
  static std::vector<relation> relations(sym a, sym b) {
    return {{0, "nonnegative", !(a < 0.0)}, {1, "nonnegative", !(b < 0.0)}};
  }
  static sym value(sym a, sym b);
};

struct beta_row {
  static constexpr std::string_view name = "beta";
  static sym value(sym a, sym b) { return exp(lbeta_row::value(a, b)); }
};

struct lchoose_row {
  static constexpr std::string_view name = "lchoose";
  static constexpr std::tuple arguments{argument{"n", rules::anything}, argument{"k", rules::anything}};
  static std::vector<relation> relations(sym n, sym k) {
    return {{0, "greater than or equal to -1", !(n < -1.0)},
            {1, "in the interval [-1, n + 1]", !(k < -1.0 || k > n + 1.0)}};
  }
  static sym value(sym n, sym k);
};

struct binomial_coefficient_log_row : lchoose_row {
  static constexpr std::string_view name = "binomial_coefficient_log";
};

struct choose_row {
  static constexpr std::string_view name = "choose";
  static constexpr bool whole_valued = true;
  static constexpr std::tuple arguments{argument{"n", rules::nonnegative}, argument{"k", rules::nonnegative}};
  static std::vector<relation> relations(sym n, sym k) {
    return {{0, "small enough for the result to fit an int", value(n, k) <= std::numeric_limits<int>::max()}};
  }
  static sym value(sym n, sym k) { return select(k > n, 0.0, round(exp(lchoose_row::value(n, k)))); }
};

struct rising_factorial_row {
  static constexpr std::string_view name = "rising_factorial";
  static constexpr std::tuple arguments{argument{"x", rules::not_nan}, argument{"n", rules::nonnegative}};
  static sym value(sym x, sym n);
  static std::tuple<sym, sym> partials(sym x, sym n, sym result);
};

struct falling_factorial_row {
  static constexpr std::string_view name = "falling_factorial";
  static constexpr auto arguments = rising_factorial_row::arguments;
  static sym value(sym x, sym n) { return select(is_odd(n), -1.0, 1.0) * elementwise<rising_factorial_row>(-x, n); }
};

struct log_rising_factorial_row {
  static constexpr std::string_view name = "log_rising_factorial";
  static constexpr std::tuple arguments{argument{"x", rules::anything}, argument{"n", rules::anything}};
  static std::vector<relation> relations(sym x, sym /*n*/) { return {{0, "positive", !(x <= 0.0)}}; }
  static sym value(sym x, sym n);
};

struct log_falling_factorial_row : log_rising_factorial_row {
  static constexpr std::string_view name = "log_falling_factorial";
  static sym value(sym x, sym n) { return -log_rising_factorial_row::value(x + 1.0, -n); }
};

STANFUSE_IN_STAN("E > each", digamma_row, lgamma_row, tgamma_row, trigamma_row);
STANFUSE_IN_STAN("E E > each", beta_row, lbeta_row, lchoose_row, log_falling_factorial_row, log_rising_factorial_row);
STANFUSE_IN_STAN("i* E > each", lmgamma_row);
STANFUSE_IN_STAN("i* i* > each_int | E i* > each", falling_factorial_row, rising_factorial_row);
STANFUSE_IN_STAN("i* i* > each_int", choose_row);

}  // namespace detail

auto lgamma(const operand auto& x) { return elementwise<detail::lgamma_row>(x); }
auto digamma(const operand auto& x) { return elementwise<detail::digamma_row>(x); }
auto trigamma(const operand auto& x) { return elementwise<detail::trigamma_row>(x); }
auto tgamma(const operand auto& x) { return elementwise<detail::tgamma_row>(x); }
auto lmgamma(const operand auto& k, const operand auto& x) { return elementwise<detail::lmgamma_row>(k, x); }
auto lbeta(const operand auto& a, const operand auto& b) { return elementwise<detail::lbeta_row>(a, b); }
auto beta(const operand auto& a, const operand auto& b) { return elementwise<detail::beta_row>(a, b); }
auto lchoose(const operand auto& n, const operand auto& k) { return elementwise<detail::lchoose_row>(n, k); }
auto binomial_coefficient_log(const operand auto& n, const operand auto& k) {
  return elementwise<detail::binomial_coefficient_log_row>(n, k);
}
auto choose(const operand auto& n, const operand auto& k) { return elementwise<detail::choose_row>(n, k); }
auto rising_factorial(const operand auto& x, const operand auto& n) {
  return elementwise<detail::rising_factorial_row>(x, n);
}
auto falling_factorial(const operand auto& x, const operand auto& n) {
  return elementwise<detail::falling_factorial_row>(x, n);
}
auto log_rising_factorial(const operand auto& x, const operand auto& n) {
  return elementwise<detail::log_rising_factorial_row>(x, n);
}
auto log_falling_factorial(const operand auto& x, const operand auto& n) {
  return elementwise<detail::log_falling_factorial_row>(x, n);
}

}  // namespace stan_math_like
