// Keeps each section in one place for the length of a sampler's trajectory.
//
// The places round differently, and a trajectory must be reversible under one function. So the trials of the sections
// that a trajectory uses run before it, on spare gradients whose results are dropped. A trial then costs a few
// gradients however long the trajectories are, and one that is lost leaves no trace in the draws.
#pragma once

#include "stan_math_like/support/function_ref.hpp"

namespace stan_math_like::detail {

class trajectory_scope {
 public:
  /// `spare_gradient()` takes a gradient that changes nothing. It is rarely called.
  explicit trajectory_scope(function_ref<void()> spare_gradient);
  ~trajectory_scope();
  trajectory_scope(const trajectory_scope&) = delete;
  trajectory_scope& operator=(const trajectory_scope&) = delete;
};

/// For a chain whose gradients another thread may take. Both calls say whether the chain's present thread takes them.
class trajectory_listener {
 public:
  /// It may return on another thread.
  virtual bool trajectory_begins() = 0;
  virtual bool trajectory_ends() = 0;

 protected:
  ~trajectory_listener() = default;
};

class listening_scope {
 public:
  explicit listening_scope(trajectory_listener& listener);
  ~listening_scope();
  listening_scope(const listening_scope&) = delete;
  listening_scope& operator=(const listening_scope&) = delete;
};

/// For the thread that takes the gradients of many chains, whose trajectories overlap. Its sections then move only in
/// `pause_sections`, for which no chain may be in a trajectory.
class steady_sections {
 public:
  steady_sections();
  ~steady_sections();
  steady_sections(const steady_sections&) = delete;
  steady_sections& operator=(const steady_sections&) = delete;
};

bool sections_want_a_pause();
void pause_sections(function_ref<void()> spare_gradient);

/// Of this thread's sections.
struct section_outlook {
  bool uses_device = false;
  /// One is long enough for an accelerator, and has not tried it yet.
  bool may_try_device = false;
};
section_outlook outlook_of_sections();

}  // namespace stan_math_like::detail
