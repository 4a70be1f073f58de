#include "stan_math_like/optimizers/quasi_newton.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "stan_math_like/model/vectors.hpp"
#include "stan_math_like/support/number_text.hpp"
#include "stan_math_like/support/text.hpp"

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

}  // namespace

void apply_bfgs_update(dense& inverse_hessian, const secant_pair& pair) {
  const std::vector<double> image = matrix_times(inverse_hessian, pair.fall);
  const double curvature = inner_product(pair.step, pair.fall);
  const double stretch = 1 + inner_product(pair.fall, image) / curvature;
  for (std::size_t j = 0; j < image.size(); ++j) {
    add_multiple((stretch * pair.step[j] - image[j]) / curvature, pair.step, column_of(inverse_hessian, j));
    add_multiple(-pair.step[j] / curvature, image, column_of(inverse_hessian, j));
  }
}

std::optional<line_step> quasi_newton::search() {
  move_.first_length = knows_curvature() ? 1 : settings_.first_length;
  return search_line(density_, current_, direction_, move_.first_length);
}

void quasi_newton::learn(const secant_pair& pair) {
  const double scale = secant_scale(pair);
  if (!(scale > 0 && std::isfinite(scale))) return;
  if (settings_.history > 0) {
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

void quasi_newton::choose_direction() {
  direction_ = inverse_hessian_ ? matrix_times(*inverse_hessian_, current_.gradient) : current_.gradient;
  if (!history_.empty()) apply_history(history_, direction_);
}

optimizer_status quasi_newton::judge(double density_before) const {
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

optimizer_status quasi_newton::advance() {
  using enum optimizer_status;
  move_ = {};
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
  if (verdict == running) return running;
  // Steps also shrink against a wall, where the density still rises.
  return found->levels_off || verdict == small_gradient ? verdict : stuck;
}

std::string quasi_newton::progress(bool due) const {
  if (!due) return "";
  const auto figure = [](double value, int digits, std::size_t width) {
    return right_aligned(number_text(value, digits), width);
  };
  return concat("    Iter      log prob        ||dx||      ||grad||       alpha      alpha0  # evals  Notes \n",
                right_aligned(concat(iterations()), 8), figure(current_.log_density, 6, 14),
                figure(euclidean_norm(move_.secant.step), 6, 14), figure(euclidean_norm(current_.gradient), 6, 14),
                figure(move_.length, 4, 12), figure(move_.first_length, 4, 12),
                right_aligned(concat(density_.evaluations()), 9), "  ",
                move_.restarted ? "LS failed, Hessian reset" : "", ' ');
}

}  // namespace stan_math_like::detail

std::unique_ptr<stan_math_like::optimizer> stan_math_like::make_quasi_newton(const optimizer_setup& setup,
                                                                             const quasi_newton_settings& settings) {
  return std::make_unique<detail::quasi_newton>(setup, settings);
}
