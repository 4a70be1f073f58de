// A model with some of another's parameters integrated out, by a sparse Laplace approximation on the unconstrained
// scale (Kristensen, Nielsen, Berg, Skaug and Bell, arXiv 1509.00660).
//
// Its draws have all of the other's columns: the integrated, or *latent*, parameters come from the normal
// approximation at each point.
#pragma once

#include <array>
#include <cstdint>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "stan_math_like/model/model.hpp"

namespace stan_math_like::detail {

class marginal_model final : public model {
 public:
  enum class purpose : bool {
    /// Each search for the latent mode has the same start, so the density is a function of its point alone.
    draws,
    /// For one optimiser. A search starts at the mode of the best point so far, and a draw holds the latent mode.
    mode
  };

  /// `names` are of whole parameters; std::invalid_argument if one is not. The search for their mode starts from what
  /// `start` gives, and else from 0. `say` hears once if third derivatives have to be differences.
  marginal_model(const model& joint, std::vector<std::string> names, purpose use, data_source start = {},
                 message_sink say = {});
  ~marginal_model() override;

  std::string name() const override { return joint_.name(); }
  std::size_t dimension() const override { return outer_.size(); }
  /// Without the Jacobian, the latent parameters must have no transform: std::invalid_argument.
  double log_density(std::span<const double> point, std::span<double> gradient, density_terms terms) const override;
  std::vector<std::string> unconstrained_names() const override;
  std::vector<std::string> column_names(draw_parts parts) const override { return joint_.column_names(parts); }
  void write_draw(std::span<const double> point, std::span<double> draw, draw_parts parts, rng& random) const override;
  bool unconstrain(data_source values, std::span<double> point, bool require_all) const override;

  /// The logarithms of the ratio of the joint density to its approximation: at each draw so far, in rising order. For
  /// `purpose::mode`, at `count` new draws around the last point that was written. All are 0 where it is exact.
  std::vector<double> log_ratios(std::size_t count, rng& random) const;

 private:
  class search;
  class lease;

  std::vector<double> joined(std::span<const double> point, std::span<const double> latent_values) const;
  double find_mode(search& inner, std::span<const double> point) const;
  std::string first_with_transform() const;

  const model& joint_;
  std::vector<std::string> names_;
  purpose use_;
  message_sink say_;
  std::vector<std::uint32_t> latent_, outer_;  // Places in the joint point.
  std::vector<double> start_;
  std::string transformed_;  // A latent parameter that has a transform, if any has.

  mutable std::mutex guard_;
  mutable std::array<std::vector<std::unique_ptr<search>>, 4> idle_;  // By terms.
  mutable std::vector<double> log_ratios_;
  mutable std::once_flag told_of_differences_;
  // For `purpose::mode`.
  mutable std::vector<double> best_mode_, last_written_;
};

}  // namespace stan_math_like::detail
