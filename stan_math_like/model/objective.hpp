// A model's log density as the optimisers and the approximations see it: a rejected point has no density.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "stan_math_like/linalg/dense.hpp"
#include "stan_math_like/model/model.hpp"

namespace stan_math_like {

struct density_point {
  std::vector<double> position;
  std::vector<double> gradient;
  double log_density = 0;

  bool usable() const;
};

class objective {
 public:
  /// `say`, if set, hears why the model rejected a point.
  objective(const model& target, density_terms terms, message_sink say = {});

  /// The density is minus infinity where the model rejects the point, or where it or its gradient is not finite.
  density_point at(std::vector<double> position);
  /// The same without the gradient.
  double log_density(std::span<const double> position);

  /// The same at several points, which share the passes over the data. Without `with_gradient`, theirs stay empty.
  void fill(std::span<density_point> points, bool with_gradient);
  /// How many to give it at a time.
  std::size_t batch_size() const;

  const model& target() const { return target_; }
  density_terms terms() const { return terms_; }
  std::size_t evaluations() const { return evaluations_; }

 private:
  double evaluate(std::span<const double> position, std::span<double> gradient);
  double accepted(std::span<const double> gradient, const auto& density);

  const model& target_;
  density_terms terms_;
  message_sink say_;
  std::size_t evaluations_ = 0;
};

}  // namespace stan_math_like
