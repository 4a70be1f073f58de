// The density is Navarro and Fuss's pair of series, with the spread of the drift in closed form. The other two spreads,
// and both tails, are integrals of it. Start at `diffusion::log_density_from`.
#include "stan_math_like/prob/wiener.hpp"

#include <array>
#include <utility>

#include "stan_math_like/fun/series.hpp"

namespace stan_math_like::detail {
namespace {

using constants::infinity;

/// The logarithm of the mean of exp(log_f) over (0, 1); where `flat`, from the midpoint alone. The tanh-sinh rule's
/// step is halved until the result moves by less than 1e-7. Each halving about doubles the digits, so the error is far
/// less.
template <typename Number>
Number log_unit_mean(sym flat, double first_per_side, auto log_f) {
  constexpr double most_per_side = 8192;
  using state = std::array<Number, 4>;
  const sym first = select(flat, 0.0, first_per_side);
  const auto step = [&](const state& s, sym /*count*/) {
    const sym k = primal(s[1]), per_side = primal(s[2]), coarser = primal(s[3]);
    const quadrature_node node(k, greater_of(per_side, 1.0));
    const Number total = log_sum_exp(s[0], log_f(node.position) + select(flat, 0.0, log(node.weight)));
    const sym next = k + select(per_side == first, 1.0, 2.0);
    const sym moved = fabs(primal(total) - coarser) > 1e-7 + 1e-13 * fabs(primal(total));
    const sym halves = next > per_side && moved && !flat;
    return state{total + select(halves, select(per_side < most_per_side, -constants::log_two, constants::nan), 0.0),
                 select(halves, 1.0 - 2.0 * per_side, next), select(halves, 2.0 * per_side, per_side),
                 select(halves, primal(total), coarser)};
  };
  return converge(
      state{-infinity, -first, first, infinity},
      [](const state& s) { return primal(s[1]) <= primal(s[2]) && is_number(primal(s[0])); }, step)[0];
}

/// With no drift and boundaries one apart, starting at `distance` from the one that is reached.
template <typename Number>
Number log_standard_passage(Number time, Number distance) {
  constexpr double pi = constants::pi;
  const Number rate = 0.5 / time;
  Number images = distance;
  for (const double shift : {-2.0, 2.0, -4.0, 4.0, -6.0}) {
    images = images + (distance + shift) * exp(-shift * (2.0 * distance + shift) * rate);
  }
  const Number early =
      log(images * rate * 2.0) - 0.5 * log(time) - distance * distance * rate - constants::half_log_two_pi;

  // Mode k has the factor sin(k angle) / sin(angle), which is a polynomial in the cosine.
  const Number c = 2.0 * cos(pi * distance);
  const auto damping = [&](int k) { return static_cast<double>(k) * exp(-0.5 * pi * pi * (k * k - 1) * time); };
  const Number modes = 1.0 + c * damping(2) + (c * c - 1.0) * damping(3) + c * (c * c - 2.0) * damping(4);
  const Number late = log(pi * sin(pi * distance) * modes) - 0.5 * pi * pi * time;
  return select(primal(time) < 0.5, early, late);
}

template <typename Number>
struct diffusion {
  Number log_density_from(Number time, Number start) const {
    const Number gap = width * (1.0 - start);
    const Number variance = drift_spread * drift_spread;
    const Number widening = 1.0 + variance * time;
    return log_standard_passage<Number>(time / (width * width), 1.0 - start) - 2.0 * log(width) - 0.5 * log(widening) +
           (variance * gap * gap + drift * (2.0 * gap - drift * time)) / (2.0 * widening);
  }

  Number log_density(Number time) const {
    const auto from = [&](sym u) { return log_density_from(time, bias + bias_spread * (u - 0.5)); };
    return select(primal(time) < 1e-100, -infinity, log_unit_mean<Number>(primal(bias_spread) == 0.0, 10, from));
  }

  /// Integrates over the logarithm of time, in which the density is a smooth bump.
  Number log_mass(Number from, Number to) const {
    const Number length = log(to / from);
    const auto per_log_time = [&](sym u) {
      const Number x = log(from) + length * u;
      return log_density(exp(x)) + x;
    };
    return log(length) + log_unit_mean<Number>(primal(length) == 0.0, 48, per_log_time);
  }

  /// The mean of the density over the `spread` before `time`, weighted by a function of the share of it gone back.
  /// A window that comes near zero may hold the whole bump in a sliver, and is taken over the logarithm of time.
  Number log_window_mean(Number time, Number spread, auto log_weight) const {
    const sym soonest = lesser(earliest(primal(time)), (1 - 0x1p-30) * primal(time));
    const sym narrow = primal(spread) < 0.5 * primal(time);
    const Number length = log(time / select(primal(time - spread) > soonest, time - spread, soonest));
    const auto weighted = [&](sym u) {
      const Number at = time * exp(-length * u);
      return log_density(select(narrow, time - spread * u, at)) + select(narrow, 0.0, log(at * length / spread)) +
             log_weight(select(narrow, u, (time - at) / spread));
    };
    return log_unit_mean<Number>(primal(spread) == 0.0, 12, weighted);
  }

