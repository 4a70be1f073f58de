// The gamma function's logarithm and derivatives.
//
// Large arguments take Stirling's series. A small one is written as n + t with |t| <= 1/2, and moved to 2 + t by the
// recurrence; a Chebyshev fit in t does the rest. Either way one logarithm is needed, so the two ways share it.
// Start at `reduced_gamma`.
#include "stan_math_like/fun/gamma.hpp"

#include <array>

namespace stan_math_like::detail {
namespace {

using constants::infinity;
using constants::pi;

/// digamma(x) - log(x) + 1 / (2x), for large x.
sym digamma_remainder(sym x) {
  const sym w = square(1.0 / x);
  return w * polynomial(w, {-1.0 / 12, 1.0 / 120, -1.0 / 252, 1.0 / 240, -1.0 / 132, 691.0 / 32760, -1.0 / 12,
                            3617.0 / 8160, -43867.0 / 14364});
}

struct reduced_gamma {
  explicit reduced_gamma(sym at) : x(at), large(at >= stirling_from), below_two(at < 1.5) {
    const sym n = floor(x + 0.5);
    t = x - n;
    product = select(below_two, select(n == 0.0, x * (1.0 + x), x), 1.0);
    slope = select(below_two, select(n == 0.0, 1.0 + 2.0 * x, 1.0), 0.0);
    for (int k = 2; k < stirling_from - 1; ++k) {
      const sym needed = n > k;
      slope = select(needed, slope * (t + k) + product, slope);
      product = select(needed, product * (t + k), product);
    }
    logarithm = log(select(large, x, product));
  }

  sym log_gamma() const {
    const sym near_two = t * polynomial(t, {0.42278433509846713, 0.3224670334241132, -0.06735230105319563,
                                            0.02058080842778338, -0.007385551028935545, 0.002890510330865901,
                                            -0.0011927539009983087, 0.0005096695196526673, -0.00022315497746292723,
                                            9.945761692157133e-05, -4.4923727564247656e-05, 2.050601970174762e-05,
                                            -9.45628851510172e-06, 4.3828545383846665e-06, -1.9743106888421067e-06,
                                            9.242852225162277e-07, -5.811277768921246e-07, 2.7475390051909663e-07});
    const sym stirling = (x - 0.5) * (logarithm - 1.0) + (constants::half_log_two_pi - 0.5) + stirling_remainder(x);
    return select(large, stirling, near_two + select(below_two, -logarithm, logarithm));
  }

  sym digamma() const {
    const sym near_two = polynomial(
        t, {0.42278433509846713,     0.6449340668482264,     -0.20205690315959524,    0.08232323371113867,
            -0.036927755143244,      0.01734306198438618,    -0.008349277388351162,   0.004077356201158327,
            -0.0020083926597339397,  0.000994575044648632,   -0.0004941910706674096,  0.0002460877865122942,
            -0.00012269116296546469, 6.123704338305966e-05,  -3.0710978704203905e-05, 1.53436270842166e-05,
            -7.231701017698152e-06,  3.6145567803015683e-06, -2.627891771944428e-06,  1.3137798782020037e-06});
    const sym stirling = logarithm - 0.5 * (1.0 / x) + digamma_remainder(x);
    return select(large, stirling, near_two + select(below_two, -slope, slope) / product);
  }

  sym x;
  sym large;
  sym below_two;
  sym t;
  sym product;  // gamma(x) / gamma(2 + t), or its inverse where `below_two`.
  sym slope;    // Of `product`.
  sym logarithm;
};

struct positive_lgamma_row {
  static constexpr std::string_view name = "lgamma";
  static sym value(sym x) { return reduced_gamma(x).log_gamma(); }
  static auto partials(sym x, sym /*result*/) { return std::tuple{positive_digamma(x)}; }
};

struct rising_excess_row {
  static constexpr std::string_view name = "rising_excess";

  static sym both_large(sym x, sym n) { return x >= stirling_from && x + n >= stirling_from; }
  static sym log_growth(sym x, sym n) { return log1p(n * (1.0 / x)); }

  static sym value(sym x, sym n) {
    const sym stirling = (x + n - 0.5) * log_growth(x, n) - n + (stirling_remainder(x + n) - stirling_remainder(x));
    return select(both_large(x, n), stirling, log_gamma(x + n) - log_gamma(x) - n * log(x));
  }

  static auto partials(sym x, sym n, sym /*result*/) {
    const sym u = n * (1.0 / x);
    const sym log1p_minus_u = select(
        fabs(u) < 1e-3, u * u * polynomial(u, {-1.0 / 2, 1.0 / 3, -1.0 / 4, 1.0 / 5, -1.0 / 6}), log_growth(x, n) - u);
    const sym stirling = log1p_minus_u + 0.5 * u * (1.0 / (x + n)) + (digamma_remainder(x + n) - digamma_remainder(x));
    return std::tuple{select(both_large(x, n), stirling, positive_digamma(x + n) - positive_digamma(x) - u),
                      positive_digamma(x + n) - log(x)};
  }
};

/// pi x, reduced exactly to [-pi / 2, pi / 2].
sym reduced_angle(sym x) { return pi * (x - floor(x + 0.5)); }

/// trigamma and its derivative, for positive x.
std::array<sym, 2> positive_polygammas(sym x) {
  constexpr int shift = 12;
  const sym r = 1.0 / (x + shift);
  const sym w = r * r;
  sym first =
      r + w * (0.5 + r * polynomial(w, {1.0 / 6, -1.0 / 30, 1.0 / 42, -1.0 / 30, 5.0 / 66, -691.0 / 2730, 7.0 / 6}));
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

sym stirling_remainder(sym x) {
  return (1.0 / x) * polynomial(square(1.0 / x), {1.0 / 12, -1.0 / 360, 1.0 / 1260, -1.0 / 1680, 1.0 / 1188,
                                                  -691.0 / 360360, 1.0 / 156, -3617.0 / 122400});
}

sym log_gamma(sym x) { return elementwise<positive_lgamma_row>(x); }
sym positive_digamma(sym x) { return reduced_gamma(x).digamma(); }
sym rising_excess(sym x, sym n) { return elementwise<rising_excess_row>(x, n); }

sym lgamma_row::value(sym x) {
  const auto reflected = [&] {
    return select(is_whole(x), infinity, constants::log_pi - log(fabs(sin(reduced_angle(x)))) - log_gamma(1.0 - x));
  };
  return only_where(x < 0.0, reflected, log_gamma(x));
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
