// An ODE or a DAE together with its forward sensitivities, as the integrators see it.
//
// The joint state has a row for each element of the user's state: its value, then its derivative by each column.
#pragma once

#include <cstddef>

#include "stan_math_like/solvers/linearize.hpp"
#include "stan_math_like/solvers/solvers.hpp"

namespace stan_math_like::detail::lang {

struct ode_settings {
  const char* name;
  ode_method method;
  tolerances limits;
};

/// The last of the inputs are the initial state and then the initial time.
class ode_system : public ode_settings {
 public:
  /// Checks the start and the times. Only a DAE has `start_slope`.
  ode_system(const ode_settings& settings, function_form& form, const double* inputs, std::span<const double> times,
             function_ref<function_binder()> keep, std::span<const double> start_slope = {});

  std::size_t joint_size() const { return size * width; }
  const double* start() const { return local.inputs + local.form.inputs() - 1 - size; }
  double start_time() const { return start()[size]; }
  /// Of `start()[i]`, or of the initial time if `i` is `size`.
  int column_of_start(std::size_t i) const { return local.form.column_of[local.form.inputs() - 1 - size + i]; }
  outputs slope_outputs() const { return width > 1 ? outputs::jacobian : outputs::values; }

  void joint_start(double* joint);
  /// For a DAE it gives the residuals, and the rows of the derivative follow those of the state in `joint`.
  void joint_slope(double t, const double* joint, double* slope);
  [[noreturn]] void give_up(double target_time) const;

  linearization local;
  const std::span<const double> times, start_slope;
  /// The joint state's rows, and the length of each.
  const std::size_t size, width;
  /// The steps that an explicit method has tried.
  std::size_t attempts = 0;
};

// Each writes the joint states at all the times, one after another.
void integrate_explicitly(ode_system& system, double* states);
void integrate_implicitly(ode_system& system, double* states);
void integrate_dae(ode_system& system, double* states);

/// For a system that has been integrated: the operations that it would take in a lane, or 0 if it cannot run in one.
std::size_t operations_in_a_lane(const ode_system& system);
/// Records the solution in a lane of a folded loop, or throws `cannot_record`.
tensor solve_in_lane(recording& lane, const ode_settings& settings, const call_inputs& inputs, const tensor& times,
                     const shape& type, function_ref<function_binder()> keep);

tensor solve_by_adjoint(const ode_problem& problem, const call_inputs& inputs, function_ref<function_binder()> keep);

}  // namespace stan_math_like::detail::lang
