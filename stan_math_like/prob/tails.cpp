// Each function computes the smaller tail from positive terms alone, and takes the other as its complement.
#include "stan_math_like/prob/tails.hpp"

#include <array>

#include "stan_math_like/fun/series.hpp"

namespace stan_math_like::detail {
namespace {

using constants::log_two;
using constants::pi;

/// An integrand that has fallen by e^this no longer counts.
constexpr double negligible_decay = 40;

/// The skew normal's cdf at z <= 0, for alpha >= 0: the integral of exp(-z^2 (1 + x^2) / 2) / (pi (1 + x^2)) over
/// x > alpha.
struct light_skew_tail_row {
  static constexpr std::string_view name = "light_skew_normal_tail";

  /// Without the factor exp(-z^2 (1 + alpha^2) / 2) / pi. With x = alpha + (1 + alpha) (e^u - 1), the integrand falls
  /// like e^-u until the Gaussian cuts it off.
  static sym scaled(sym z, sym alpha) {
    const sym last =
        2.0 * negligible_decay / (fabs(z) * (sqrt(square(alpha * z) + 2.0 * negligible_decay) + fabs(alpha * z)));
    const auto integrand = [&](sym u) {
      const sym rise = (1.0 + alpha) * expm1(u);
      return exp(u - 0.5 * square(z) * rise * (rise + 2.0 * alpha)) * (1.0 + alpha) / (1.0 + square(alpha + rise));
    };
    return integral_from_zero(lesser(negligible_decay, log1p(last / (1.0 + alpha))), integrand, 256);
  }

  static sym value(sym z, sym alpha) {
    return log(scaled(z, alpha)) - 0.5 * square(z) * (1.0 + square(alpha)) - constants::log_pi;
  }
  static auto partials(sym z, sym alpha, sym /*result*/) {
    const sym inverse = 1.0 / scaled(z, alpha);
    return std::tuple{constants::root_two_pi * exp(log_scaled_Phi(alpha * z)) * inverse,
                      -inverse / (1.0 + square(alpha))};
  }
};

/// For z <= 0. The cdfs for alpha and -alpha add up to twice the normal's.
sym log_skew_lower_tail(sym z, sym alpha) {
  const sym light = elementwise<light_skew_tail_row>(z, folded(alpha));
  return select(alpha < 0.0, log_diff_exp(log_two + log_Phi(z), light), light);
}

/// The logarithm of the integral of exp(kappa (cos(x) - 1)) over an arc that starts in [-pi, pi].
struct von_mises_arc_row {
  static constexpr std::string_view name = "von_mises_arc";

  /// 1 - cos(x).
  static sym fall(sym x) { return 2.0 * square(sin(0.5 * x)); }
  static sym least_fall(sym from, sym length) {
    const sym holds_mode = (from <= 0.0 && from + length >= 0.0) || from + length >= 2 * pi;
    return select(holds_mode, 0.0, lesser(fall(from), fall(from + length)));
  }

  /// The integral of fall^power exp(-kappa (fall - least_fall)). The arc is cut where the integrand turns, and each
  /// piece is folded into [0, pi], where it is integrated until it becomes negligible.
  static sym scaled(sym from, sym length, sym kappa, int power) {
    const sym least = least_fall(from, length);
    const auto piece = [&](sym k) {
      const sym edge = (k - 1.0) * pi;
      const sym start = greater_of(from, edge) - edge;
      const sym size = lesser(length - (greater_of(from, edge) - from), pi - start);
      const sym near = select(is_odd(k), start, pi - start - size);
      const sym height = 0.5 * (fall(near) + negligible_decay / kappa);
      const sym width = select(height < 1.0, lesser(size, 2.0 * asin(sqrt(height)) - near), size);
      const auto integrand = [&](sym x) {
        return (power == 0 ? sym(1.0) : fall(near + x)) * exp(-kappa * (fall(near + x) - least));
      };
      return only_where(
          size > 0.0, [&] { return integral_from_zero(width, integrand); }, 0.0);
    };
    return sum_over(4.0, piece);
  }

  static sym value(sym from, sym length, sym kappa) {
    return log(scaled(from, length, kappa, 0)) - kappa * least_fall(from, length);
  }
  static auto partials(sym from, sym length, sym kappa, sym result) {
    const auto share = [&](sym x) { return exp(-kappa * fall(x) - result); };
    return std::tuple{share(from + length) - share(from), share(from + length),
                      -scaled(from, length, kappa, 1) / scaled(from, length, kappa, 0)};
  }
};

/// log(beta(a + c, b + d) / (beta(a, b) beta(c, d))). The larger pair enters through rising factorials, where it does
/// not cancel.
sym log_overlap(sym a, sym b, sym c, sym d) {
  const auto smaller = [&](sym own, sym other) { return select(a + b < c + d, own, other); };
  return log_mean_of_powers(smaller(c, a), smaller(d, b), smaller(a, c), smaller(b, d)) -
         lbeta(smaller(a, c), smaller(b, d));
}

/// Raising b or c by one lowers the chance by h / b or h / c, where h is the overlap above.
/// This is the sum of those steps as both go to infinity in turn, over the first h. Its ratio tends to 1/4.
struct beta_race_row {
  static constexpr std::string_view name = "beta_race";

