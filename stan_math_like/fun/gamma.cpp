// The gamma function's logarithm and derivatives. expr/gamma_formulas.hpp has the arithmetic of the first two.
#include "stan_math_like/fun/gamma.hpp"

#include <array>

#include "stan_math_like/expr/gamma_formulas.hpp"
#include "stan_math_like/expr/ir.hpp"

namespace stan_math_like::detail {
namespace {

using constants::infinity;
using constants::pi;

using gamma_formulas::recurrence;
using gamma_formulas::shifted_gamma;

sym digamma_remainder(sym x) { return gamma_formulas::remainders(x).slope(); }

/// trigamma(1 / r), from 8 on.
sym trigamma_series(sym r) {
  const sym w = r * r;
  return r + w * (0.5 + r * polynomial(w, {1.0 / 6, -1.0 / 30, 1.0 / 42, -1.0 / 30, 5.0 / 66, -691.0 / 2730, 7.0 / 6}));
}

/// Its slope is for second derivatives, and is cheaper than what differentiating the formula would give.
struct positive_digamma_row {
  static constexpr std::string_view name = "digamma";
  static sym value(sym x) { return shifted_gamma(x).slope(log(x + 8.0)); }
  static auto partials(sym x, sym /*result*/) {
    const recurrence moves(x);
    // The recurrence's factors pair up, and the inverse squares of a pair are one fraction.
    const sym sum_squared = 4.0 * moves.ends + 49.0;
    sym steps = 0.0;
    for (const double offset : {12, 10, 6, 0}) {
      const sym inverse = 1.0 / (moves.ends + offset);
      steps += (sum_squared * inverse - 2.0) * inverse;
    }
    return std::tuple{trigamma_series(1.0 / (x + 8.0)) + select(x < gamma_formulas::cap, steps, 0.0)};
  }
};

struct positive_lgamma_row {
  static constexpr std::string_view name = "lgamma";
  /// std::lgamma writes a global variable.
  static double value(double x) {
    int sign = 0;
    return lgamma_r(x, &sign);
  }
  static sym value(sym x) {
    if (is_uniform(x)) return from_library<positive_lgamma_row>(x);
    const shifted_gamma gamma(x);
    return gamma.value(log(gamma.shifted), log(gamma.moves.product()));
  }
  static auto partials(sym x, sym /*result*/) { return std::tuple{positive_digamma(x)}; }
};

/// With a small relative error around the roots at 1 and 2, from a Chebyshev fit of lgamma(2 + t) / t for |t| <= 1/2.
sym log_gamma_near_roots(sym x) {
  const sym t = x - select(x < 1.5, 1.0, 2.0);
  return t * polynomial(t,
                        {0.42278433509846713, 0.3224670334241132, -0.06735230105319563, 0.02058080842778338,
                         -0.007385551028935545, 0.002890510330865901, -0.0011927539009983087, 0.0005096695196526673,
                         -0.00022315497746292723, 9.945761692157133e-05, -4.4923727564247656e-05, 2.050601970174762e-05,
                         -9.45628851510172e-06, 4.3828545383846665e-06, -1.9743106888421067e-06, 9.242852225162277e-07,
                         -5.811277768921246e-07, 2.7475390051909663e-07}) -
         select(x < 1.5, log(x), 0.0);
}

struct rising_excess_row {
  static constexpr std::string_view name = "rising_excess";

  static sym is_large(sym x, sym n) { return x >= stirling_from && x + n >= stirling_from; }

  static sym stirling(sym x, sym n) {
    return (x + n - 0.5) * log1p(n / x) - n + (stirling_remainder(x + n) - stirling_remainder(x));
  }

  static sym stirling_slope(sym x, sym n) {
    const sym u = n / x;
    const sym series = u * u * polynomial(u, {-1.0 / 2, 1.0 / 3, -1.0 / 4, 1.0 / 5, -1.0 / 6});
    return select(fabs(u) < 1e-3, series, log1p(u) - u) + 0.5 * u * (1.0 / (x + n)) +
           (digamma_remainder(x + n) - digamma_remainder(x));
  }

