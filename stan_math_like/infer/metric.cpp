#include "stan_math_like/infer/metric.hpp"

#include <cmath>
#include <stdexcept>

#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {

metric::metric(metric_kind kind, std::size_t dimension) : kind_(kind), scale_(dimension) {
  const bool dense = kind == metric_kind::dense;
  std::vector<double> identity(dense ? dimension * dimension : dimension);
  for (std::size_t i = 0; i < dimension; ++i) identity[dense ? i * dimension + i : i] = 1;
  set_inverse(std::move(identity));
}

void metric::set_inverse(std::vector<double> inverse) {
  if (kind_ == metric_kind::dense) {
    factor_dense(inverse);
  } else {
    for (std::size_t i = 0; i < dimension(); ++i) {
      if (!(inverse[i] > 0 && std::isfinite(inverse[i]))) {
        throw std::invalid_argument(
            concat("inv_metric[", i + 1, "] is ", inverse[i], ", but must be positive and finite"));
      }
      scale_[i] = std::sqrt(inverse[i]);
    }
  }
  inverse_ = std::move(inverse);
}

void metric::factor_dense(std::span<const double> inverse) {
  const std::size_t size = dimension();
  rows_.clear();
  for (std::size_t i = 0; i < size; ++i) {
    padded_vector& row = rows_.emplace_back(i + 1);
    for (std::size_t j = 0; j <= i; ++j) {
      const double entry = inverse[i * size + j];
      if (std::fabs(entry - inverse[j * size + i]) > 1e-8 * (1 + std::fabs(entry))) {
        throw std::invalid_argument(concat("inv_metric is not symmetric at [", i + 1, ", ", j + 1, ']'));
      }
      // The entries of `row` from j on are still zero, so whole lanes may be summed.
      const double rest = entry - lane_dot(row.groups(), rows_[j].groups(), rows_[j].group_count());
      row[j] = j < i ? rest / rows_[j][j] : std::sqrt(rest);
    }
    if (!(row[i] > 0 && std::isfinite(row[i]))) throw std::invalid_argument("inv_metric is not positive definite");
  }
}

void metric::add_whitened(double factor, const padded_vector& gradient, padded_vector& momentum) const {
  for (std::size_t i = 0; i < rows_.size(); ++i) {
    lane_add_scaled(factor * gradient[i], rows_[i].groups(), momentum.groups(), rows_[i].group_count());
  }
}

void metric::begin_step(const phase_point& from, double step, phase_point& to) const {
  if (kind_ != metric_kind::dense) {
    kick_and_drift(from, scale_, step, to);
    return;
  }
  to.momentum = from.momentum;
  add_whitened(0.5 * step, from.gradient, to.momentum);
  for (std::size_t i = 0; i < rows_.size(); ++i) {
    to.position[i] =
        from.position[i] + step * lane_dot(rows_[i].groups(), to.momentum.groups(), rows_[i].group_count());
  }
}

double metric::finish_step(double step, phase_point& point) const {
  if (kind_ != metric_kind::dense) return 0.5 * closing_kick(scale_, step, point);
  add_whitened(0.5 * step, point.gradient, point.momentum);
  return 0.5 * lane_dot(point.momentum.groups(), point.momentum.groups(), point.momentum.group_count());
}

std::vector<double> metric::plain_momentum(const padded_vector& whitened) const {
  std::vector<double> momentum(whitened.begin(), whitened.end());
  for (std::size_t i = momentum.size(); i-- > 0;) {
    if (kind_ != metric_kind::dense) {
      momentum[i] /= scale_[i];
      continue;
    }
    momentum[i] /= rows_[i][i];
    for (std::size_t j = 0; j < i; ++j) momentum[j] -= rows_[i][j] * momentum[i];
  }
  return momentum;
}

}  // namespace stan_math_like::detail
