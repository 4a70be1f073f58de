// A log density as a Laplace approximation needs it: with the Hessian in its latent coordinates, and with the gradient
// of that Hessian. Both are exact where the model has a `term_graph`, and else the second comes from differences.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "stan_math_like/model/model.hpp"
#include "stan_math_like/replay/sparse_hessian.hpp"

namespace stan_math_like::detail {

class term_graph;

/// It keeps the state of its last point, so it serves one thread at a time. No result depends on an earlier point.
class latent_density {
 public:
  /// `latent` rises.
  latent_density(const model& target, density_terms terms, std::vector<std::uint32_t> latent);
  ~latent_density();

  /// The log density, or minus infinity where it or `gradient` is not finite. Throws what the model throws.
  double move_to(std::span<const double> point);

  /// By the latent coordinates, as is the next.
  std::span<const double> gradient() const { return gradient_; }
  const sparse_hessian& hessian();

  /// As `term_graph::pull_back`. A `covariance` needs a `hessian` at this point.
  std::vector<double> pull_back(double weight, std::span<const double> covariance, std::span<const double> direction);

  /// Why the last point has differences; empty if it is exact.
  std::string_view inexact_because() const { return is_exact_ ? "" : refusal_; }

 private:
  double run_model();
  void leave_graph();
  void add_differences(std::span<const double> covariance, std::span<double> gradient) const;
  std::vector<double> widened(std::span<const double> latent_values) const;

  const model& target_;
  density_terms terms_;
  std::vector<std::uint32_t> latent_;
  std::unique_ptr<term_graph> graph_;
  const char* refusal_ = "";
  bool may_record_ = true;

  // Of the last point. The last two are set only if it is not exact.
  bool is_exact_ = false;
  std::vector<double> gradient_, point_;
  std::vector<double> whole_gradient_;
  sparse_hessian hessian_;
};

}  // namespace stan_math_like::detail
