// Most are products of x^a e^-x / gamma(a), written around its peak at x = a as in Loader's saddle-point
// form of the binomial. The distance x - a is found without rounding, since all digits of the result come from it.
//
// A formula gives the value, and then the slope by each argument. Start at `gamma_kernel`.
#include "stan_math_like/prob/sharp.hpp"

#include <array>

#include "stan_math_like/expr/sharp_form.hpp"
#include "stan_math_like/fun/gamma.hpp"
#include "stan_math_like/fun/log_scale.hpp"

namespace stan_math_like::detail {
namespace {

/// Counts this large are common in data. Up to here, the plain terms leave an error of about 3e-8.
constexpr double sharp_count = 1e7;

/// a b - c, where the product is not rounded (Dekker).
sym product_minus(sym a, sym b, sym c) {
  const auto upper_half = [](sym x) {
    const sym scaled = (0x1p27 + 1) * x;
    return scaled - (scaled - x);
  };
  const sym a1 = upper_half(a);
  const sym b1 = upper_half(b);
  const sym lost = ((a1 * b1 - a * b) + a1 * (b - b1) + (a - a1) * b1) + (a - a1) * (b - b1);
  return (a * b - c) + select(fabs(lost) < constants::infinity, lost, 0.0);
}

/// log(a^a e^-a / gamma(a)).
sym log_kernel_peak(sym a) {
  return select(a >= stirling_from, 0.5 * log(a) - constants::half_log_two_pi - stirling_remainder(a),
                a * log(a) - a - log_gamma(a));
}

sym log_kernel_peak_slope(sym a) {
  const sym series = (0.5 + polynomial(square(1.0 / a), {1.0 / 12, -1.0 / 120, 1.0 / 252, -1.0 / 240}) / a) / a;
  return select(a > 30.0, series, log(a) - positive_digamma(a));
}

/// log(x^a e^-x / gamma(a)), from `gap`, which is x - a. Its slope by log(x) is -gap.
struct gamma_kernel {
  gamma_kernel(sym a, sym gap, sym log_x) {
    const sym u = gap / a;
    const sym v = u / (2.0 + u);
    const sym series =
        u * v - 2.0 * v * v * v * polynomial(v * v, {1.0 / 3, 1.0 / 5, 1.0 / 7, 1.0 / 9, 1.0 / 11, 1.0 / 13});
    near = fabs(u) < 0.5;
    const sym log_ratio = select(near, log_one_plus(u), log_x - log(a));
    fall = select(fabs(u) < 0.1, a * series, select(gap < constants::infinity, gap - a * log_ratio, gap));
    value = log_kernel_peak(a) - fall;
    by_shape = log_ratio + log_kernel_peak_slope(a);
  }

  sym near;
  sym fall;  // From the peak.
  sym value;
  sym by_shape;
};

terms gamma_formula(const sym* x) {
  const sym y = x[0], alpha = x[1], beta = x[2];
  const sym gap = product_minus(beta, y, alpha);
  const gamma_kernel kernel(alpha, gap, log(beta) + log(y));
  return {kernel.value - log(y), select(kernel.near, (-gap - 1.0) / y, (alpha - 1.0) / y - beta), kernel.by_shape,
          -gap / beta};
}

terms inv_gamma_formula(const sym* x) {
  const sym y = x[0], alpha = x[1], beta = x[2];
  const sym gap = -product_minus(alpha, y, beta) / y;
  const gamma_kernel kernel(alpha, gap, log(beta) - log(y));
  return {kernel.value - log(y), (gap - 1.0) / y, kernel.by_shape, -gap / beta};
}

terms scaled_inv_chi_square_formula(const sym* x) {
  const sym y = x[0], alpha = 0.5 * x[1], s = x[2];
  const sym gap = alpha * (product_minus(s, s, y) / y);
  const gamma_kernel kernel(alpha, gap, log(alpha) + 2.0 * log(s) - log(y));
  return {kernel.value - log(y), (gap - 1.0) / y, 0.5 * (log_kernel_peak_slope(alpha) - kernel.fall / alpha),
          -2.0 * gap / s};
}

/// The beta density is a product of two kernels, at (a + b) y and (a + b) (1 - y). `gap` is that of the first.
struct beta_kernels {
  beta_kernels(sym y, sym a, sym b, sym gap)
      : first(a, gap, log(a + b) + log(y)),
        second(b, -gap, log(a + b) + log_one_plus(-y)),
        value(first.value + second.value - log_kernel_peak(a + b) - log(y) - log_one_plus(-y)),
        by_y(select(first.near && second.near, (2.0 * y - 1.0 - gap) / (y * (1.0 - y)),
                    (a - 1.0) / y - (b - 1.0) / (1.0 - y))) {}

