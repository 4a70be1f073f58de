// The sign of a zero chooses the side of a branch cut, and infinities give the limits of C's Annex G. The inverse
// functions follow Kahan, "Branch cuts for complex elementary functions", which keeps the digits of both parts.
//
// A slope is written over rows and never over a `value`, so that it has an exact derivative of its own.
#include "stan_math_like/fun/complex.hpp"

#include "stan_math_like/fun/trigonometry.hpp"

namespace stan_math_like::detail {
namespace {

/// Past this size 1 is lost beside z, and below it no square overflows.
constexpr double far_out = 1e100;

sym has_sign_bit(sym x) { return x < 0.0 || 1.0 / x < 0.0; }
/// `size` is not negative.
sym signed_like(sym size, sym x) { return select(has_sign_bit(x), -size, size); }
sym is_infinite(sym x) { return fabs(x) == constants::infinity; }
sym larger_part(complex_sym z) { return greater_of(fabs(z.re), fabs(z.im)); }
sym is_origin(complex_sym z) { return z.re == 0.0 && z.im == 0.0; }

/// A zero stays one beside an infinity. The sign is that of `a * b` wherever that is a number.
sym times_or_zero(sym a, sym b) {
  return select((a == 0.0 && is_infinite(b)) || (b == 0.0 && is_infinite(a)), 0.0, a * b);
}

complex_sym either_of(sym condition, complex_sym a, complex_sym b) {
  return {select(condition, a.re, b.re), select(condition, a.im, b.im)};
}
complex_sym operator*(sym factor, complex_sym z) { return {factor * z.re, factor * z.im}; }
complex_sym operator*(complex_sym z, complex_sym w) {
  return {times_or_zero(z.re, w.re) - times_or_zero(z.im, w.im), times_or_zero(z.re, w.im) + times_or_zero(z.im, w.re)};
}
complex_sym one_plus(complex_sym z) { return {1.0 + z.re, z.im}; }
complex_sym one_minus(complex_sym z) { return {1.0 - z.re, -z.im}; }
complex_sym minus_one(complex_sym z) { return {z.re - 1.0, z.im}; }
complex_sym conjugated(complex_sym z) { return {z.re, -z.im}; }
/// i conj(z), which takes an odd circular function to its hyperbolic one and back.
complex_sym swapped(complex_sym z) { return {z.im, z.re}; }

template <typename Function>
complex_sym row_of(complex_sym z) {
  return {elementwise<analytic_row<Function, false>>(z.re, z.im),
          elementwise<analytic_row<Function, true>>(z.re, z.im)};
}

template <typename Function>
complex_sym row_of(complex_sym z, complex_sym w) {
  return {elementwise<analytic_pair_row<Function, false>>(z.re, z.im, w.re, w.im),
          elementwise<analytic_pair_row<Function, true>>(z.re, z.im, w.re, w.im)};
}

complex_sym reciprocal(complex_sym z) { return row_of<complex_divide>({1.0, 0.0}, z); }

/// A power of 4 that brings z to where the squares of its parts neither overflow nor vanish.
sym safe_scale(complex_sym z) {
  return select(larger_part(z) > 0x1p400, 0x1p-600, select(larger_part(z) < 0x1p-400, 0x1p600, 1.0));
}
sym squared_size(complex_sym z) { return z.re * z.re + z.im * z.im; }

/// `factor` e^x, where e^x alone may overflow.
sym times_exp(sym factor, sym x) {
  const sym half = exp(0.5 * x);
  return select(x > 700.0, times_or_zero(times_or_zero(factor, half), half), times_or_zero(factor, exp(x)));
}

sym times_cosh(sym factor, sym x) {
  return select(fabs(x) > 700.0, times_exp(0.5 * factor, fabs(x)), times_or_zero(factor, cosh(x)));
}

sym times_sinh(sym factor, sym x) {
  return select(fabs(x) > 700.0, times_exp(signed_like(0.5, x) * factor, fabs(x)),
                times_or_zero(factor, signed_like(sinh(fabs(x)), x)));
}

/// log |2z|.
sym log_twice(complex_sym z) { return complex_log::value(z).re + constants::log_two; }

}  // namespace

sym signed_sum_row::value(sym a, sym b) {
  return select(a + b == 0.0, select(1.0 / a < 0.0 && 1.0 / b < 0.0, -1.0, 1.0) * 0.0, a + b);
}

complex_sym complex_divide::value(complex_sym z, complex_sym w) {
  const sym scale = safe_scale(w);
  const complex_sym near = scale * w;
  // Of size 1 at most, so that the products overflow only where the quotient does.
  const sym larger = larger_part(near);
  const complex_sym unit{near.re / larger, near.im / larger};
  const sym spread = squared_size(unit);
  const complex_sym turn{unit.re / spread, -unit.im / spread};
  const complex_sym turned = z * turn;
  const complex_sym plain{turned.re / larger * scale, turned.im / larger * scale};
  const complex_sym by_zero{z.re / w.re, z.im / w.re}, by_infinity{0.0 * z.re, 0.0 * z.im};
  return either_of(is_origin(w), by_zero, either_of(is_infinite(w.re) || is_infinite(w.im), by_infinity, plain));
}

std::array<complex_sym, 2> complex_divide::slopes(complex_sym z, complex_sym w) {
  return {reciprocal(w), -1.0 * (row_of<complex_divide>(z, w) * reciprocal(w))};
}

complex_sym complex_sqrt::value(complex_sym z) {
  const sym scale = safe_scale(z);
  const complex_sym near = scale * z;
  const sym larger = sqrt(0.5 * (fabs(near.re) + sqrt(squared_size(near)))) / sqrt(scale);
  const sym smaller = select(larger == 0.0, 0.0, fabs(z.im) / (2.0 * larger));
  const complex_sym sizes = either_of(is_infinite(z.im), {constants::infinity, constants::infinity},
                                      either_of(z.re < 0.0, {smaller, larger}, {larger, smaller}));
  return {sizes.re, signed_like(sizes.im, z.im)};
}

// The slope at 0 is taken as 0, as that of the real root is.
complex_sym complex_sqrt::slope(complex_sym z) {
  return either_of(is_origin(z), {0.0, 0.0}, 0.5 * reciprocal(row_of<complex_sqrt>(z)));
}

complex_sym complex_exp::value(complex_sym z) {
  return either_of(z.re == -constants::infinity, {0.0, 0.0}, {times_exp(cos(z.im), z.re), times_exp(sin(z.im), z.re)});
}

complex_sym complex_exp::slope(complex_sym z) { return row_of<complex_exp>(z); }

complex_sym complex_log::value(complex_sym z) {
  const sym scale = safe_scale(z), square = squared_size(scale * z);
  const sym larger = larger_part(z), smaller = lesser(fabs(z.re), fabs(z.im));
  const sym near_one = 0.5 * log_one_plus((larger - 1.0) * (larger + 1.0) + smaller * smaller);
  const sym size = select(scale == 1.0 && square > 0.5 && square < 2.0, near_one, 0.5 * log(square) - log(scale));
  return {select(is_infinite(z.re) || is_infinite(z.im), constants::infinity, size), atan2(z.im, z.re)};
}

complex_sym complex_log::slope(complex_sym z) { return reciprocal(z); }

complex_sym complex_log10::value(complex_sym z) { return std::numbers::log10e * complex_log::value(z); }
complex_sym complex_log10::slope(complex_sym z) { return std::numbers::log10e * reciprocal(z); }

complex_sym complex_pow::value(complex_sym z, complex_sym w) { return complex_exp::value(w * complex_log::value(z)); }

std::array<complex_sym, 2> complex_pow::slopes(complex_sym z, complex_sym w) {
  return {w * row_of<complex_pow>(z, minus_one(w)), row_of<complex_pow>(z, w) * row_of<complex_log>(z)};
}

complex_sym complex_sinh::value(complex_sym z) { return {times_sinh(cos(z.im), z.re), times_cosh(sin(z.im), z.re)}; }
complex_sym complex_sinh::slope(complex_sym z) { return row_of<complex_cosh>(z); }

complex_sym complex_cosh::value(complex_sym z) { return {times_cosh(cos(z.im), z.re), times_sinh(sin(z.im), z.re)}; }
complex_sym complex_cosh::slope(complex_sym z) { return row_of<complex_sinh>(z); }

complex_sym complex_tanh::value(complex_sym z) {
  const sym rise = signed_like(sinh(fabs(z.re)), z.re), across = cos(z.im), turn = sin(z.im) * across;
  const sym spread = rise * rise + across * across;
  const complex_sym tail{signed_like(1.0, z.re), select(is_infinite(z.re), 0.0, 4.0 * turn * exp(-2.0 * fabs(z.re)))};
  const complex_sym plain = either_of(fabs(z.re) > 20.0, tail, {rise * cosh(z.re) / spread, turn / spread});
  return {select(z.re == 0.0, z.re, plain.re), select(z.im == 0.0, z.im, plain.im)};
}

// Not 1 - tanh^2, which cancels in the tails.
complex_sym complex_tanh::slope(complex_sym z) {
  const complex_sym secant = either_of(fabs(z.re) > 700.0, {0.0, 0.0}, reciprocal(row_of<complex_cosh>(z)));
  return secant * secant;
}

complex_sym complex_sin::value(complex_sym z) { return swapped(complex_sinh::value(swapped(z))); }
complex_sym complex_sin::slope(complex_sym z) { return row_of<complex_cos>(z); }

complex_sym complex_cos::value(complex_sym z) { return conjugated(complex_cosh::value(swapped(z))); }
complex_sym complex_cos::slope(complex_sym z) { return -1.0 * row_of<complex_sin>(z); }

complex_sym complex_tan::value(complex_sym z) { return swapped(complex_tanh::value(swapped(z))); }
complex_sym complex_tan::slope(complex_sym z) { return conjugated(complex_tanh::slope(swapped(z))); }

complex_sym complex_asin::value(complex_sym z) {
  const complex_sym a = complex_sqrt::value(one_minus(z)), b = complex_sqrt::value(one_plus(z));
  return either_of(larger_part(z) > far_out, {atan2(z.re, fabs(z.im)), signed_like(log_twice(z), z.im)},
                   {atan2(z.re, a.re * b.re - a.im * b.im), asinh(a.re * b.im - a.im * b.re)});
}

complex_sym complex_asin::slope(complex_sym z) {
  return reciprocal(row_of<complex_sqrt>(one_minus(z)) * row_of<complex_sqrt>(one_plus(z)));
}

complex_sym complex_acos::value(complex_sym z) {
  const complex_sym a = complex_sqrt::value(one_minus(z)), b = complex_sqrt::value(one_plus(z));
  return {select(larger_part(z) > far_out, atan2(fabs(z.im), z.re), 2.0 * atan2(a.re, b.re)),
          -complex_asin::value(z).im};
}

complex_sym complex_acos::slope(complex_sym z) { return -1.0 * complex_asin::slope(z); }

complex_sym complex_asinh::value(complex_sym z) { return swapped(complex_asin::value(swapped(z))); }
complex_sym complex_asinh::slope(complex_sym z) { return conjugated(complex_asin::slope(swapped(z))); }

complex_sym complex_acosh::value(complex_sym z) {
  const complex_sym circular = complex_acos::value(z);
  return {fabs(circular.im), signed_like(circular.re, z.im)};
}

complex_sym complex_acosh::slope(complex_sym z) {
  return reciprocal(row_of<complex_sqrt>(minus_one(z)) * row_of<complex_sqrt>(one_plus(z)));
}

complex_sym complex_atanh::value(complex_sym z) {
  const sym x = fabs(z.re), gap = squared_size({1.0 - x, z.im});
  const sym at_pole = 0.5 * (constants::log_two - log(fabs(z.im)));
  const complex_sym plain{select(gap < 1e-200, at_pole, 0.25 * log_one_plus(4.0 * x / gap)),
                          0.5 * atan2(2.0 * z.im, (1.0 - x) * (1.0 + x) - z.im * z.im)};
  const complex_sym far{complex_divide::value({1.0, 0.0}, {x, z.im}).re, signed_like(0.5 * constants::pi, z.im)};
  const complex_sym right = either_of(larger_part(z) > far_out, far, plain);
  return {signed_like(right.re, z.re), right.im};
}

complex_sym complex_atanh::slope(complex_sym z) { return reciprocal(one_minus(z)) * reciprocal(one_plus(z)); }

complex_sym complex_atan::value(complex_sym z) { return swapped(complex_atanh::value(swapped(z))); }
complex_sym complex_atan::slope(complex_sym z) { return conjugated(complex_atanh::slope(swapped(z))); }

complex_sym complex_proj::value(complex_sym z) {
  return either_of(is_infinite(z.re) || is_infinite(z.im), {constants::infinity, signed_like(1.0, z.im) * 0.0}, z);
}

// As in CmdStan, a negative size or an infinite angle gives (NaN, 0).
complex_sym complex_polar::value(complex_sym given) {
  const auto [size, angle] = given;
  return either_of(size >= 0.0 && !is_infinite(angle), {size * cos(angle), size * sin(angle)}, {constants::nan, 0.0});
}

}  // namespace stan_math_like::detail
