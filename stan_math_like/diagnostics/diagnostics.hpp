// Posterior summaries and convergence diagnostics, after Vehtari, Gelman, Simpson, Carpenter and Buerkner (2021),
// "Rank-normalization, folding, and localization". Where the paper leaves a choice, the figures follow ArviZ.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace stan_math_like::detail {

/// A figure that the draws do not define is NaN.
struct variable_summary {
  double mean;
  double mean_error;  ///< Monte Carlo standard error.
  double sd;
  std::vector<double> quantiles;
  double bulk_ess;
  double tail_ess;
  double r_hat;
};

/// Summarises variables that share a number of chains and of draws. Several threads may use one.
class summariser {
 public:
  summariser(std::size_t chains, std::size_t draws_per_chain, std::vector<double> probabilities);

  /// `draws` holds one chain after another.
  variable_summary operator()(std::span<const double> draws) const;

 private:
  std::vector<double> split_chains(std::span<const double> draws) const;

  std::size_t chains_;
  std::size_t length_;
  std::vector<double> probabilities_;
  std::vector<double> normal_scores_;  // Of the ranks 1, 1.5, 2, ... of the split chains' draws.
};

/// The energy Bayesian fraction of missing information of one chain (Betancourt, arXiv 1604.00695).
double energy_fraction(std::span<const double> energies);

}  // namespace stan_math_like::detail