  /// Between vectors, a branch would keep the value and its slope from sharing their work. So there all elements take
  /// Stirling's form, a small x after the recurrence has moved it up.
  static sym moved_up(sym x, sym n) { return select(is_large(x, n), x, x + 8.0); }

  static sym value(sym x, sym n) {
    const sym large = is_large(x, n);
    if (is_uniform(large)) {
      return branch(
          large, [&] { return stirling(x, n); }, [&] { return log_gamma(x + n) - log_gamma(x) - n * log(x); });
    }
    // The divisor lacks its factor x, which could make the ratio overflow.
    const sym ratio = gamma_formulas::capped(x + n) * recurrence(x + n).value() / recurrence(x).value();
    const sym moves = n * (log(x + 8.0) - log(x)) - (log(ratio) - log(x));
    return stirling(moved_up(x, n), n) + select(large || n == 0.0, 0.0, moves);
  }

  /// The sum of 1 / (x + k) - 1 / (x + n + k) over the recurrence's steps. A count is never small enough to cancel.
  static sym steps_slope(sym x, sym n, sym large) {
    const sym difference = recurrence(x).slope() - recurrence(x + n).slope();
    if (!is_uniform(large) && !current_graph()[n.node()].active) return difference;
    const auto term_by_term = [&] {
      sym total = n / x / (x + n);
      for (int k = 1; k < 8; ++k) total += n / ((x + k) * (x + n + k));
      return total;
    };
    return only_where(!large && fabs(n) < 1e-3 * x, term_by_term, difference);
  }