  // Outside these, the density is negligible beside what it is at or beyond `time`.
  sym earliest(sym time) const {
    const sym gap = primal(width * (1.0 - bias - 0.5 * bias_spread));
    const sym speed = fabs(primal(drift)) + 8.0 * primal(drift_spread);
    return 1.0 / (1.0 / time + (100.0 + 4.0 * gap * speed) / square(gap));
  }
  sym latest(sym time) const { return time + 10.0 * square(primal(width)); }

  Number log_before(Number time) const {
    const Number end = select(primal(time) < latest(0.0), time, latest(0.0));
    return select(primal(time) > 0.0, log_mass(earliest(primal(end)), end), -infinity);
  }
  Number log_after(Number time) const {
    const sym soonest = earliest(infinity) * 0.5;
    return log_mass(select(primal(time) > soonest, time, soonest), latest(primal(time)));
  }

  Number width;
  Number bias;
  Number drift;
  Number drift_spread;
  Number bias_spread;
};

/// The time left for the diffusion is uniform between `time - delay_spread` and `time`.
template <wiener_form Form, typename Number>
Number with_all_spreads(Number y, Number alpha, Number tau, Number beta, Number delta, Number drift_spread,
                        Number bias_spread, Number delay_spread) {
  const diffusion<Number> process{alpha, beta, delta, drift_spread, bias_spread};
  const Number time = y - tau;
  if constexpr (Form == wiener_form::lpdf) {
    return process.log_window_mean(time, delay_spread, [](Number /*share*/) { return 0.0; });
  } else {
    constexpr bool lower = Form == wiener_form::lcdf_unnorm;
    const sym exact = primal(delay_spread) == 0.0;
    // With no spread, the midpoint gives the right slope by it.
    const Number edge = time - delay_spread * select(exact, 0.5, lower ? 1.0 : 0.0);
    const Number certain = lower ? process.log_before(edge) : process.log_after(edge);
    const Number possible = log(delay_spread) + process.log_window_mean(time, delay_spread, [](Number share) {
      const Number chance = lower ? share : 1.0 - share;
      return select(primal(chance) > 0.0, log(chance), -infinity);
    });
    return select(exact, certain, log_sum_exp(certain, possible));
  }
}

template <wiener_form Form>
struct integrated_wiener_row {
  static constexpr std::string_view name = "wiener";
  static constexpr auto value = with_all_spreads<Form, sym>;
  static auto partials(sym y, sym alpha, sym tau, sym beta, sym delta, sym by_drift, sym by_bias, sym by_delay,
                       sym /*result*/) {
    return slopes_of(with_all_spreads<Form, dual>, y, alpha, tau, beta, delta, by_drift, by_bias, by_delay);
  }
};

template <wiener_form Form, std::size_t Arity>
struct wiener_call {
  static constexpr bool in_closed_form = Form == wiener_form::lpdf && Arity <= 6;
  static constexpr rule open_unit_interval{"in the interval (0, 1)", rules::limits::denorm_min(), 1 - 0x1p-53};
  static constexpr std::array<argument, 8> arguments{{{"y", rules::positive_finite},
                                                      {"alpha", rules::positive_finite},
                                                      {"tau", rules::nonnegative_finite},
                                                      {"beta", open_unit_interval},
                                                      {"delta", rules::finite},
                                                      {"var_delta", rules::nonnegative_finite},
                                                      {"var_beta", rules::unit_interval},
                                                      {"var_tau", rules::nonnegative_finite}}};

  static std::array<sym, 8> padded(const sym* given) {
    std::array<sym, 8> all;
    for (std::size_t i = 0; i < all.size(); ++i) all[i] = i < Arity ? given[i] : sym(0.0);
    return all;
  }

  static terms value(const sym* given) {
    const std::array<sym, 8> x = padded(given);
    if constexpr (in_closed_form) {
      return {diffusion<sym>{x[1], x[3], x[4], x[5], x[6]}.log_density_from(x[0] - x[2], x[3])};
    } else {
      return {call(primitive_of<integrated_wiener_row<Form>>, x)};
    }
  }

  static std::vector<relation> relations(const sym* x) {
    std::vector<relation> all{{0, "greater than tau", x[0] > x[2]}};
    if (Arity > 6) all.push_back({6, "less than both 2 beta and 2 (1 - beta)", x[6] < 2.0 * lesser(x[3], 1.0 - x[3])});
    return all;
  }

  static constexpr std::string_view name =
      std::array{"wiener_lpdf", "wiener_lcdf_unnorm", "wiener_lccdf_unnorm"}[static_cast<int>(Form)];
  static constexpr primitive row{name, Arity, value, nullptr, relations, {arguments.data(), Arity}, false};
};

template <wiener_form Form>
const primitive& wiener_row_of(std::size_t count) {
  return count == 5 ? wiener_call<Form, 5>::row : count < 8 ? wiener_call<Form, 6>::row : wiener_call<Form, 8>::row;
}

}  // namespace

const primitive& wiener_row(wiener_form form, std::size_t count) {
  if (form == wiener_form::lpdf) return wiener_row_of<wiener_form::lpdf>(count);
  if (form == wiener_form::lcdf_unnorm) return wiener_row_of<wiener_form::lcdf_unnorm>(count);
  return wiener_row_of<wiener_form::lccdf_unnorm>(count);
}

}  // namespace stan_math_like::detail
