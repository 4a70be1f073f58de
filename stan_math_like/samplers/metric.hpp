// The Euclidean metric of Hamiltonian Monte Carlo, and the halves of a leapfrog step under it.
//
// With the inverse metric factored as L L', the sampler keeps the whitened momentum r = L' p. Then r is standard
// normal, the kinetic energy is r'r / 2 and the U-turn tests are plain dot products, whatever the metric. Only this
// class knows L.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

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

  void exchange(state_archive& archive);

  /// Prepares a point for the first step from it.
  void begin_trajectory(phase_point& start) const;
  /// Sets the position of `to`, and its momentum as of half a step.
  void begin_step(const phase_point& from, double step, phase_point& to) const;
  /// Completes the momentum, given the new gradient, and returns the kinetic energy.
  double finish_step(double step, phase_point& point) const;

  /// The momentum p that a whitened one stands for.
  std::vector<double> plain_momentum(const padded_vector& whitened) const;

 private:
  void factor_dense(std::span<const double> inverse);
  bool is_diagonal() const { return kind_ != metric_kind::dense && stretches_.empty(); }
  void find_force(phase_point& point) const;

  metric_kind kind_;
  std::vector<double> inverse_;
  padded_vector scale_;              // The diagonal of L, unless it is dense.
  std::vector<padded_vector> rows_;  // The rows of a dense L, each up to the diagonal.
  metric_correction correction_;
  padded_vector directions_;       // Those of the correction, each padded.
  std::vector<double> stretches_;  // The square root of each variance, less 1.
};

}  // namespace detail
}  // namespace stan_math_like