  gamma_kernel first;
  gamma_kernel second;
  sym value;
  sym by_y;
};

terms beta_formula(const sym* x) {
  const sym y = x[0], a = x[1], b = x[2];
  const sym total = a + b;
  const sym lost = lesser(a, b) - (total - greater_of(a, b));
  const beta_kernels both(y, a, b, product_minus(total, y, a) + lost * y);
  const sym by_total = log_kernel_peak_slope(total);
  return {both.value, both.by_y, both.first.by_shape - by_total, both.second.by_shape - by_total};
}

terms beta_proportion_formula(const sym* x) {
  const sym y = x[0], mu = x[1], kappa = x[2];
  const sym a = mu * kappa;
  const sym b = (1.0 - mu) * kappa;
  const beta_kernels both(y, a, b, kappa * (y - mu));
  const sym peaks =
      mu * log_kernel_peak_slope(a) + (1.0 - mu) * log_kernel_peak_slope(b) - log_kernel_peak_slope(kappa);
  return {both.value, both.by_y, kappa * (both.first.by_shape - both.second.by_shape),
          peaks - (both.first.fall + both.second.fall) / kappa};
}

/// With Hankel's expansion of the Bessel function.
terms von_mises_formula(const sym* x) {
  const sym angle = x[0] - x[1], kappa = x[2];
  const sym fall = 2.0 * square(sin(0.5 * angle));
  const sym r = 1.0 / kappa;
  const sym log_peak = 0.5 * log(kappa) - constants::half_log_two_pi - r * polynomial(r, {1.0 / 8, 1.0 / 16});
  return {log_peak - kappa * fall, -kappa * sin(angle), kappa * sin(angle),
          r * polynomial(r, {0.5, 1.0 / 8, 1.0 / 8}) - fall};
}

/// A formula of three arguments, followed by the condition under which it is computed at all.
template <terms (*Formula)(const sym*)>
struct skippable_row {
  static constexpr std::string_view name = "sharp_density";

  static sym part(std::size_t which, std::array<sym, 3> x, sym where) {
    using state = std::array<sym, 1>;
    const auto compute = [&](const state& zero) {
      // This ties all work to the loop. Else what another part has spelled already would be computed outside it.
      for (sym& each : x) each += zero[0];
      return state{Formula(x.data()).parts[which]};
    };
    return iterate(
        1, state{0.0}, [&](const state& /*zero*/) { return where; }, compute)[0];
  }

