// Decides in the warm-up whether a chain should have a sparse metric (compare arXiv 2603.02437).
//
// The mean of the Hessian over draws estimates the covariance of the gradient, with far less noise than the gradients
// themselves would. Its factor gives a basis, in which the diagonal and the low-rank correction are fitted as usual. A
// short trial then compares that metric with the present one, by how far the slowest parameters move for their cost.
// Costs are counted and never timed, so a seed always gives the same choice.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "stan_math_like/model/objective.hpp"
#include "stan_math_like/samplers/adaptation.hpp"
#include "stan_math_like/samplers/nuts.hpp"

namespace stan_math_like::detail {

/// What a chain's choice has found so far.
struct sparse_findings {
  /// The Hessian is not exact or not sparse, so no later try could succeed.
  bool is_hopeless = false;
  bool leaves_out_sums = false;
  /// The effective draws for their cost under the sparse metric, over those without, at the latest trial; or 0.
  double gain = 0;
};

struct sparse_evidence {
  /// The chain's latest, in order.
  std::span<const density_point> draws;
  /// The mean of their leapfrog steps, and the present step size.
  double steps;
  double step_size;
};

/// Gives `geometry` a basis, or renews the one that it has. Then it returns the draws from which the rest of the metric
/// must be fitted afresh. Otherwise `geometry` is as it was. The chain may have moved on in both cases.
std::optional<std::vector<density_point>> choose_sparse_metric(const sparse_evidence& seen,
                                                               const adaptation_settings& settings, nuts& sampler,
                                                               metric& geometry, sparse_findings& findings);

}  // namespace stan_math_like::detail
