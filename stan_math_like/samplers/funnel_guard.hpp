// A density to climb in place of a hierarchical model's, whose own rises for ever as a scale shrinks to zero.
//
// Each nested coordinate adds log(s^2 / (1 + s^2)) for its prior's scale s. That outweighs the prior's -log(s) where s
// is small, so a climb fits the effects to the data before it can be drawn into the funnel's neck.
#pragma once

#include <cmath>
#include <map>
#include <span>

#include "stan_math_like/samplers/hierarchy.hpp"

namespace stan_math_like::detail {

class funnel_guard final : public model {
 public:
  funnel_guard(const model& plain, std::span<const nested_coordinate> hierarchy) : plain_(plain) {
    for (const nested_coordinate& each : hierarchy) {
      if (!each.log_scale.terms.empty()) ++counts_[each.log_scale];
    }
  }

  bool changes_anything() const { return !counts_.empty(); }

  std::string name() const override { return plain_.name(); }
  std::size_t dimension() const override { return plain_.dimension(); }
  double log_density(std::span<const double> x, std::span<double> gradient, density_terms terms) const override {
    double density = plain_.log_density(x, gradient, terms);
    for (const auto& [log_scale, count] : counts_) {
      const double precision = std::exp(-2 * value_of_terms(log_scale.constant, log_scale.terms, x));
      density -= count * std::log1p(precision);
      if (!gradient.empty()) add_slopes(2 * count * precision / (1 + precision), log_scale.terms, gradient);
    }
    return density;
  }

 private:
  const model& plain_;
  std::map<linear_form, double> counts_;
};

}  // namespace stan_math_like::detail
