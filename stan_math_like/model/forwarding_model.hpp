// The base of a model that is another one but for a few calls.
#pragma once

#include "stan_math_like/model/model.hpp"

namespace stan_math_like::detail {

/// Batches and the recording are not passed on, since they would go round the calls that a derived class changes.
class forwarding_model : public model {
 public:
  /// `inner` must outlive this.
  explicit forwarding_model(const model& inner) : inner_(inner) {}

  std::string name() const override { return inner_.name(); }
  std::size_t dimension() const override { return inner_.dimension(); }
  double log_density(std::span<const double> point, std::span<double> gradient, density_terms terms) const override {
    return inner_.log_density(point, gradient, terms);
  }
  bool differentiate_twice(hessian_query& asked, density_terms terms) const override {
    return inner_.differentiate_twice(asked, terms);
  }
  std::vector<std::string> unconstrained_names() const override { return inner_.unconstrained_names(); }
  std::vector<std::string> column_names(draw_parts parts) const override { return inner_.column_names(parts); }
  std::vector<zero_sum_block> zero_sum_matrices() const override { return inner_.zero_sum_matrices(); }
  std::vector<prior_term> location_scale_priors(std::span<const double> point) const override {
    return inner_.location_scale_priors(point);
  }
  std::string find_infinite_term(std::span<const double> point) const override {
    return inner_.find_infinite_term(point);
  }
  void write_draw(std::span<const double> point, std::span<double> draw, draw_parts parts, rng& random) const override {
    inner_.write_draw(point, draw, parts, random);
  }
  bool unconstrain(data_source values, std::span<double> point, bool require_all) const override {
    return inner_.unconstrain(std::move(values), point, require_all);
  }

 protected:
  const model& inner_;
};

}  // namespace stan_math_like::detail
