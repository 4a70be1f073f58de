// One chain's view of a model, whose log densities can be switched to single precision for their rows. All else that
// the model computes, its draws and second derivatives too, stays in doubles.
#pragma once

#include "stan_math_like/model/forwarding_model.hpp"

namespace stan_math_like::detail {

/// Sets `this_thread.rows_in_singles`, and returns what it was. Never inline: a chain may move to another thread in a
/// call of its model, and would keep the first one's address of the flag.
bool exchange_precision(bool singles);

/// A result that is not finite in floats is taken again in doubles, so only doubles reject a point.
double log_density_in_singles(const model& target, std::span<const double> point, std::span<double> gradient,
                              density_terms terms = {});

class precision_model final : public forwarding_model {
 public:
  using forwarding_model::forwarding_model;

  double log_density(std::span<const double> point, std::span<double> gradient, density_terms terms) const override;
  /// Whoever runs the recording itself would get doubles.
  replay* gradient_replay() const override { return in_singles ? nullptr : inner_.gradient_replay(); }

  bool in_singles = false;
  /// Whether a log density has been taken in doubles since this was cleared.
  mutable bool has_used_doubles = false;
};

}  // namespace stan_math_like::detail
