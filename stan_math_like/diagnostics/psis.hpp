// Pareto-smoothed importance weights (Vehtari, Simpson, Gelman, Yao and Gabry, arXiv 1507.02646).
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace stan_math_like::detail {

/// The greatest ratios of a sample, which a generalised Pareto distribution replaces. Several threads may use one.
class pareto_tail {
 public:
  explicit pareto_tail(std::size_t sample_size);

  std::size_t length() const { return log_shares_.size(); }

  /// `ratios` rise to at most 1, and `cutoff` is the greatest one outside the tail. Returns the fitted shape; or NaN,
  /// with the ratios as they were, if the tail is too short or too even to fit.
  double smooth(std::span<double> ratios, double cutoff) const;

 private:
  std::vector<double> log_shares_;  // Of the distribution, above each expected order statistic.
  std::vector<double> grid_;
};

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
