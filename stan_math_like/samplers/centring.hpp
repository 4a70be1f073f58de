// Coordinates for the sampler in which a hierarchical model has no funnel.
//
// Let x have a prior of location m and scale s, and let the data say about x what a normal of precision d and of mean
// (b + e m) / d would. Given m and s, x then has the variance v = 1 / (1 / s^2 + d), and the sampler gets the z for
// which
//
//     x = v (m / s^2 + b + e m) + sqrt(v) z.
//
// That mean follows m where the data see only a sum, as of crossed effects.
//
// With d = 0 this is the non-centred form, and as d grows it becomes the centred one. Unlike a fixed power of s (arXiv
// 1906.03028), it is always non-centred where s is small, which is the funnel's neck (compare Kleppe, arXiv
// 1806.02068). The map is triangular and its Jacobian is added, so the posterior is the model's whatever the five
// numbers are.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "stan_math_like/model/objective.hpp"
#include "stan_math_like/samplers/checkpoint.hpp"
#include "stan_math_like/samplers/hierarchy.hpp"

namespace stan_math_like::detail {

/// b + e m.
struct data_pull {
  double constant = 0;
  double slope = 0;

  double at(double location) const { return constant + slope * location; }
};

struct centring_choice {
  std::size_t coordinate;
  /// d.
  double precision;
  data_pull pull;
};

/// All that takes one coordinate to the model's.
struct centred_element {
  centring_choice choice;
  double location, log_scale;  // The constants of their forms.
  std::span<const linear_term> location_terms, log_scale_terms;
};

class centring {
 public:
  /// The identity.
  centring() = default;
  /// A choice for a coordinate that is not nested is ignored.
  centring(std::vector<nested_coordinate> hierarchy, std::span<const centring_choice> choices);

  /// From draws of the model with their gradients, which it takes to the new coordinates. A coordinate that the data
  /// pin down stays as it is.
  static centring fitted(const std::vector<nested_coordinate>& hierarchy, std::vector<density_point>& draws);

  bool empty() const { return elements_.empty(); }
  std::vector<centring_choice> choices() const;
  /// Each after those that it reads.
  std::vector<centred_element> elements() const;

  /// Fills `x`, and returns the logarithm of the Jacobian.
  double to_model(std::span<const double> z, std::span<double> x);
  /// After `to_model`: from the model's gradient to that in z, with the Jacobian's.
  void pull_back(std::span<const double> z, std::span<double> gradient) const;
  std::vector<double> from_model(std::span<const double> x) const;

  void exchange(state_archive& archive) { archive(terms_, elements_, groups_); }

 private:
  /// A `linear_form` whose terms lie in `terms_`.
  struct stored_form {
    double constant;
    std::size_t first, last;
  };

  struct element {
    std::size_t coordinate;
    stored_form location;
    data_pull pull;
    double last_location = 0;
  };

  /// Neighbours in `elements_` that share s and d, and so the exponential and the root.
  struct group {
    stored_form log_scale;
    double precision;
    std::size_t first, last;
    double last_weight = 0, last_spread = 0;
  };

  stored_form store(const linear_form& form);
  std::span<const linear_term> terms_of(const stored_form& form) const {
    return {terms_.data() + form.first, form.last - form.first};
  }

  std::vector<linear_term> terms_;
  std::vector<element> elements_;  // Each after those that it reads.
  std::vector<group> groups_;
};

/// A model in the sampler's coordinates. Unlike other models it serves one thread, and it makes no draws.
class centred_model final : public model {
 public:
  explicit centred_model(const model& plain) : plain_(plain), point_(plain.dimension()) {}

  std::string name() const override { return plain_.name(); }
  std::size_t dimension() const override { return point_.size(); }
  std::vector<std::string> unconstrained_names() const override { return plain_.unconstrained_names(); }
  double log_density(std::span<const double> z, std::span<double> gradient, density_terms terms) const override;

  /// Only in the model's own coordinates.
  bool differentiate_twice(hessian_query& asked, density_terms terms) const override;

  const model& plain() const { return plain_; }

  mutable centring map;
  /// Calls of `log_density`.
  mutable std::size_t evaluations = 0;

 private:
  const model& plain_;
  mutable std::vector<double> point_;
};

}  // namespace stan_math_like::detail
