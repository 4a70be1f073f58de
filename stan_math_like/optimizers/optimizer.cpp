#include "stan_math_like/optimizers/optimizer.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>
#include <utility>

#include "stan_math_like/linalg/factorisations.hpp"
#include "stan_math_like/model/vectors.hpp"

namespace stan_math_like::detail {
namespace {

constexpr double machine_epsilon = std::numeric_limits<double>::epsilon();

/// The multiple of the identity that best stands for the inverse Hessian along a pair.
double secant_scale(const secant_pair& pair) {
  return inner_product(pair.step, pair.fall) / inner_product(pair.fall, pair.fall);
}

/// The two-loop recursion (Nocedal and Wright, algorithm 7.4).
void apply_history(const std::deque<secant_pair>& history, std::vector<double>& direction) {
  std::vector<double> shares(history.size());
  for (std::size_t i = history.size(); i-- > 0;) {
    shares[i] = inner_product(history[i].step, direction) / inner_product(history[i].step, history[i].fall);
    add_multiple(-shares[i], history[i].fall, direction);
  }
  const double scale = secant_scale(history.back());
  for (double& component : direction) component *= scale;
  for (std::size_t i = 0; i < history.size(); ++i) {
    const double back = inner_product(history[i].fall, direction) / inner_product(history[i].step, history[i].fall);
    add_multiple(shares[i] - back, history[i].step, direction);
  }
}

/// Newton's direction, with each curvature taken as downward, so that it leads uphill from anywhere.
std::vector<double> newton_direction(const dense& hessian, std::span<const double> gradient) {
  const symmetric_spectrum spectrum = decompose_symmetric(hessian);
  const double steepest = std::max(-spectrum.values(0, 0), spectrum.values(hessian.rows - 1, 0));
  const double flattest = steepest > 0 ? machine_epsilon * steepest : 1;
  std::vector<double> along = matrix_times(spectrum.vectors.transposed(), gradient);
  for (std::size_t i = 0; i < along.size(); ++i) along[i] /= std::max(flattest, std::fabs(spectrum.values(i, 0)));
  return matrix_times(spectrum.vectors, along);
}

}  // namespace

std::string_view status_text(optimizer_status status) {
  using enum optimizer_status;
  switch (status) {
    case running: return "Successful step completed";
    case small_step: return "Convergence detected: absolute parameter change was below tolerance";
    case small_change: return "Convergence detected: absolute change in objective function was below tolerance";
    case small_relative_change:
      return "Convergence detected: relative change in objective function was below tolerance";
    case small_gradient: return "Convergence detected: gradient norm is below tolerance";
    case small_relative_gradient: return "Convergence detected: relative gradient magnitude is below tolerance";
    case out_of_iterations: return "Maximum number of iterations hit, may not be at an optima";
    case stuck: break;
  }
  return "Line search failed to achieve a sufficient decrease, no more progress can be made";
}

void apply_bfgs_update(dense& inverse_hessian, const secant_pair& pair) {
  const std::vector<double> image = matrix_times(inverse_hessian, pair.fall);
  const double curvature = inner_product(pair.step, pair.fall);
  const double stretch = 1 + inner_product(pair.fall, image) / curvature;
  for (std::size_t j = 0; j < image.size(); ++j) {
    add_multiple((stretch * pair.step[j] - image[j]) / curvature, pair.step, column_of(inverse_hessian, j));
    add_multiple(-pair.step[j] / curvature, image, column_of(inverse_hessian, j));
  }
}

optimizer::optimizer(objective& density, const optimizer_settings& settings, std::vector<double> start)
    : density_(density), settings_(settings), current_(density.at(std::move(start))), direction_(current_.gradient) {
  if (!current_.usable()) throw std::runtime_error("The log density or its gradient is not finite at the start.");
}

std::optional<line_step> optimizer::search() {
  move_.first_length = knows_curvature() ? 1 : settings_.first_length;
  return search_line(density_, current_, direction_, move_.first_length);
}

void optimizer::learn(const secant_pair& pair) {
  const double scale = secant_scale(pair);
  if (!(scale > 0 && std::isfinite(scale))) return;
  if (settings_.kind == optimizer_kind::lbfgs) {
    if (std::ssize(history_) == settings_.history) history_.pop_front();
    history_.push_back(pair);
    return;
  }
  if (!inverse_hessian_) {
    dense& start = inverse_hessian_.emplace(pair.step.size(), pair.step.size());
    for (std::size_t i = 0; i < start.rows; ++i) start(i, i) = scale;
  }
  apply_bfgs_update(*inverse_hessian_, pair);
}

void optimizer::choose_direction() {
  direction_ = inverse_hessian_ ? matrix_times(*inverse_hessian_, current_.gradient) : current_.gradient;
  if (!history_.empty()) apply_history(history_, direction_);
}

optimizer_status optimizer::judge(double density_before) const {
  using enum optimizer_status;
  const double change = std::fabs(current_.log_density - density_before);
  const double size = std::max(1.0, std::fabs(current_.log_density));
  if (change < settings_.least_change) return small_change;
  if (euclidean_norm(current_.gradient) < settings_.least_gradient) return small_gradient;
  if (euclidean_norm(move_.secant.step) < settings_.least_step) return small_step;
  if (change / std::max(size, std::fabs(density_before)) < settings_.least_relative_change * machine_epsilon) {
    return small_relative_change;
  }
  if (inner_product(current_.gradient, direction_) / size < settings_.least_relative_gradient * machine_epsilon) {
    return small_relative_gradient;
  }
  return running;
}

optimizer_status optimizer::newton_step() {
  using enum optimizer_status;
  constexpr double least_gain = 1e-8;
  if (current_.position.empty()) return small_change;
  direction_ = newton_direction(density_.hessian(current_), current_.gradient);
  const double before = current_.log_density;
  const double promise = inner_product(current_.gradient, direction_) / std::max(1.0, std::fabs(before));
  if (std::optional<line_step> found = search_line(density_, current_, direction_, 1)) {
    current_ = std::move(found->reached);
  }
  if (current_.log_density - before <= least_gain) return promise < std::sqrt(least_gain) ? small_change : stuck;
  return iterations_ < settings_.most_iterations ? running : out_of_iterations;
}

optimizer_status optimizer::step() {
  using enum optimizer_status;
  ++iterations_;
  move_ = {};
  if (settings_.kind == optimizer_kind::newton) return newton_step();
  const double slope = euclidean_norm(current_.gradient);
  if (slope == 0 || slope < settings_.least_gradient) return small_gradient;

  std::optional<line_step> found = search();
  if (!found && knows_curvature()) {
    move_.restarted = true;
    history_.clear();
    inverse_hessian_.reset();
    choose_direction();
    found = search();
  }
  if (!found) return stuck;

  const density_point before = std::exchange(current_, std::move(found->reached));
  move_.length = found->length;
  move_.secant = {difference_of(current_.position, before.position), difference_of(before.gradient, current_.gradient)};
  learn(move_.secant);
  choose_direction();

  const optimizer_status verdict = judge(before.log_density);
  if (verdict == running) return iterations_ < settings_.most_iterations ? running : out_of_iterations;
  // Steps also shrink against a wall, where the density still rises.
  return found->levels_off || verdict == small_gradient ? verdict : stuck;
}

}  // namespace stan_math_like::detail
