// The normal approximations along one path of L-BFGS (Zhang, Carpenter, Gelman and Vehtari, arXiv 2108.03782).
#pragma once

#include <cstddef>
#include <deque>
#include <optional>
#include <vector>

#include "stan_math_like/optimizers/quasi_newton.hpp"
#include "stan_math_like/support/rng.hpp"

namespace stan_math_like::detail {

/// Its draws are `mean + sqrt(diagonal) * (u + basis (factor - I) basis' u)` for a standard normal `u`.
struct path_normal {
  std::vector<double> mean;
  std::vector<double> diagonal;
  /// Orthonormal columns.
  dense basis;
  /// Lower triangular.
  dense factor;
  /// Half the log determinant of the covariance.
  double log_spread;

  /// Fills `point` and returns its log density.
  double draw(rng& random, std::vector<double>& point) const;
};

/// The inverse Hessian that the last few steps of a path imply.
class path_curvature {
 public:
  path_curvature(std::size_t dimension, std::size_t most_pairs);

  /// Returns false, and learns nothing, if the density does not curve downward along the pair.
  bool learn(const secant_pair& pair);
  std::size_t pair_count() const { return pairs_.size(); }

  /// The normal that matches this curvature and the point's gradient. Empty if rounding left it improper.
  std::optional<path_normal> normal_at(const density_point& point) const;

 private:
  std::size_t most_pairs_;
  std::vector<double> diagonal_;
  std::deque<secant_pair> pairs_;
};

}  // namespace stan_math_like::detail