  static auto partials(sym x, sym n, sym /*result*/) {
    const sym large = is_large(x, n);
    const sym up = moved_up(x, n);
    const auto moves = [&] { return (n / up - n * (1.0 / x)) + steps_slope(x, n, large); };
    const sym rest = is_uniform(large) ? only_where(!large, moves, 0.0) : select(large, 0.0, moves());
    return std::tuple{stirling_slope(up, n) + rest, positive_digamma(x + n) - log(x)};
  }
};

/// pi x, reduced exactly to [-pi / 2, pi / 2].
sym reduced_angle(sym x) { return pi * (x - floor(x + 0.5)); }

/// trigamma and its derivative, for positive x.
std::array<sym, 2> positive_polygammas(sym x) {
  constexpr int shift = 12;
  const sym r = 1.0 / (x + shift);
  const sym w = r * r;
  sym first = trigamma_series(r);
  sym second = -w * (1.0 + r + w * polynomial(w, {0.5, -1.0 / 6, 1.0 / 6, -0.3, 5.0 / 6, -691.0 / 210, 17.5}));
  for (int k = shift - 1; k >= 0; --k) {
    const sym inverse = 1.0 / (x + k);
    first += square(inverse);
    second -= 2.0 * square(inverse) * inverse;
  }
  return {first, second};
}

/// The sum of f(x - j / 2) over j = 0, ..., dimension - 1.
sym sum_over_dimensions(sym dimension, sym x, sym (*f)(sym)) {
  using state = std::array<sym, 2>;
  return iterate(
      std::numeric_limits<int>::max(), state{0.0, 0.0},
      [&](const state& s) { return s[1] < dimension && fabs(s[0]) < infinity; },
      [&](const state& s) {
        return state{s[0] + f(x - 0.5 * s[1]), s[1] + 1.0};
      })[0];
}

/// x (x + 1) ... (x + n - 1) and its derivative. Within a few hundred factors, both have overflowed.
std::array<sym, 3> rising_product(sym x, sym n) {
  using state = std::array<sym, 3>;
  const sym most = lesser(n, 400.0);
  return iterate(
      400, state{1.0, 0.0, 0.0}, [&](const state& s) { return s[2] < most; },
      [&](const state& s) {
        const auto& [product, slope, k] = s;
        return state{product * (x + k), slope * (x + k) + product, k + 1.0};
      });
}

}  // namespace

sym stirling_remainder(sym x) { return gamma_formulas::remainders(x).value(); }
sym log_gamma(sym x) { return elementwise<positive_lgamma_row>(x); }
sym positive_digamma(sym x) { return elementwise<positive_digamma_row>(x); }
sym rising_excess(sym x, sym n) { return elementwise<rising_excess_row>(x, n); }

sym lgamma_row::value(sym x) {
  if (is_uniform(x)) return positive_lgamma_row::value(x);
  const auto reflected = [&] {
    return select(is_whole(x), infinity, constants::log_pi - log(fabs(sin(reduced_angle(x)))) - log_gamma(1.0 - x));
  };
  return only_where(x < 0.0, reflected,
                    only_where(
                        fabs(x - 1.5) <= 1.0, [&] { return log_gamma_near_roots(x); }, log_gamma(x)));
}

sym digamma_row::value(sym x) {
  const auto reflected = [&] {
    return select(is_whole(x), constants::nan, positive_digamma(1.0 - x) - pi / tan(reduced_angle(x)));
  };
  return only_where(x <= 0.0, reflected, positive_digamma(x));
}

sym trigamma_row::value(sym x) {
  const sym direct = positive_polygammas(select(x < 0.0, 1.0 - x, x))[0];
  return only_where(
      x < 0.0, [&] { return square(pi / sin(reduced_angle(x))) - direct; }, direct);
}

std::tuple<sym> trigamma_row::partials(sym x, sym /*result*/) {
  const sym direct = positive_polygammas(select(x < 0.0, 1.0 - x, x))[1];
  const auto reflected = [&] { return direct - 2.0 * pi * square(pi / sin(reduced_angle(x))) / tan(reduced_angle(x)); };
  return only_where(x < 0.0, reflected, direct);
}

sym lmgamma_row::value(sym dimension, sym x) {
  return 0.25 * constants::log_pi * dimension * (dimension - 1.0) +
         sum_over_dimensions(dimension, x, lgamma_row::value);
}

std::tuple<sym, sym> lmgamma_row::partials(sym dimension, sym x, sym /*result*/) {
  return {0.0, sum_over_dimensions(dimension, x, digamma_row::value)};
}

sym lbeta_row::value(sym a, sym b) {
  const sym small = select(a < b, a, b);
  const sym big = select(a < b, b, a);
  const sym finite = log_gamma(small) - small * log(big) - rising_excess(big, small);
  return select(small == 0.0 && is_number(big), infinity, select(big == infinity && small > 0.0, -infinity, finite));
}

sym lchoose_row::value(sym n, sym k) {
  const sym fewer = select(k > n - k, n - k, k);
  const sym base = n - fewer + 1.0;
  const sym exact_at_zero = rising_excess(base, fewer) + fewer * log(base) - log_gamma(fewer + 1.0);
  return select(n == -1.0 && fewer == -1.0, 0.0, exact_at_zero);
}

sym rising_factorial_row::value(sym x, sym n) {
  // The loop stops once the size is infinite; the factors that it leaves out still set the sign, or give zero.
  const sym negative_factors = greater_of(0.0, lesser(n, ceil(-x)));
  const sym size = select(x <= 0.0 && is_whole(x) && n > -x, 0.0, fabs(rising_product(x, n)[0]));
  return select(is_odd(negative_factors), -size, size);
}

std::tuple<sym, sym> rising_factorial_row::partials(sym x, sym n, sym /*result*/) {
  return {rising_product(x, n)[1], 0.0};
}

sym log_rising_factorial_row::value(sym x, sym n) {
  return select(x + n > 0.0, rising_excess(x, n) + n * log(x), lgamma(x + n) - log_gamma(x));
}

}  // namespace stan_math_like::detail
