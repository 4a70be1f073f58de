// The density is Navarro and Fuss's pair of series, with the spread of the drift in closed form. The other two spreads,
// and both tails, are integrals of it. Start at `diffusion::log_density_from`.
#include "stan_math_like/prob/wiener.hpp"

#include <array>
#include <utility>

#include "stan_math_like/fun/series.hpp"

namespace stan_math_like::detail {
namespace {

using constants::infinity;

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
    const auto from = [&](Number start) { return log_density_from(time, start); };
    return select(primal(time) < 1e-100, -infinity,
                  log_mean_over<Number>(bias - 0.5 * bias_spread, bias_spread, 20, from));
  }

  /// Integrates over the logarithm of time, in which the density is a smooth bump.
  Number log_mass(Number from, Number to) const {
    const Number length = log(to / from);
    const auto per_log_time = [&](Number x) { return log_density(exp(x)) + x; };
    return log(length) + log_mean_over<Number>(log(from), length, 96, per_log_time);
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
  const sym cut_short = primal(delay_spread) > primal(time);
  const Number window = select(cut_short, time, delay_spread);
  const auto log_window_mean = [&](auto log_weight) {
    const auto weighted = [&](Number back) { return process.log_density(time - back) + log_weight(back); };
    return log_mean_over<Number>(0.0, window, 48, weighted);
  };

  if constexpr (Form == wiener_form::lpdf) {
    return log_window_mean([](Number /*back*/) { return 0.0; }) + select(cut_short, log(time / delay_spread), 0.0);
  } else {
    constexpr bool lower = Form == wiener_form::lcdf_unnorm;
    const sym exact = primal(delay_spread) == 0.0;
    // With no spread, the midpoint gives the right slope by it.
    const Number edge = time - select(exact, 0.5 * window, lower ? window : Number(0.0));
    const Number certain = lower ? process.log_before(edge) : process.log_after(edge);
    const Number possible = log(window) + log_window_mean([&](Number back) {
                              return log(lower ? back / delay_spread : 1.0 - back / delay_spread);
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
