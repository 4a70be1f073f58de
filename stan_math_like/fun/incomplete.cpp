// Each function computes the tail whose expansion converges quickly, as a kernel times a series or a continued
// fraction, on the log scale. That tail is never close to 1 unless a shape is tiny, so the other is its complement.
#include "stan_math_like/fun/incomplete.hpp"

#include <array>
#include <utility>

#include "stan_math_like/fun/series.hpp"

namespace stan_math_like::detail {
namespace {

using constants::infinity;

/// The logarithm of the tail that was asked for, from that of the tail that was computed.
sym wanted_tail(sym is_computed, sym log_computed) {
  return select(is_computed, log_computed, log1m_exp(lesser(0.0, log_computed)));
}

/// The same for a derivative, given the logarithm of the wanted tail.
sym wanted_slope(sym is_computed, sym log_wanted, sym computed_slope) {
  const sym slope = select(is_computed, computed_slope, -expm1(-log_wanted) * computed_slope);
  return select(log_wanted == 0.0 || log_wanted == -infinity, 0.0, slope);
}

/// log(x^a e^-x / gamma(a)). For a large shape, its three parts would cancel.
sym log_gamma_kernel(sym a, sym x) {
  const sym u = (x - a) / a;
  const sym log_ratio = select(fabs(u) < 0.5, log1p(u), log(x) - log(a));
  const sym stirling = a * (log_ratio - u) + 0.5 * log(a) - constants::half_log_two_pi - stirling_remainder(a);
  return select(a >= stirling_from, stirling, a * log(x) - x - log_gamma(a));
}

sym series_applies(sym a, sym x) { return x < a + 1.0; }

/// The kernel over the computed tail. Each expansion gets NaN where it does not apply, which ends it at once.
template <typename Number>
Number gamma_divisor(Number a, sym x) {
  const sym lower = series_applies(primal(a), x);
  const sym near = select(lower, x, constants::nan);
  const sym far = select(lower, constants::nan, x);
  const auto series = sum_by_ratios<Number>([&](sym k) { return near / (a + k); });
  const auto fraction = continued_fraction<Number>(far + 1.0 - a, [&](sym k) {
    return std::pair<Number, Number>{k * (a - k), far + 2.0 * k + 1.0 - a};
  });
  return select(lower, a / series, fraction);
}

template <bool Upper>
struct log_gamma_tail_row {
  static constexpr std::string_view name = Upper ? "log_gamma_q" : "log_gamma_p";

  static sym is_computed(sym a, sym x) { return Upper ? !series_applies(a, x) : series_applies(a, x); }

  static sym value(sym a, sym x) {
    const sym log_computed = log_gamma_kernel(a, x) - log(gamma_divisor(a, x));
    return wanted_tail(is_computed(a, x), select(x == infinity, -infinity, log_computed));
  }

  static auto partials(sym a, sym x, sym result) {
    const dual divisor = gamma_divisor(dual(a, 1.0), x);
    const sym by_shape = log(x) - positive_digamma(a) - divisor.slope / divisor.value;
    // Far out, the kernel and the tail are both tiny, and only the divisor holds their ratio accurately.
    const sym hazard = select(is_computed(a, x), gamma_divisor(a, x), exp(log_gamma_kernel(a, x) - result)) / x;
    const sym at_zero = select(a < 1.0 || !Upper, infinity, a == 1.0);
    const sym size = select(x == 0.0, at_zero, select(x == infinity, 0.0, hazard));
    return std::tuple{wanted_slope(is_computed(a, x), result, by_shape), Upper ? -size : size};
  }
};

/// log(x^a (1 - x)^b / beta(a, b)).
sym log_beta_kernel(sym a, sym b, sym t) { return a * log_inv_logit(t) + b * log1m_inv_logit(t) - lbeta(a, b); }

sym lower_beta_applies(sym a, sym b, sym t) { return inv_logit(t) * (b + 1.0) < inv_logit(-t) * (a + 1.0); }

/// The kernel over the computed tail: DiDonato and Morris's fraction, which is given both x and 1 - x.
template <typename Number>
Number beta_divisor(Number first_shape, Number second_shape, sym t) {
  const sym lower = lower_beta_applies(primal(first_shape), primal(second_shape), t);
  const Number a = select(lower, first_shape, second_shape);
  const Number b = select(lower, second_shape, first_shape);
  const sym x = inv_logit(select(lower, t, -t));
  const sym y = inv_logit(select(lower, -t, t));
  const Number lead = a * y - b * x + 1.0;
  return continued_fraction<Number>(a / (a + 1.0) * lead, [&](sym k) {
    const Number inverse = 1.0 / (a + (2.0 * k - 1.0));
    const Number shared = (b - k) * (k * x) * inverse;
    return std::pair<Number, Number>{(a + (k - 1.0)) * inverse * (a + b + (k - 1.0)) * x * shared,
                                     k + shared + (a + k) * (lead + k * (1.0 + y)) / (a + (2.0 * k + 1.0))};
  });
}

/// digamma(a + b) - digamma(a).
sym digamma_rise(sym a, sym b) {
  const sym stirling = log1p(b / a) + 0.5 * b / (a * (a + b)) + (inv_square(a) - inv_square(a + b)) * (1.0 / 12);
  return select(a > 1e4, stirling, positive_digamma(a + b) - positive_digamma(a));
}

struct log_inc_beta_row {
  static constexpr std::string_view name = "log_inc_beta";

