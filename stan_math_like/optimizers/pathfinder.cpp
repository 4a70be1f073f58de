#include "stan_math_like/optimizers/pathfinder.hpp"

#include <cmath>
#include <utility>

#include "stan_math_like/linalg/factorisations.hpp"
#include "stan_math_like/model/vectors.hpp"

namespace stan_math_like::detail {
namespace {

/// Multiplies by `inner` within the span of `basis`, and leaves the rest of `x` as it is.
void apply_within(matrix_ref basis, matrix_ref inner, std::vector<double>& x) {
  const std::vector<double> within = matrix_times(basis.transposed(), x);
  add_multiple(1, matrix_times(basis, difference_of(matrix_times(inner, within), within)), x);
}

}  // namespace

double path_normal::draw(rng& random, std::vector<double>& point) const {
  point.resize(mean.size());
  fill_standard_normal(point, random);
  const double density = standard_normal_log_density(point) - log_spread;
  apply_within(basis, factor, point);
  for (std::size_t i = 0; i < point.size(); ++i) point[i] = mean[i] + std::sqrt(diagonal[i]) * point[i];
  return density;
}

path_curvature::path_curvature(std::size_t dimension, std::size_t most_pairs)
    : most_pairs_(most_pairs), diagonal_(dimension, 1.0) {}

bool path_curvature::learn(const secant_pair& pair) {
  constexpr double most_curvature = 1e12;
  const auto& [step, fall] = pair;
  const double along = inner_product(step, fall);
  if (!(along > 0 && inner_product(fall, fall) <= most_curvature * along)) return false;

  // Gilbert and Lemarechal's update of the diagonal, as in the paper's algorithm 3.
  double fall_size = 0;
  double step_size = 0;
  for (std::size_t i = 0; i < step.size(); ++i) {
    fall_size += fall[i] * fall[i] * diagonal_[i];
    step_size += step[i] * step[i] / diagonal_[i];
  }
  for (std::size_t i = 0; i < step.size(); ++i) {
    const double share_of_step = step[i] * step[i] / diagonal_[i] / step_size;
    const double updated = along / (fall_size / diagonal_[i] * (1 - share_of_step) + fall[i] * fall[i]);
    if (updated > 0 && std::isfinite(updated)) diagonal_[i] = updated;
  }
  if (pairs_.size() == most_pairs_) pairs_.pop_front();
  pairs_.push_back(pair);
  return true;
}

std::optional<path_normal> path_curvature::normal_at(const density_point& point) const {
  // Scaled by the diagonal, the inverse Hessian is the identity outside the span of the pairs. Within it, BFGS's own
  // update builds it from the pairs' coordinates, which are the columns of R.
  const std::size_t size = diagonal_.size();
  std::vector<double> scale = diagonal_;
  for (double& entry : scale) entry = std::sqrt(entry);
  dense scaled = dense::uninitialized(size, 2 * pairs_.size());
  for (std::size_t k = 0; k < pairs_.size(); ++k) {
    for (std::size_t i = 0; i < size; ++i) {
      scaled(i, 2 * k) = pairs_[k].step[i] / scale[i];
      scaled(i, 2 * k + 1) = pairs_[k].fall[i] * scale[i];
    }
  }
  qr_factors span = decompose_qr(scaled, true);
  dense inner = dense::identity(span.q.cols);
  for (std::size_t k = 0; k < pairs_.size(); ++k) {
    const std::span<double> step = column_of(span.r, 2 * k);
    const std::span<double> fall = column_of(span.r, 2 * k + 1);
    apply_bfgs_update(inner, {{step.begin(), step.end()}, {fall.begin(), fall.end()}});
  }

  std::vector<double> mean = point.gradient;
  for (std::size_t i = 0; i < size; ++i) mean[i] *= scale[i];
  apply_within(span.q, inner, mean);
  for (std::size_t i = 0; i < size; ++i) mean[i] = point.position[i] + scale[i] * mean[i];
  if (!all_finite(mean) || !factor_cholesky(inner)) return std::nullopt;

  double log_spread = 0;
  for (const double entry : scale) log_spread += std::log(entry);
  for (std::size_t k = 0; k < inner.rows; ++k) log_spread += std::log(inner(k, k));
  return path_normal{std::move(mean), diagonal_, std::move(span.q), dense(inner, triangle::lower), log_spread};
}

}  // namespace stan_math_like::detail
