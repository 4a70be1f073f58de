// An ODE together with its forward sensitivities, as the integrators see it.
//
// The joint state is the user's state, then one column of derivatives for each input variable.
#pragma once

#include <cstddef>
#include <vector>

#include "stan_math_like/solvers/linearize.hpp"

namespace stan_math_like::detail::lang {

class ode_system {
 public:
  ode_system(const ode_problem& problem, const dependencies& inputs);

  std::vector<double> joint_start();
  /// Leaves the slope in `local.value`, and with `derivatives` its Jacobians beside it.
  void evaluate(double t, const double* state, bool derivatives);
  void joint_slope(double t, const double* joint, double* slope);
  [[noreturn]] void give_up(double target_time) const;

  const char* const name;
  const ode_problem& problem;
  const dependencies& inputs;
  const std::size_t size;
  const std::size_t columns;
  linearization local;
};

/// Each gives the joint states at all the problem's times, one after another.
std::vector<double> integrate_explicitly(ode_system& system);
std::vector<double> integrate_implicitly(ode_system& system);

}  // namespace stan_math_like::detail::lang
