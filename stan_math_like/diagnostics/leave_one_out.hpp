// Leave-one-out cross-validation by Pareto-smoothed importance sampling (Vehtari, Gelman and Gabry, arXiv 1507.04544),
// from a stream of draws. Where the paper leaves a choice, the figures follow R's `loo` with `r_eff = 1`.
//
// Smoothing changes only the draws in which a row is least likely. So a row keeps those, and two sums of the others.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "stan_math_like/diagnostics/psis.hpp"

namespace stan_math_like::detail {

struct loo_estimate {
  double elpd;
  /// The effective number of parameters that the row uses.
  double p_loo;
  /// Infinite if the tail is too short or too even to fit.
  double pareto_k;
};

/// Threads may work on different rows at once.
class loo_rows {
 public:
  /// The most draws that one call of `add` takes.
  static constexpr std::size_t most_at_once = 64;

  /// Each row will get `draws` values, which must be two or more.
  loo_rows(std::size_t rows, std::size_t draws);
  static std::size_t bytes_per_row(std::size_t draws);

  /// The row's log likelihood in some more draws. Returns false if one is not finite, and the row is then of no use.
  bool add(std::size_t row, std::span<const double> log_lik);
  /// Once, after the row's last draw.
  loo_estimate finish(std::size_t row);

 private:
  struct row_sums {
    /// Of the likelihoods of all draws, relative to the `greatest` log likelihood.
    double greatest, likelihoods = 0;
    /// No draw that was let go is below `threshold`. Their ratios are summed relative to the ratio there.
    double threshold, ratios = 0;
    std::size_t held = 0;
  };

  void keep_least(row_sums& sums, double* held) const;

  std::size_t draws_;
  pareto_tail tail_;
  std::size_t room_;  // For each row in `least_`.
  std::vector<row_sums> sums_;
  std::unique_ptr<double[]> least_;
};

struct total_with_error {
  double total;
  double standard_error;
};

/// The sum over the rows, with the error that it has as a sample of rows.
total_with_error sum_over_rows(std::span<const double> pointwise);

/// Above this Pareto k, so many draws give no estimate to trust.
double greatest_reliable_k(std::size_t draws);

}  // namespace stan_math_like::detail
