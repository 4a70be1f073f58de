// Pareto-smoothed importance weights (Vehtari, Simpson, Gelman, Yao and Gabry, arXiv 1507.02646).
#pragma once

#include <span>
#include <vector>

namespace stan_math_like::detail {

struct smoothed_weights {
  /// None is above 1.
  std::vector<double> weights;
  /// The fitted shape of the ratios' tail, or NaN if the tail is too short or too even to fit. Above 0.7 the weights
  /// are not to be trusted.
  double pareto_k;
};

/// A ratio that is not finite gets no weight. Throws std::runtime_error if none is finite.
smoothed_weights smooth_importance_ratios(std::span<const double> log_ratios);

}  // namespace stan_math_like::detail
