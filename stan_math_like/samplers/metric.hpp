// The Euclidean metric of Hamiltonian Monte Carlo, and the halves of a leapfrog step under it.
//
// With the inverse metric factored as L L', the sampler keeps the whitened momentum r = L' p. Then r is standard
// normal, the kinetic energy is r'r / 2 and the U-turn tests are plain dot products, whatever the metric. Only this
// class knows L, and resident_leapfrog.cpp for a device.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "stan_math_like/linalg/sparse_basis.hpp"
#include "stan_math_like/samplers/checkpoint.hpp"
#include "stan_math_like/samplers/sweeps.hpp"

namespace stan_math_like {

enum class metric_kind { unit, diagonal, dense };

namespace detail {

/// Turns a diagonal inverse metric S S into S (I + U (diag(variances) - I) U') S.
struct metric_correction {
  std::vector<double> variances;
  /// The orthonormal columns of U, one after another.
  std::vector<double> directions;
};

/// Of a basis in metric files and checkpoints.
inline constexpr int sparse_metric_version = 1;

class metric {
 public:
  /// The identity.
  metric(metric_kind kind, std::size_t dimension);

  metric_kind kind() const { return kind_; }
  std::size_t dimension() const { return scale_.size(); }

  /// The inverse metric: its diagonal, or all its rows if it is dense.
  std::span<const double> inverse() const { return inverse_; }
  /// Throws std::invalid_argument unless it is symmetric and positive definite.
  void set_inverse(std::vector<double> inverse);

  const metric_correction& correction() const { return correction_; }
  /// For a diagonal metric. Throws std::invalid_argument unless the directions are orthonormal and the variances
  /// positive.
  void set_correction(metric_correction correction);

  const sparse_basis& basis() const { return basis_; }
  /// For a diagonal metric. The diagonal and the correction are then those of the basis's coordinates. Throws
  /// std::invalid_argument unless it is triangular.
  void set_basis(sparse_basis basis);

  /// Two metrics of one revision are equal.
  std::uint64_t revision() const { return revision_; }

  void exchange(state_archive& archive);

  /// Prepares a point for the first step from it.
  void begin_trajectory(phase_point& start) const;
  /// Sets the position of `to`, and its momentum as of half a step.
  [[gnu::always_inline]] void begin_step(const phase_point& from, double step, phase_point& to) const {
    if (form_ == form::diagonal) return kick_and_drift(from, scale_, step, to);
    if (form_ == form::factored) return begin_factored_step(from, step, to);
    const lane_group *start = from.position.groups(), *momentum = from.momentum.groups(), *force = from.force.groups();
    lane_group *position = to.position.groups(), *kicked = to.momentum.groups();
    for (std::size_t i = 0, groups = scale_.group_count(); i < groups; ++i) {
      kicked[i].lanes = momentum[i].lanes + 0.5 * step * force[i].lanes;
    }
    for_product(
        whole_, to.momentum, [&](std::size_t i, const four_lanes& velocity) __attribute__((always_inline)) {
          position[i].lanes = start[i].lanes + step * velocity;
        });
  }
  /// Completes the momentum, given the new gradient, and returns the kinetic energy.
  [[gnu::always_inline]] double finish_step(double step, phase_point& point) const {
    if (form_ == form::diagonal) return 0.5 * closing_kick(scale_, step, point);
    if (form_ == form::factored) return finish_factored_step(step, point);
    lane_group *momentum = point.momentum.groups(), *forces = point.force.groups();
    four_lanes squares{};
    for_product(
        transposed_, point.gradient, [&](std::size_t i, const four_lanes& force) __attribute__((always_inline)) {
          const four_lanes kicked = momentum[i].lanes + 0.5 * step * force;
          forces[i].lanes = force;
          momentum[i].lanes = kicked;
          squares += kicked * kicked;
        });
    return 0.5 * lane_total(squares);
  }

  /// The momentum p that a whitened one stands for.
  std::vector<double> plain_momentum(const padded_vector& whitened) const;

 private:
  /// How a step multiplies by L: by its diagonal; by all of it, written out, which is quickest where it is small; or by
  /// its triangle, or its basis, its diagonal and its correction.
  enum class form { diagonal, whole, factored };

  void factor_dense(std::span<const double> inverse);
  void choose_form();
  void find_force(phase_point& point) const;
  void begin_factored_step(const phase_point& from, double step, phase_point& to) const;
  double finish_factored_step(double step, phase_point& point) const;

  metric_kind kind_;
  std::vector<double> inverse_;
  padded_vector scale_;              // The diagonal of L, unless it is dense.
  std::vector<padded_vector> rows_;  // The rows of a dense L, each up to the diagonal.
  sparse_basis basis_;
  metric_correction correction_;
  padded_vector directions_;       // Those of the correction, each padded.
  std::vector<double> stretches_;  // The square root of each variance, less 1.
  form form_ = form::diagonal;
  std::uint64_t revision_ = 0;
  padded_vector whole_, transposed_;  // L and L', by padded columns.
};

}  // namespace detail
}  // namespace stan_math_like
