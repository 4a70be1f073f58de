// Newton's method for the mode of the latent variables of a Laplace approximation.
//
// The approximation's value moves with the first power of an error in the mode, so the search goes on to the limit of
// rounding. A factor of the curvature serves for as long as its steps converge quickly, and the last is at the mode.
#pragma once

#include <span>

namespace stan_math_like::detail {

class latent_problem {
 public:
  struct newton_step {
    /// The gradient times the step: its squared length in standard deviations.
    double slope;
    /// The most that it moves a coordinate x, as a share of 1 + |x|.
    double reach;
  };

  /// The next two are of the present point. False if the density does not curve downward in every direction there; the
  /// factor is then that of some matrix which does.
  virtual bool factor() = 0;
  /// By the last factor.
  virtual newton_step find_step() = 0;
  /// Goes so far along that step, from the point where it was found. Returns the log density, which may be minus
  /// infinity, or throws std::domain_error.
  virtual double move_by(double length) = 0;

 protected:
  ~latent_problem() = default;
};

/// For `newton_step::reach`.
double reach_of_step(std::span<const double> step, std::span<const double> from);

struct mode_limits {
  /// Of factors. A search that runs out of them is accepted if the next step would gain at most `tolerance`.
  int most_steps;
  double tolerance;
  /// A factor is kept while each step's slope is at most this share of the last one's.
  double reuse;
};

/// From a point with the finite log density `value`. Returns that at the mode; or throws std::domain_error, whose text
/// says why there is none.
double climb_to_mode(latent_problem& problem, double value, const mode_limits& limits);

}  // namespace stan_math_like::detail
