// All of these rest on one Chebyshev fit, of exp(x^2) erfc(x) for x >= 0, which neither underflows nor needs a branch.
#include "stan_math_like/fun/normal.hpp"

#include "stan_math_like/fun/series.hpp"

namespace stan_math_like::detail {
namespace {

using constants::root_two_pi;

/// exp(x^2) erfc(x). The fit is of a form that is smooth on all of [0, infinity], and exact at 0.
sym scaled_erfc(sym x) {
  const sym t = 1.0 - 8.0 / (x + 4.0);
  const sym fit =
      polynomial(t, {0.46599023725110506,     -0.74523247093223,      0.7759917751374582,     -0.6397976666280858,
                     0.4377195345560076,      -0.25025386455870413,   0.11759313292464627,    -0.04325810186095988,
                     0.010862633834098634,    -0.0007986937690012438, -0.0007168532781385676, 0.0003183392698948713,
                     -1.7094408922777932e-05, -3.170182696138197e-05, 9.254809350592174e-06,  2.1596697967943394e-06,
                     -1.568717157736526e-06,  -7.488697322608286e-08, 2.225281729044511e-07,  -8.85931436955936e-09,
                     -2.743846328357507e-08,  2.3488124758640318e-09, 2.158574323755931e-09,  -2.2749267865935835e-10});
  return (1.0 + 0.5 * (t + 1.0) * fit) / (1.0 + 2.0 * x);
}

/// Phi(-|z|) exp(z^2 / 2).
sym scaled_tail(sym z) { return 0.5 * scaled_erfc(fabs(z) * (1 / std::numbers::sqrt2)); }

/// exp(-rate x^2), for a rate of 1 or 1/2. Rounding x^2 would cost that many ulps, so x is split into a head whose
/// square is exact, and a rest.
sym gaussian(sym x, double rate) {
  const sym size = lesser(40.0, fabs(x));
  const sym head = floor(size * 0x1p20) * 0x1p-20;
  const sym rest = -rate * (size - head) * (size + head);
  return exp(-rate * square(head)) * polynomial(rest, {1, 1, 1.0 / 2, 1.0 / 6});
}

/// The derivative of log(Phi(z)).
sym normal_hazard(sym z) {
  const sym bell = exp(-0.5 * square(z));
  return select(z < 0.0, 1.0, bell) / (root_two_pi * select(z < 0.0, scaled_tail(z), 1.0 - scaled_tail(z) * bell));
}

struct log_Phi_row {
  static constexpr std::string_view name = "log_Phi";
  static sym value(sym z) {
    const sym exponent = -0.5 * square(z);
    return select(z < 0.0, log(scaled_tail(z)) + exponent, log1p(-scaled_tail(z) * exp(exponent)));
  }
  static auto partials(sym z, sym /*result*/) { return std::tuple{normal_hazard(z)}; }
};

struct log_scaled_Phi_row {
  static constexpr std::string_view name = "log_scaled_Phi";
  static sym value(sym z) { return log(scaled_tail(z)); }
  static auto partials(sym z, sym /*result*/) {
    const sym asymptotic = -inv(z) * polynomial(square(inv(z)), {1, -2, 10, -74, 706, -8162});
    return std::tuple{select(z < -40.0, asymptotic, z + 1.0 / (root_two_pi * scaled_tail(z)))};
  }
};

/// The quantile of probability 1/2 + offset, whose smaller tail has the logarithm `log_tail`.
sym normal_quantile(sym offset, sym log_tail) {
  // Abramowitz and Stegun's 26.2.23 is within 5e-4, and each of Halley's steps triples the digits.
  const sym t = std::numbers::sqrt2 * sqrt(-log_tail);
  const sym capped = lesser(t, 1e50);
  sym z =
      polynomial(capped, {2.515517, 0.802853, 0.010328}) / polynomial(capped, {1, 1.432788, 0.189269, 0.001308}) - t;
  for (int step = 0; step < 2; ++step) {
    const sym slope = 1.0 / (root_two_pi * scaled_tail(z));
    const sym newton = (log(scaled_tail(z)) - 0.5 * square(z) - log_tail) / slope;
    z -= newton / (1.0 + 0.5 * newton * select(z < -1e6, 0.0, z + slope));
  }
  z = select(t > 1e100, -t, z);

  const sym s = root_two_pi * offset;
  const sym central = s * polynomial(square(s), {1, 1.0 / 6, 7.0 / 120, 127.0 / 5040, 4369.0 / 362880});
  return select(fabs(offset) < 0.01, central, select(offset < 0.0, z, -z));
}

}  // namespace

sym log_Phi(sym z) { return elementwise<log_Phi_row>(z); }
sym log_scaled_Phi(sym z) { return elementwise<log_scaled_Phi_row>(z); }

sym erfc_row::value(sym x) {
  const sym tail = scaled_erfc(fabs(x)) * gaussian(x, 1);
  return select(x < 0.0, 2.0 - tail, tail);
}

std::tuple<sym> erfc_row::partials(sym x, sym /*result*/) { return -2 * std::numbers::inv_sqrtpi * gaussian(x, 1); }

sym erf_row::value(sym x) {
  const sym taylor =
      polynomial(square(x), {1, -1.0 / 3, 1.0 / 10, -1.0 / 42, 1.0 / 216, -1.0 / 1320, 1.0 / 9360, -1.0 / 75600,
                             1.0 / 685440, -1.0 / 6894720, 1.0 / 76204800, -1.0 / 918086400});
  const sym size = 1.0 - scaled_erfc(fabs(x)) * gaussian(x, 1);
  return select(fabs(x) < 0.5, 2 * std::numbers::inv_sqrtpi * x * taylor, select(x < 0.0, -size, size));
}

sym Phi_row::value(sym z) {
  const sym tail = scaled_tail(z) * gaussian(z, 0.5);
  return select(z < 0.0, tail, 1.0 - tail);
}

std::tuple<sym> Phi_row::partials(sym z, sym /*result*/) { return gaussian(z, 0.5) * (1 / root_two_pi); }

sym inv_Phi_row::value(sym p) { return normal_quantile(p - 0.5, log(lesser(p, 1.0 - p))); }

sym std_normal_log_qf_row::value(sym log_p) {
  return normal_quantile(exp(log_p) - 0.5, lesser(log_p, log1m_exp(log_p)));
}

std::tuple<sym> std_normal_log_qf_row::partials(sym /*log_p*/, sym result) { return 1.0 / normal_hazard(result); }

// The defining integral with x = sinh(u), up to where it becomes negligible.
sym owens_t_row::value(sym h, sym a) {
  const sym width = lesser(40.0, asinh(lesser(9.0 / fabs(h), fabs(a))));
  const sym integral = integral_from_zero(
      width, [&](sym u) { return exp(-0.5 * square(h * sinh(u))) / cosh(u); }, 128);
  return select(fabs(h) > 40.0 && is_number(a), 0.0,
                select(a < 0.0, -0.5, 0.5) * std::numbers::inv_pi * gaussian(h, 0.5) * integral);
}

std::tuple<sym, sym> owens_t_row::partials(sym h, sym a, sym /*result*/) {
  const sym product = select(h == 0.0, 0.0, h * a);
  return {gaussian(h, 0.5) * erf(product * (1 / std::numbers::sqrt2)) * (-0.5 / root_two_pi),
          gaussian(h, 0.5) * gaussian(product, 0.5) / (2 * constants::pi * (1.0 + square(a)))};
}

}  // namespace stan_math_like::detail
