// The Adams and BDF methods, by SUNDIALS' CVODES, with our own vector operations and linear solver.
//
// CVODES sees the joint state as one vector, and the state's Jacobian for each part of it: the simultaneous corrector
// method. Its own sensitivity interface makes several times as many calls on short vectors.
#pragma once

#include <cvodes/cvodes.h>

#include "stan_math_like/solvers/ode_sundials.hpp"

namespace stan_math_like::detail::lang {

/// Owns the solver's objects.
class cvodes_run : public sundials_run {
 public:
  /// With `absolute`, the state's elements have a tolerance each, and their errors count by their root mean square.
  /// Otherwise the greatest counts, so that each part of the joint state meets the tolerances by itself.
  explicit cvodes_run(ode_system& given, const double* absolute = nullptr);

  /// Writes the joint states at all times. With `checkpoints`, after `CVodeAdjInit`, a backward pass may follow.
  void integrate(double* states, bool checkpoints = false);

 protected:
  struct step_solver : linear_solver {
    using linear_solver::linear_solver;

    /// As CVODES asks: the Jacobian of `local` at `at` unless the last will do, and then the factors.
    int prepare(linearization& local, const linearization::point& at, bool may_reuse, int* is_fresh, double gamma,
                bool transposes);
  };

  owned_vector vector_over(std::span<double> elements) const;
  static void silence(void* solver);
  void* memory() const { return memory_.get(); }

 private:
  static void free_memory(void* memory) { CVodeFree(&memory); }

  pooled_vector<double> joint_, absolute_;
  owned_vector vector_;
  std::optional<step_solver> linear_;
  owned<void*, free_memory> memory_;
};

}  // namespace stan_math_like::detail::lang
