// Automatic differentiation variational inference (Kucukelbir, Tran, Ranganath, Gelman and Blei, arXiv 1603.00788): a
// normal on the unconstrained scale, moved up the evidence lower bound by stochastic gradients.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "stan_math_like/model/objective.hpp"
#include "stan_math_like/support/rng.hpp"

namespace stan_math_like::detail {

struct advi_settings {
  bool full_rank = false;
  int gradient_draws = 1;
  int bound_draws = 100;
};

class advi {
 public:
  /// Starts from a unit normal round `start`.
  advi(const model& target, const advi_settings& settings, std::span<const double> start, rng& random);

  /// One step, whose length `eta` scales. Returns false, with no move, if the model rejects too many draws.
  bool step(double eta);
  /// An estimate of the evidence lower bound; minus infinity if the model rejects too many draws.
  double lower_bound();

  std::span<const double> mean() const { return std::span(parameters_).first(dimension_); }
  /// Fills `standard` with standard normals, and returns the point that they stand for.
  std::vector<double> draw(std::vector<double>& standard) const;

 private:
  /// Where row `i` of the Cholesky factor starts among the parameters.
  std::size_t row_start(std::size_t i) const { return dimension_ + i * (i + 1) / 2; }
  /// At most so many, with their densities.
  std::vector<density_point> draws(objective& density, std::int64_t most, bool with_gradient,
                                   std::vector<std::vector<double>>& standards) const;
  void add_share(const density_point& point, std::span<const double> standard, std::span<double> gradient) const;
  bool estimate_gradient(std::vector<double>& gradient);

  advi_settings settings_;
  rng& random_;
  objective slope_;
  objective height_;
  std::size_t dimension_;
  /// The mean, then the logarithms of the standard deviations or the rows of the Cholesky factor.
  std::vector<double> parameters_;
  std::vector<double> mean_squared_gradient_;
  double steps_ = 0;
};

}  // namespace stan_math_like::detail
