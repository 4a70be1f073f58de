#include "stan_math_like/optimizers/advi.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>

#include "stan_math_like/model/vectors.hpp"

namespace stan_math_like::detail {

advi::advi(const model& target, const advi_settings& settings, std::span<const double> start, rng& random)
    : settings_(settings),
      random_(random),
      slope_(target, {}),
      height_(target, {.propto = false}),
      dimension_(start.size()),
      parameters_(start.begin(), start.end()) {
  parameters_.resize(settings.full_rank ? row_start(dimension_) : 2 * dimension_);
  for (std::size_t i = 0; settings.full_rank && i < dimension_; ++i) parameters_[row_start(i) + i] = 1;
  mean_squared_gradient_.resize(parameters_.size());
}

std::vector<double> advi::draw(std::vector<double>& standard) const {
  standard.resize(dimension_);
  fill_standard_normal(standard, random_);
  std::vector<double> point(mean().begin(), mean().end());
  for (std::size_t i = 0; i < dimension_; ++i) {
    point[i] += settings_.full_rank ? inner_product(std::span(parameters_).subspan(row_start(i), i + 1), standard)
                                    : std::exp(parameters_[dimension_ + i]) * standard[i];
  }
  return point;
}

std::vector<density_point> advi::draws(objective& density, std::int64_t most, bool with_gradient,
                                       std::vector<std::vector<double>>& standards) const {
  std::vector<density_point> points(std::min<std::size_t>(most, density.batch_size()));
  standards.resize(points.size());
  for (std::size_t k = 0; k < points.size(); ++k) points[k].position = draw(standards[k]);
  density.fill(points, with_gradient);
  return points;
}

void advi::add_share(const density_point& point, std::span<const double> standard, std::span<double> gradient) const {
  const double share = 1.0 / settings_.gradient_draws;
  for (std::size_t i = 0; i < dimension_; ++i) {
    const double slope = share * point.gradient[i];
    gradient[i] += slope;
    // The last term of each branch is the entropy's.
    if (settings_.full_rank) {
      add_multiple(slope, standard, gradient.subspan(row_start(i), i + 1));
      gradient[row_start(i) + i] += share / parameters_[row_start(i) + i];
    } else {
      gradient[dimension_ + i] += slope * standard[i] * std::exp(parameters_[dimension_ + i]) + share;
    }
  }
}

bool advi::estimate_gradient(std::vector<double>& gradient) {
  constexpr std::int64_t rejections_per_draw = 10;
  std::int64_t left = settings_.gradient_draws, rejections_left = rejections_per_draw * left;
  std::vector<std::vector<double>> standards;
  while (left > 0 && rejections_left > 0) {
    const std::vector<density_point> points = draws(slope_, std::min(left, rejections_left), true, standards);
    for (std::size_t k = 0; k < points.size(); ++k) {
      --(points[k].usable() ? left : rejections_left);
      if (points[k].usable()) add_share(points[k], standards[k], gradient);
    }
  }
  return left == 0 && all_finite(gradient);
}

bool advi::step(double eta) {
  std::vector<double> gradient(parameters_.size());
  if (!estimate_gradient(gradient)) return false;
  const double novelty = ++steps_ == 1 ? 1 : 0.1;
  const double length = eta / std::sqrt(steps_);
  for (std::size_t i = 0; i < gradient.size(); ++i) {
    mean_squared_gradient_[i] = (1 - novelty) * mean_squared_gradient_[i] + novelty * gradient[i] * gradient[i];
    parameters_[i] += length * gradient[i] / (1 + std::sqrt(mean_squared_gradient_[i]));
  }
  return true;
}

double advi::lower_bound() {
  double bound = 0.5 * static_cast<double>(dimension_) * (1 + std::log(2 * std::numbers::pi));
  for (std::size_t i = 0; i < dimension_; ++i) {
    bound += settings_.full_rank ? std::log(std::fabs(parameters_[row_start(i) + i])) : parameters_[dimension_ + i];
  }
  std::int64_t left = settings_.bound_draws, rejections_left = left;
  std::vector<std::vector<double>> standards;
  while (left > 0 && rejections_left > 0) {
    for (const density_point& point : draws(height_, std::min(left, rejections_left), false, standards)) {
      --(point.usable() ? left : rejections_left);
      if (point.usable()) bound += point.log_density / settings_.bound_draws;
    }
  }
  return left == 0 ? bound : -std::numeric_limits<double>::infinity();
}

}  // namespace stan_math_like::detail
