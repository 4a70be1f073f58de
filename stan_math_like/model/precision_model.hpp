// One chain's view of a model, whose log densities can be switched to single precision for their rows. All else that
// the model computes, its draws and second derivatives too, stays in doubles.
#pragma once

#include "stan_math_like/model/model.hpp"

namespace stan_math_like::detail {

/// A result that is not finite in floats is taken again in doubles, so only doubles reject a point.
double log_density_in_singles(const model& target, std::span<const double> point, std::span<double> gradient,
                              density_terms terms = {});

class precision_model final : public model {
 public:
  explicit precision_model(const model& plain) : plain_(plain) {}

  double log_density(std::span<const double> point, std::span<double> gradient, density_terms terms) const override;
  /// Whoever runs the recording itself would get doubles.
  replay* gradient_replay() const override { return in_singles ? nullptr : plain_.gradient_replay(); }

  std::string name() const override { return plain_.name(); }
  std::size_t dimension() const override { return plain_.dimension(); }
  bool differentiate_twice(hessian_query& asked, density_terms terms) const override {
    return plain_.differentiate_twice(asked, terms);
  }
  std::vector<std::string> unconstrained_names() const override { return plain_.unconstrained_names(); }
  std::vector<std::string> column_names(draw_parts parts) const override { return plain_.column_names(parts); }
  std::vector<zero_sum_block> zero_sum_matrices() const override { return plain_.zero_sum_matrices(); }
  std::vector<prior_term> location_scale_priors(std::span<const double> point) const override {
    return plain_.location_scale_priors(point);
  }
  std::string find_infinite_term(std::span<const double> point) const override {
    return plain_.find_infinite_term(point);
  }
  void write_draw(std::span<const double> point, std::span<double> draw, draw_parts parts, rng& random) const override {
    plain_.write_draw(point, draw, parts, random);
  }
  bool unconstrain(data_source values, std::span<double> point, bool require_all) const override {
    return plain_.unconstrain(std::move(values), point, require_all);
  }

  bool in_singles = false;
  /// Whether a log density has been taken in doubles since this was cleared.
  mutable bool has_used_doubles = false;

 private:
  const model& plain_;
};

}  // namespace stan_math_like::detail
