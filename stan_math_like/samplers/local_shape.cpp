#include "stan_math_like/samplers/local_shape.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "stan_math_like/model/vectors.hpp"
#include "stan_math_like/optimizers/quasi_newton.hpp"
#include "stan_math_like/samplers/fisher_metric.hpp"

namespace stan_math_like::detail {
namespace {

/// In units of the scales. It is short enough to stay local, and long enough to drown a solver's error.
constexpr double probe_length = 0.01;
constexpr double widest_local_variance = 1e20;

/// A random step of one scale in each coordinate and the gradient's fall over it, extrapolated from a shorter one.
std::optional<secant_pair> probe_around(objective& density, const density_point& centre,
                                        std::span<const double> diagonal, double length, rng& random) {
  std::vector<double> step(diagonal.size()), moved = centre.position;
  fill_standard_normal(step, random);
  for (std::size_t i = 0; i < step.size(); ++i) step[i] *= std::sqrt(diagonal[i]);
  add_multiple(length, step, moved);
  const density_point near = density.at(std::move(moved));
  if (!near.usable()) return std::nullopt;
  std::vector<double> fall = difference_of(centre.gradient, near.gradient);
  for (double& entry : fall) entry /= length;
  return secant_pair{std::move(step), std::move(fall)};
}

}  // namespace

double local_shape::log_volume() const {
  double sum = 0;
  for (const double variance : diagonal) sum += variance > 1 / widest_local_variance ? std::log(variance) : -HUGE_VAL;
  return sum / 2;
}

double local_shape::log_stretch() const {
  double sum = 0;
  for (const double variance : correction.variances) sum += std::log(variance);
  return sum / 2;
}

// Ruiz's equilibration: each round brings the rows of the scaled Hessian nearer to length 1.
local_shape scales_around(objective& density, const density_point& centre) {
  constexpr int probes = 4;
  const std::size_t size = centre.position.size();
  local_shape shape{std::vector<double>(size, 1)};
  rng random(0);
  for (const double length : {probe_length / 100, probe_length, probe_length}) {
    std::vector<double> steps(size), falls(size);
    for (int k = 0; k < probes; ++k) {
      const std::optional<secant_pair> pair = probe_around(density, centre, shape.diagonal, length, random);
      for (std::size_t i = 0; pair && i < size; ++i) {
        steps[i] += pair->step[i] * pair->step[i];
        falls[i] += pair->fall[i] * pair->fall[i];
      }
    }
    for (std::size_t i = 0; i < size; ++i) {
      const double variance = std::sqrt(steps[i] / falls[i]);
      if (std::isfinite(variance))
        shape.diagonal[i] = std::clamp(variance, 1 / widest_local_variance, widest_local_variance);
    }
  }
  return shape;
}

// The estimate from draws and gradients is exact for a normal, wherever the draws come from.
void complete_shape(objective& density, const density_point& centre, local_shape& shape) {
  const std::size_t size = centre.position.size(), probes = 2 * size + 2;
  if (size > largest_whole_shape) return;
  score_history history(size);
  rng random(1);
  for (std::size_t k = 0; k < probes; ++k) {
    std::optional<secant_pair> pair = probe_around(density, centre, shape.diagonal, probe_length, random);
    if (!pair) return;
    // So that the gradient's small change along a ridge stands clear of what the estimate adds for safety.
    constexpr double magnification = 1e4;
    for (double& entry : pair->step) entry *= magnification;
    for (double& entry : pair->fall) entry *= -magnification;
    history.add(pair->step, pair->fall);
  }
  shape.correction = history.correction(probes, shape.diagonal);
  shape.is_whole = true;
}

}  // namespace stan_math_like::detail