  static sym value(sym a, sym b, sym t) {
    return wanted_tail(lower_beta_applies(a, b, t), log_beta_kernel(a, b, t) - log(beta_divisor(a, b, t)));
  }

  static auto partials(sym a, sym b, sym t, sym result) {
    const sym lower = lower_beta_applies(a, b, t);
    const dual with_a = beta_divisor(dual(a, 1.0), dual(b), t);
    const dual with_b = beta_divisor(dual(a), dual(b, 1.0), t);
    const sym by_a = log_inv_logit(t) + digamma_rise(a, b) - with_a.slope / with_a.value;
    const sym by_b = log1m_inv_logit(t) + digamma_rise(b, a) - with_b.slope / with_b.value;
    return std::tuple{wanted_slope(lower, result, by_a), wanted_slope(lower, result, by_b),
                      select(lower, beta_divisor(a, b, t), exp(log_beta_kernel(a, b, t) - result))};
  }
};

/// The t at which log_inc_beta is `log_p`. That function is concave, so Newton's method converges from anywhere.
sym beta_quantile_logit(sym a, sym b, sym log_p) {
  using state = std::array<sym, 2>;
  return iterate(
      200, state{log(a) - log(b), 1.0}, [](const state& s) { return fabs(s[1]) > 1e-10; },
      [&](const state& s) {
        const sym reached = log_inc_beta_row::value(a, b, s[0]);
        const sym change = (log_p - reached) * exp(reached - log_beta_kernel(a, b, s[0]));
        return state{s[0] + change, change};
      })[0];
}

/// The same for a probability, through its smaller tail.
sym beta_quantile(sym a, sym b, sym p) {
  const sym lower = p <= 0.5;
  const sym t = beta_quantile_logit(select(lower, a, b), select(lower, b, a), log(lesser(p, 1.0 - p)));
  return select(lower, t, -t);
}

}  // namespace

sym log_gamma_p(sym a, sym x) { return elementwise<log_gamma_tail_row<false>>(a, x); }
sym log_gamma_q(sym a, sym x) { return elementwise<log_gamma_tail_row<true>>(a, x); }
sym log_inc_beta(sym a, sym b, sym t) { return elementwise<log_inc_beta_row>(a, b, t); }
sym log_inc_beta_by_a(sym a, sym b, sym t, sym result) {
  return std::get<0>(log_inc_beta_row::partials(a, b, t, result));
}

sym inc_beta_row::value(sym a, sym b, sym x) {
  // At the ends, the slope in x is 0 unless the nearer shape is 1; where it is below 1, infinity counts as 0 too.
  const sym at_end = select(x == 0.0, select(a == 1.0, b * x, 0.0), select(b == 1.0, 1.0 - a * (1.0 - x), 1.0));
  const sym inside = select(a == 0.0 || b == 0.0, b / (a + b), exp(log_inc_beta(a, b, logit(x))));
  return select(is_whole(x), at_end, inside);
}

sym inv_inc_beta_row::value(sym a, sym b, sym p) { return select(is_whole(p), p, inv_logit(beta_quantile(a, b, p))); }

std::tuple<sym, sym, sym> inv_inc_beta_row::partials(sym a, sym b, sym p, sym /*result*/) {
  const sym t = beta_quantile(a, b, p);
  const auto [by_a, by_b, by_t] = log_inc_beta_row::partials(a, b, t, log(p));
  const sym scale = inv_logit(t) * inv_logit(-t) / by_t;
  const auto inside = [&](sym slope) { return select(is_whole(p), 0.0, slope); };
  return {inside(-by_a * scale), inside(-by_b * scale), inside(scale / p)};
}

}  // namespace stan_math_like::detail
