// A normal prior with the dense covariance K, under a likelihood with the sparse curvature W. The posterior's
// covariance is S = inverse(inverse(K) + W), but K may be singular, and is never inverted.
//
// Both forms factor a matrix B with the determinant of I + K W (Rasmussen and Williams, 2006, chapter 3). For a
// diagonal W = w^2 it is I + w K w. Else it is I + L' W L, where K = L L', which is positive definite just if S is.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "stan_math_like/linalg/dense.hpp"
#include "stan_math_like/replay/sparse_hessian.hpp"

namespace stan_math_like::detail {

class gaussian_update {
 public:
  /// `prior` is symmetric, and must outlive this.
  explicit gaussian_update(matrix_ref prior);

  /// For W = `-hessian`. False if S is not positive definite; the factor is then for a diagonal matrix above W. Throws
  /// std::domain_error where it finds that K is no covariance.
  bool factor(const sparse_hessian& hessian);

  /// Of I + K W.
  double log_determinant() const;
  /// inverse(I + W K) x.
  std::vector<double> solve(std::span<const double> x) const;
  /// inverse(K) x, or nothing if K is singular.
  std::optional<std::vector<double>> solve_prior(std::span<const double> x) const;

  struct moments {
    /// S, as the Hessian's values lie.
    std::vector<double> covariance;
    /// inverse(K + inverse(W)).
    dense precision;
  };
  moments find_moments() const;

  /// C, where S = C' C.
  dense covariance_root();

 private:
  bool factor_diagonal();
  bool factor_general();
  dense general_root() const;
  dense curvature_times(matrix_ref x) const;

  matrix_ref prior_;
  sparse_hessian hessian_;
  std::vector<double> roots_;  // w; empty in the general form.
  std::optional<dense> prior_root_;
  dense factor_;
};

}  // namespace stan_math_like::detail
