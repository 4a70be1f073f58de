// Bessel functions from their series, integrals and recurrences. The equation numbers are those of the NIST Digital
// Library of Mathematical Functions.
#include "stan_math_like/fun/bessel.hpp"

#include <array>
#include <numbers>

#include "stan_math_like/fun/series.hpp"

namespace stan_math_like::detail {
namespace {

using constants::infinity;
using constants::pi;

sym sign_of_power(sym order) { return select(is_odd(order), -1.0, 1.0); }

/// The ratio of successive coefficients in Hankel's expansions for a large argument (10.17.1), over x.
template <typename Number>
Number hankel_ratio(Number order, Number x, sym k) {
  return (4.0 * order * order - square(2.0 * k - 1.0)) / (8.0 * k * x);
}

/// Whether Hankel's terms fall from the start, and go on falling until they are negligible.
sym hankel_applies(sym order, sym x) { return x > 25.0 + 0.5 * square(order); }

/// The logarithm of I, with its derivative in the direction that the slopes of `order` and `x` give.
///
/// The terms of the power series (10.25.2) are all positive. They are summed outwards from the largest, so that
/// nothing overflows and only those that matter are visited.
dual log_bessel_i(dual order, dual x) {
  const sym far = hankel_applies(order.value, x.value);
  const dual far_x = select(far, x, constants::nan);
  const dual hankel = sum_by_ratios<dual>([&](sym k) { return -hankel_ratio(order, far_x, k); });
  const dual asymptotic{x.value - 0.5 * log(x.value) - constants::half_log_two_pi + log(hankel.value),
                        x.slope * (1.0 - 0.5 / x.value) + hankel.slope / hankel.value};

  const dual quarter_square = select(far, constants::nan, 0.25 * x * x);
  const sym peak = floor(0.5 * (sqrt(square(order.value) + square(x.value)) - order.value));
  const dual above = sum_by_ratios<dual>([&](sym k) { return quarter_square / ((peak + k) * (order + (peak + k))); });
  const dual below = sum_by_ratios<dual>([&](sym k) {
    const sym index = peak + 1.0 - k;
    return select(index > 0.0, index * (order + index) / quarter_square, 0.0);
  });
  const dual sum = above + (below - 1.0);
  const sym power = order.value + 2.0 * peak;
  const sym log_half = log(x.value) - constants::log_two;
  const sym rank = order.value + peak + 1.0;
  const dual series{
      power * log_half - log_gamma(peak + 1.0) - log_gamma(rank) + log(sum.value),
      x.slope * power / x.value + order.slope * (log_half - positive_digamma(rank)) + sum.slope / sum.value};
  return select(far, asymptotic, series);
}

/// Order -1 equals order 1, and is a pole of the series' first term.
sym regular_order(sym order) { return select(order == -1.0, 1.0, order); }

/// f(order) from f(0) and f(1), by f(k + 1) = (2k / x) f(k) + sign f(k - 1). It stops once f has overflowed.
sym recur_upwards(sym order, sym x, sym zeroth, sym first, double sign) {
  using state = std::array<sym, 3>;
  const state last = converge(
      state{zeroth, first, 1.0}, [&](const state& s) { return s[2] < order && fabs(s[1]) < infinity; },
      [&](const state& s, sym k) {
        return state{s[1], 2.0 * k / x * s[1] + sign * s[0], k + 1.0};
      });
  return select(order == 0.0, zeroth, last[1]);
}

struct cylinder_pair {
  sym j;
  sym y;
};

/// J and Y of order 0 or 1, where Hankel's expansions apply (10.17.3 and 10.17.4).
cylinder_pair far_cylinder(double order, sym x) {
  sym term = 1.0;
  std::array<sym, 2> sums{1.0, 0.0};
  for (int k = 1; k <= 20; ++k) {
    term = term * hankel_ratio<sym>(order, 1.0, k) * inv(x);
    sums[k % 2] += k % 4 < 2 ? term : -term;
  }
  // The phase is x - pi / 4, less another pi / 2 at order 1. Subtracting it from x would round.
  const sym plus = cos(x) + sin(x);
  const sym minus = sin(x) - cos(x);
  const sym cosine = order == 0 ? plus : minus;
  const sym sine = order == 0 ? minus : -plus;
  const sym size = std::numbers::inv_sqrtpi * inv_sqrt(x);
  return {size * (sums[0] * cosine - sums[1] * sine), size * (sums[0] * sine + sums[1] * cosine)};
}

struct near_cylinder {
  sym j;  // Of the order asked for.
  sym y0;
  sym y1;
};

/// Miller's downward recurrence, carried as ratios so that nothing overflows. The sum of the even orders (10.12.4)
/// gives the scale, and Neumann's expansion (10.23.17) with its derivative gives Y.
near_cylinder by_millers_method(sym order, sym x) {
  using state = std::array<sym, 6>;
  const sym top = greater_of(order, x);
  const sym start = floor(top + 20.0 + 6.0 * sqrt(top));
  // Each sum is relative to J(k), and `ratio` is J(k + 1) / J(k).
  const auto [k, ratio, wanted, even, for_y0, for_y1] = converge(
      state{start, 0.0, 1.0, 0.0, 0.0, 0.0}, [](const state& s) { return s[0] > 0.0; },
      [&](const state& s, sym /*step*/) {
        const sym n = s[0];
        const sym divisor = 2.0 * n - x * s[1];
        const sym down = x / select(divisor == 0.0, 1e-100, divisor);
        const sym sign = sign_of_power(floor(0.5 * n));
        const sym in_y1 = select(is_odd(n) && n > 1.0, sign * n / (n * n - 1.0), 0.0);
        return state{n - 1.0,
                     down,
                     select(n <= order, s[2] * down, s[2]),
                     (s[3] + !is_odd(n)) * down,
                     (s[4] + select(is_odd(n), 0.0, sign / n)) * down,
                     (s[5] + in_y1) * down};
      });
  const sym j0 = 1.0 / (1.0 + 2.0 * even);
  const sym lead = log(x) + (std::numbers::egamma - constants::log_two);
  return {wanted * j0, 2 / pi * j0 * (lead - 4.0 * for_y0),
          2 / pi * j0 * ((lead - 1.0) * ratio - 1.0 / x - 4.0 * for_y1)};
}

/// e^x K, for order 0 or 1. The trapezoidal rule converges geometrically on 10.32.9.
sym scaled_bessel_k(double order, sym x) {
  using state = std::array<sym, 2>;
  const sym step = lesser(0.2, 0.5 * inv_sqrt(x));
  return step * converge(
                    state{0.5, 1.0}, [](const state& s) { return matters(s[1], s[0]); },
                    [&](const state& s, sym k) {
                      const sym rise = 2.0 * square(sinh(0.5 * k * step));
                      const sym term = exp(-x * rise) * (1.0 + order * rise);
                      return state{s[0] + term, term};
                    })[0];
}

}  // namespace

sym log_modified_bessel_first_kind_row::value(sym order, sym x) {
  const sym at_zero = select(order == 0.0, 0.0, select(regular_order(order) < 0.0, infinity, -infinity));
  return select(x == 0.0, at_zero, select(x == infinity, infinity, log_bessel_i(regular_order(order), x).value));
}

std::tuple<sym, sym> log_modified_bessel_first_kind_row::partials(sym order, sym x, sym /*result*/) {
  return {select(x == 0.0, 0.0, log_bessel_i({order + 1e-16 * (order == -1.0), 1.0}, x).slope),
          select(x == 0.0, select(order == 0.0, 0.0, infinity), log_bessel_i(regular_order(order), {x, 1.0}).slope)};
}

sym modified_bessel_first_kind_row::value(sym order, sym x) {
  const sym size = exp(log_modified_bessel_first_kind_row::value(fabs(order), fabs(x)));
  return select(x < 0.0, sign_of_power(order) * size, size);
}

sym modified_bessel_second_kind_row::value(sym order, sym x) {
  const sym root_of_decay = exp(-0.5 * x);
  const sym rest =
      recur_upwards(fabs(order), x, root_of_decay * scaled_bessel_k(0, x), root_of_decay * scaled_bessel_k(1, x), 1);
  return select(x == 0.0, infinity, select(x == infinity, 0.0, root_of_decay * rest));
}

sym bessel_first_kind_row::value(sym order, sym x) {
  const sym n = fabs(order);
  const sym size = select(is_inf(x), constants::nan, fabs(x));
  // Upwards, the recurrence is stable only while the order stays below the argument.
  const sym value = branch(
      hankel_applies(1.0, size) && n < size,
      [&] { return recur_upwards(n, size, far_cylinder(0, size).j, far_cylinder(1, size).j, -1); },
      [&] { return by_millers_method(n, size).j; });
  return select(is_inf(x), 0.0, select((x < 0.0) != (order < 0.0), sign_of_power(n) * value, value));
}

sym bessel_second_kind_row::value(sym order, sym x) {
  const sym far = hankel_applies(1.0, x);
  const near_cylinder near = by_millers_method(0.0, select(far, constants::nan, x));
  const sym value = recur_upwards(fabs(order), x, select(far, far_cylinder(0, x).y, near.y0),
                                  select(far, far_cylinder(1, x).y, near.y1), -1);
  const sym positive_order = select(x == 0.0, -infinity, select(x == infinity, 0.0, value));
  return select(order < 0.0, sign_of_power(order) * positive_order, positive_order);
}

}  // namespace stan_math_like::detail