  template <typename Number>
  static Number sum_of_steps(Number a, Number first_b, Number first_c, Number d) {
    using state = std::array<Number, 3>;
    return converge(
        state{0.0, 1.0, 1.0}, [](const state& s) { return matters(s[1], s[0]); },
        [&](const state& s, sym k) {
          const Number b = first_b + (k - 1.0);
          const Number c = first_c + (k - 1.0);
          const Number all = a + b + c + d;
          const Number between = s[2] * (b + d) * (a + b) / (all * b);
          const Number change = s[2] / b + between / c;
          return state{s[0] + change, change, between * (a + c) * (c + d) / ((all + 1.0) * c)};
        })[0];
  }

  static sym value(sym a, sym b, sym c, sym d) { return sum_of_steps(a, b, c, d); }
  static auto partials(sym a, sym b, sym c, sym d, sym /*result*/) { return slopes_of(sum_of_steps<dual>, a, b, c, d); }
};

/// The costly part is skipped at the centre, where truncation at a prior's mode calls it on every gradient.
struct student_tail_row {
  static constexpr std::string_view name = "student_tail";

  static sym log_odds(sym size, sym nu) { return log(nu) - 2.0 * log(size); }
  static sym value(sym size, sym nu) {
    const auto off_centre = [&] { return log_inc_beta(0.5 * nu, 0.5, log_odds(size, nu)); };
    return only_where(size != 0.0, off_centre, 0.0) - log_two;
  }
  static auto partials(sym size, sym nu, sym result) {
    const sym log_peak = rising_excess(0.5 * nu, 0.5) - constants::half_log_two_pi;
    const sym hazard = exp(log_peak - 0.5 * (nu + 1.0) * log1p_exp(-log_odds(size, nu)) - result);
    const sym by_shape = log_inc_beta_by_a(0.5 * nu, 0.5, log_odds(size, nu), result + log_two);
    return std::tuple{-hazard, 0.5 * (by_shape + hazard * size / nu)};
  }
};

}  // namespace

sym log_student_cdf(sym z, sym nu) { return tail_or_rest(z < 0.0, elementwise<student_tail_row>(folded(z), nu)); }

// At z > 0 the cdf is still small if alpha is large: it is then that of the half normal, plus a light tail.
sym log_skew_normal_cdf(sym z, sym alpha) {
  const sym left = z < 0.0;
  const sym outer = log_skew_lower_tail(-folded(z), select(left, alpha, -alpha));
  const sym light = elementwise<light_skew_tail_row>(-folded(z), folded(alpha));
  const sym near_half_normal = log(erf(z * (1 / std::numbers::sqrt2)) + exp(light));
  return select(!left && alpha > 1.0 && z < 0.5, near_half_normal, tail_or_rest(left, outer));
}

sym log_von_mises_cdf(sym y, sym mu, sym kappa) {
  const auto log_arc = [&](sym from, sym length) {
    return elementwise<von_mises_arc_row>(from - 2 * pi * floor(from / (2 * pi) + 0.5), length, kappa);
  };
  return log_inv_logit(log_arc(-pi - mu, y + pi) - log_arc(y - mu, pi - y));
}

sym log_shifted_normal_tail(sym z, sym shift) {
  return select(z < shift, log_scaled_Phi(z - shift) - 0.5 * square(z), shift * (0.5 * shift - z) + log_Phi(z - shift));
}

// Phi(z) times one minus a ratio of scaled tails. Where the shift is too small for that difference to keep its digits,
// it is taken over a wider interval and scaled down.
sym log_exp_mod_normal_cdf(sym z, sym shift) {
  const sym reach = detach(1e-5 * (1.0 + fabs(z)));
  const sym middle = z - 0.5 * shift;
  const sym left = middle + reach < 0.0;
  const auto log_tail = [&](sym x) { return select(left, log_scaled_Phi(x), log_Phi(x)); };
  const sym widened =
      (log_tail(middle - reach) - log_tail(middle + reach)) * (0.5 * shift / reach) - select(left, 0.0, shift * middle);
  const sym direct =
      select(z < 0.0, log_scaled_Phi(z - shift) - log_scaled_Phi(z), log_shifted_normal_tail(z, shift) - log_Phi(z));
  return log_Phi(z) + log1m_exp(select(0.5 * shift < reach, widened, direct));
}

sym log_mean_of_powers(sym a, sym b, sym m, sym n) {
  return rising_excess(a, m) + rising_excess(b, n) - rising_excess(a + b, m + n) - m * log1p(b / a) - n * log1p(a / b);
}

sym log_beta_exceeds(sym a, sym b, sym c, sym d) {
  const sym unlikely = a * d < b * c;
  const auto ordered = [&](sym own, sym other) { return select(unlikely, own, other); };
  const sym steps = elementwise<beta_race_row>(ordered(a, c), ordered(b, d), ordered(c, a), ordered(d, b));
  return tail_or_rest(unlikely, log_overlap(a, b, c, d) + log(steps));
}

}  // namespace stan_math_like::detail
