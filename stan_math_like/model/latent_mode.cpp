#include "stan_math_like/model/latent_mode.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

/// Slopes: at the first the search has ended, and below the second a step gains too little to test.
constexpr double settled_slope = 1e-20, small_slope = 1e-8;
/// The same for reaches. Where the density is very flat, slopes vanish too, but steps stay long.
constexpr double settled_reach = 1e-10, small_reach = 1e-4;
/// Under a very sharp density, the rounding of the point alone leaves a slope.
constexpr double rounding_slope = 1e-3, rounding_reach = 1e-6;

double value_after(latent_problem& problem, double length) try {
  const double value = problem.move_by(length);
  return std::isfinite(value) ? value : -HUGE_VAL;
} catch (const std::domain_error&) {
  return -HUGE_VAL;
}

/// A full step gains half its slope on a parabola, and 0.63 of it on the steep side of an exponential, down which
/// Newton's method goes by only 1 at a time. There the step is doubled for as long as that gains more.
double lengthened(latent_problem& problem, double& value) {
  double length = 1;
  for (double further = 0; length < 1e3 && (further = value_after(problem, 2 * length)) > value; length *= 2)
    value = further;
  problem.move_by(length);
  return length;
}

/// How far rounding moves the value. Where large terms cancel, as those of huge counts do, its size does not tell.
double measured_noise(latent_problem& problem, double slope, double value) {
  double noise = 0;
  for (const double length : {0.003, 0.007, 0.013}) {
    const double miss = std::fabs(value_after(problem, length) - value - slope * length * (1 - length / 2));
    if (std::isfinite(miss)) noise = std::max(noise, 8 * miss);
  }
  return noise;
}

/// The length that was taken; or 0, with the problem where it was.
double search_along_step(latent_problem& problem, double slope, double& value) {
  constexpr int most_halvings = 200;
  double noise = slope <= small_slope ? HUGE_VAL : 1e-14 * std::fabs(value);
  double length = 1;
  for (int halvings = 0; halvings < most_halvings && length * slope > 1e-6 * settled_slope; ++halvings, length /= 2) {
    const double found = value_after(problem, length), gain = found - value;
    if (halvings == 0 && slope < 1 && std::isfinite(found) && gain < 1e-4 * slope - noise) {
      noise = std::max(noise, measured_noise(problem, slope, value));
      problem.move_by(length);
    }
    if (std::isinf(found) || gain < 1e-4 * length * slope - noise) continue;
    value = found;
    return length == 1 && gain > 0.6 * slope + noise ? lengthened(problem, value) : length;
  }
  problem.move_by(0);
  return 0;
}

}  // namespace

double reach_of_step(std::span<const double> step, std::span<const double> from) {
  double reach = 0;
  for (std::size_t i = 0; i < step.size(); ++i) reach = std::max(reach, std::fabs(step[i]) / (1 + std::fabs(from[i])));
  return reach;
}

double climb_to_mode(latent_problem& problem, double value, const mode_limits& limits) {
  double last_fresh_slope = HUGE_VAL, last_reach = HUGE_VAL;
  for (int steps = 0;; ++steps) {
    const bool curves_down = problem.factor();
    auto [slope, reach] = problem.find_step();
    if (!std::isfinite(slope)) throw std::domain_error("a Newton step is not finite");
    const bool is_stalled = slope > 0.9 * last_fresh_slope && reach > 0.9 * last_reach;
    const bool is_last = steps == limits.most_steps;
    const bool is_near = slope <= (reach <= rounding_reach ? rounding_slope : small_slope) && reach <= small_reach;
    const bool has_ended = (slope <= settled_slope && reach <= settled_reach) || (is_near && is_stalled) || is_last;
    double length = has_ended ? 0 : search_along_step(problem, slope, value);
    if (length == 0) {
      if (!is_near && !(is_last && slope <= 2 * limits.tolerance)) {
        throw std::domain_error(is_last || slope <= small_slope
                                    ? concat("the density still rises after ", steps, " Newton steps")
                                    : "no Newton step raises the density, as at a kink or at the edge of its support");
      }
      if (!curves_down) throw std::domain_error("the density is flat in some direction, or curves upward");
      return value;
    }
    last_fresh_slope = slope;
    last_reach = reach;
    for (double last = slope; curves_down && length >= 1; last = slope) {
      slope = problem.find_step().slope;
      if (!(slope > settled_slope / 100 && slope <= limits.reuse * last)) break;
      length = search_along_step(problem, slope, value);
    }
  }
}

}  // namespace stan_math_like::detail
