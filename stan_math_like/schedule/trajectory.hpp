// Keeps each section in one place for the length of a sampler's trajectory.
//
// The places round differently, and a trajectory must be reversible under one function. So the trials of the sections
// that a trajectory uses run before it, on spare gradients whose results are dropped. A trial then costs a few
// gradients however long the trajectories are, and one that is lost leaves no trace in the draws.
#pragma once

namespace stan_math_like::detail {

class trajectory_scope {
 public:
  /// `spare_gradient()` takes a gradient that changes nothing. It is rarely called.
  template <typename Gradient>
  explicit trajectory_scope(const Gradient& spare_gradient) {
    begin([](const void* call) { (*static_cast<const Gradient*>(call))(); }, &spare_gradient);
  }
  ~trajectory_scope();
  trajectory_scope(const trajectory_scope&) = delete;
  trajectory_scope& operator=(const trajectory_scope&) = delete;

 private:
  static void begin(void (*spare_gradient)(const void*), const void* context);
};

}  // namespace stan_math_like::detail
