// What the automatic warm-up reads from a chain's transitions. Each watch can be saved as bytes.
#pragma once

#include <limits>

#include "stan_math_like/samplers/nuts.hpp"

namespace stan_math_like::detail {

/// A chain is stuck if for a whole stretch its steps lead nowhere. That shows in the step size; or, once the metric has
/// shrunk in its place, in a log density that stands still though each new momentum should move it by about 1.
class stuck_watch {
 public:
  bool sees_stuck(const transition_report& report, double log_density);

 private:
  double longest_step_ = 0;
  double lowest_ = std::numeric_limits<double>::infinity();
  double highest_ = -std::numeric_limits<double>::infinity();
  int easy_moves_ = 0;
  int seen_ = 0;
};

/// Where the metric has made the posterior nearly a standard normal, one leapfrog step goes most of the way to a new
/// draw, and the estimate from draws and gradients hardly depends on which draws it gets. Long trajectories then teach
/// it nothing more.
class ease_watch {
 public:
  void add(const transition_report& report);
  /// Whether the last whole stretch had long steps, and none has diverged since it began.
  bool is_easy() const { return is_easy_; }

 private:
  double log_steps_ = 0;
  int seen_ = 0;
  bool is_easy_ = false;
};

/// The tuner follows the step size that suits the chain's present place. If that varies, the average is too long for
/// some of the posterior, where a chain would stall, or which it would never enter.
class step_spread {
 public:
  void add(double step_size);
  /// The factor from the average to a step that suits those parts too; 1 where the tuner's own noise explains it all.
  double caution(double delta) const;

 private:
  // Of the logarithms.
  double count_ = 0, mean_ = 0, squares_ = 0;
};

}  // namespace stan_math_like::detail
