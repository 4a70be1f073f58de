#include "stan_math_like/samplers/metric.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <stdexcept>

#include "stan_math_like/support/other_version.hpp"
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
  choose_form();
}

void metric::choose_form() {
  static std::atomic<std::uint64_t> revisions{0};
  revision_ = ++revisions;
  // Two matrices of this size fit the first cache. The factored form pays for its calls, and waits for its sums.
  constexpr std::size_t largest_whole = 48, always_whole = 16;
  const std::size_t size = dimension(), rank = kind_ == metric_kind::dense ? size : stretches_.size();
  const bool is_small = size <= std::min(largest_whole, always_whole + rank);
  form_ = rank == 0 && basis_.empty() ? form::diagonal : is_small ? form::whole : form::factored;
  if (form_ != form::whole) return;
  const std::size_t padded = 4 * scale_.group_count();
  whole_ = transposed_ = padded_vector(padded * size);
  phase_point unit(size);
  for (std::size_t i = 0; i < size; ++i) {
    unit.gradient[i] = 1;
    find_force(unit);
    unit.gradient[i] = 0;
    for (std::size_t j = 0; j < size; ++j) whole_[j * padded + i] = transposed_[i * padded + j] = unit.force[j];
  }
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

void metric::set_correction(metric_correction correction) {
  const std::size_t groups = scale_.group_count();
  directions_ = padded_vector(4 * groups * correction.variances.size());
  stretches_.clear();
  for (std::size_t k = 0; k < correction.variances.size(); ++k) {
    const double variance = correction.variances[k];
    if (!(variance > 0 && std::isfinite(variance))) {
      throw std::invalid_argument(concat("variances[", k + 1, "] is ", variance, ", but must be positive and finite"));
    }
    stretches_.push_back(std::sqrt(variance) - 1);
    std::copy_n(&correction.directions[k * dimension()], dimension(), &directions_[4 * groups * k]);
    for (std::size_t j = 0; j <= k; ++j) {
      const double overlap = lane_dot(directions_.groups() + j * groups, directions_.groups() + k * groups, groups);
      if (!(std::fabs(overlap - (j == k ? 1 : 0)) < 1e-8)) {
        throw std::invalid_argument(concat("directions ", j + 1, " and ", k + 1, " are not orthonormal"));
      }
    }
  }
  correction_ = std::move(correction);
  choose_form();
}

void metric::set_basis(sparse_basis basis) {
  basis.check(dimension());
  basis_ = std::move(basis);
  choose_form();
}

// A metric with a basis starts with an empty diagonal, which no other has. The others keep the form of version 1.
void metric::exchange(state_archive& archive) {
  std::vector<double> first = basis_.empty() ? inverse_ : std::vector<double>();
  archive(first);
  if (first.size() == inverse_.size()) {
    inverse_ = std::move(first);
    basis_ = {};
  } else {
    int version = sparse_metric_version;
    archive(version);
    if (version != sparse_metric_version) {
      throw std::runtime_error(
          concat("the checkpoint's sparse metric has ", other_version(version, sparse_metric_version)));
    }
    archive(basis_.order, basis_.ends, basis_.sources, basis_.weights, inverse_);
    basis_.check(dimension());
  }
  archive(correction_.variances, correction_.directions);
  if (!archive.restoring()) return;
  set_inverse(inverse_);
  set_correction(correction_);
}

void metric::find_force(phase_point& point) const {
  if (kind_ != metric_kind::dense) {
    if (!basis_.empty()) basis_.gradient_to_basis(point.force = point.gradient);
    lane_multiply(scale_, basis_.empty() ? point.gradient : point.force, point.force);
    stretch_along(directions_, stretches_, point.force);
    return;
  }
  std::fill_n(point.force.groups(), point.force.group_count(), lane_group{});
  for (std::size_t i = 0; i < rows_.size(); ++i) {
    lane_add_scaled(point.gradient[i], rows_[i].groups(), point.force.groups(), rows_[i].group_count());
  }
}

void metric::begin_trajectory(phase_point& start) const {
  if (form_ == form::factored) find_force(start);
  if (form_ != form::whole) return;
  lane_group* forces = start.force.groups();
  for_product(transposed_, start.gradient, [&](std::size_t i, const four_lanes& force) { forces[i].lanes = force; });
}

void metric::begin_factored_step(const phase_point& from, double step, phase_point& to) const {
  to.momentum = from.momentum;
  lane_add_scaled(0.5 * step, from.force.groups(), to.momentum.groups(), scale_.group_count());
  if (kind_ != metric_kind::dense) {
    to.position = to.momentum;
    stretch_along(directions_, stretches_, to.position);
    if (basis_.empty()) return lane_add_product(from.position, step, scale_, to.position, to.position);
    lane_multiply(scale_, to.position, to.position);
    basis_.to_plain(to.position);
    lane_group* const position = to.position.groups();
    for (std::size_t i = 0; i < scale_.group_count(); ++i)
      position[i].lanes = from.position.groups()[i].lanes + step * position[i].lanes;
    return;
  }
  for (std::size_t i = 0; i < rows_.size(); ++i) {
    to.position[i] =
        from.position[i] + step * lane_dot(rows_[i].groups(), to.momentum.groups(), rows_[i].group_count());
  }
}

double metric::finish_factored_step(double step, phase_point& point) const {
  find_force(point);
  lane_add_scaled(0.5 * step, point.force.groups(), point.momentum.groups(), scale_.group_count());
  return 0.5 * lane_dot(point.momentum.groups(), point.momentum.groups(), point.momentum.group_count());
}

std::vector<double> metric::plain_momentum(const padded_vector& whitened) const {
  std::vector<double> shrinks = stretches_;
  for (double& factor : shrinks) factor = 1 / (1 + factor) - 1;
  padded_vector unstretched = whitened;
  stretch_along(directions_, shrinks, unstretched);
  std::vector<double> momentum(unstretched.begin(), unstretched.end());
  for (std::size_t i = momentum.size(); i-- > 0;) {
    if (kind_ != metric_kind::dense) {
      momentum[i] /= scale_[i];
      continue;
    }
    momentum[i] /= rows_[i][i];
    for (std::size_t j = 0; j < i; ++j) momentum[j] -= rows_[i][j] * momentum[i];
  }
  basis_.gradient_to_plain(momentum);
  return momentum;
}

}  // namespace stan_math_like::detail