  static sym value(sym a, sym b, sym c, sym where) { return part(0, {a, b, c}, where); }
  static auto partials(sym a, sym b, sym c, sym where, sym /*result*/) {
    return std::tuple{part(1, {a, b, c}, where), part(2, {a, b, c}, where), part(3, {a, b, c}, where), 0.0};
  }
};

template <terms (*Formula)(const sym*)>
sym formula_at(sym where, sym a, sym b, sym c) {
  return elementwise<skippable_row<Formula>>(a, b, c, where);
}

template <terms (*Formula)(const sym*)>
sym formula_of(sym where, const sym* x) {
  return formula_at<Formula>(where, x[0], x[1], x[2]);
}

struct saddle_gamma_row {
  static constexpr std::string_view name = "sharp_gamma";
  static sym value(sym y, sym alpha, sym beta) { return gamma_formula(std::array{y, alpha, beta}.data()).parts[0]; }
  static auto partials(sym y, sym alpha, sym beta, sym /*result*/) {
    const terms all = gamma_formula(std::array{y, alpha, beta}.data());
    return std::tuple{all.parts[1], all.parts[2], all.parts[3]};
  }
};

sym anywhere(const sym* /*x*/) { return 1.0; }

template <int Position>
sym on_open_half_line(const sym* x) {
  return x[Position] > 0.0 && x[Position] < constants::infinity;
}

template <int Position>
sym in_open_unit_interval(const sym* x) {
  return x[Position] > 0.0 && x[Position] < 1.0;
}

template <int Position>
sym has_ordinary_exponential(const sym* x) {
  return fabs(x[Position]) < 600.0;
}

sym sharp_binomial_at(sym where, sym successes, sym failures, sym theta) {
  return formula_at<beta_formula>(where, theta, successes + 1.0, failures + 1.0) - log(successes + failures + 1.0);
}

/// The rarer outcome counts as the success, since its chance keeps all its digits.
sym sharp_binomial_by_odds(sym where, const sym* x) {
  const sym n = select(x[2] < 0.0, x[0], x[1] - x[0]);
  return sharp_binomial_at(where, n, x[1] - n, inv_logit(-folded(x[2])));
}

/// The mass is symmetric in r and beta. As rising factorials over the lesser of them and over n, nothing cancels.
sym beta_neg_binomial_by_factorials(sym /*where*/, const sym* x) {
  const sym n = x[0], r = x[1], alpha = x[2], beta = x[3];
  const sym less = select(r < beta, r, beta);
  const sym more = select(r < beta, beta, r);
  const sym at_zero = rising_excess(alpha, less) - rising_excess(alpha + more, less) - less * log1p(more / alpha);
  const sym excess = rising_excess(r, n) + rising_excess(beta, n) - rising_excess(alpha + r + beta, n);
  return at_zero + excess + n * (log(less) - log1p((alpha + less) / more)) - log_gamma(n + 1.0);
}

sym yule_simon_by_beta(sym /*where*/, const sym* x) { return log(x[1]) + lbeta(x[0], x[1] + 1.0); }

}  // namespace

constexpr sharp_form sharp_gamma{0b010, sharp_concentration, anywhere, formula_of<gamma_formula>};
constexpr sharp_form sharp_inv_gamma{0b010, sharp_concentration, on_open_half_line<0>, formula_of<inv_gamma_formula>};
constexpr sharp_form sharp_chi_square{0b10, sharp_concentration, on_open_half_line<0>, [](sym where, const sym* x) {
                                        return formula_at<gamma_formula>(where, x[0], 0.5 * x[1], 0.5);
                                      }};
constexpr sharp_form sharp_inv_chi_square{0b10, sharp_concentration, on_open_half_line<0>, [](sym where, const sym* x) {
                                            return formula_at<inv_gamma_formula>(where, x[0], 0.5 * x[1], 0.5);
                                          }};
constexpr sharp_form sharp_scaled_inv_chi_square{0b010, sharp_concentration, on_open_half_line<0>,
                                                 formula_of<scaled_inv_chi_square_formula>};
constexpr sharp_form sharp_beta{0b110, sharp_concentration, in_open_unit_interval<0>, formula_of<beta_formula>};
constexpr sharp_form sharp_beta_proportion{0b100, sharp_concentration, in_open_unit_interval<0>,
                                           formula_of<beta_proportion_formula>};
constexpr sharp_form sharp_von_mises{0b100, sharp_concentration, anywhere, formula_of<von_mises_formula>};
constexpr sharp_form sharp_poisson{0b01, sharp_count, on_open_half_line<1>, [](sym where, const sym* x) {
                                     return formula_at<gamma_formula>(where, x[1], x[0] + 1.0, 1.0);
                                   }};
constexpr sharp_form sharp_poisson_log{0b01, sharp_count, has_ordinary_exponential<1>, [](sym where, const sym* x) {
                                         return formula_at<gamma_formula>(where, exp(x[1]), x[0] + 1.0, 1.0);
                                       }};
constexpr sharp_form sharp_binomial{0b001, sharp_count, in_open_unit_interval<2>, [](sym where, const sym* x) {
                                      return sharp_binomial_at(where, x[0], x[1] - x[0], x[2]);
                                    }};
constexpr sharp_form sharp_binomial_logit{0b001, sharp_count, has_ordinary_exponential<2>, sharp_binomial_by_odds};
constexpr sharp_form sharp_beta_neg_binomial{0b0010, sharp_concentration, anywhere, beta_neg_binomial_by_factorials};
constexpr sharp_form sharp_yule_simon{0b11, sharp_concentration, anywhere, yule_simon_by_beta};

const primitive& sharp_gamma_row() { return primitive_of<saddle_gamma_row>; }

}  // namespace stan_math_like::detail
