// Checks an ODE problem, integrates it, and puts the sensitivities on the tape. Boost.Odeint has the explicit methods.
#include <algorithm>
#include <boost/numeric/odeint/integrate/integrate_times.hpp>
#include <boost/numeric/odeint/stepper/generation/generation_controlled_runge_kutta.hpp>
#include <boost/numeric/odeint/stepper/generation/generation_dense_output_runge_kutta.hpp>
#include <boost/numeric/odeint/stepper/generation/generation_runge_kutta_cash_karp54.hpp>
#include <boost/numeric/odeint/stepper/generation/generation_runge_kutta_dopri5.hpp>
#include <cmath>

#include "stan_math_like/solvers/ode_system.hpp"
#include "stan_math_like/values/elements.hpp"

namespace stan_math_like::detail::lang {
namespace {

const char* name_of(ode_method method) {
  constexpr const char* names[] = {"ode_rk45", "ode_ckrk", "ode_adams", "ode_bdf"};
  return names[static_cast<int>(method)];
}

void check_problem(const ode_problem& problem) {
  const char* const name = name_of(problem.method);
  const auto require = [&](const char* what, double x, bool holds, const char* must_be) {
    if (!holds) fail<std::domain_error>(name, what, " is ", x, ", but must be ", must_be);
  };
  if (problem.start.length() == 0 || problem.times.length() == 0)
    fail(name, "the state and the times must not be empty");
  for (std::size_t i = 0; i < problem.start.length(); ++i) {
    require("the initial state", problem.start[i].val(), std::isfinite(problem.start[i].val()), "finite");
  }
  double last = problem.start_time.val();
  require("the initial time", last, std::isfinite(last), "finite");
  for (std::size_t i = 0; i < problem.times.length(); ++i) {
    const double t = problem.times[i].val();
    require("a time", t, std::isfinite(t) && (i == 0 ? t > last : t >= last), "finite and after the one before it");
    last = t;
  }
  const tolerances& limits = problem.limits;
  require("relative_tolerance", limits.relative, rules::positive_finite.allows(limits.relative), "positive finite");
  require("absolute_tolerance", limits.absolute, rules::positive_finite.allows(limits.absolute), "positive finite");
  require("max_num_steps", limits.most_steps, limits.most_steps >= 1, "positive");
}

}  // namespace

ode_system::ode_system(const ode_problem& problem, const dependencies& inputs)
    : name(name_of(problem.method)),
      problem(problem),
      inputs(inputs),
      size(problem.start.length()),
      columns(inputs.ids.size()),
      local(name, problem.start.type(), inputs) {}

std::vector<double> ode_system::joint_start() {
  std::vector<double> joint(size * (columns + 1));
  std::copy_n(problem.start.values(), size, joint.begin());
  const auto column_of = [&](tape_id id) {
    return joint.data() + size * (1 + std::lower_bound(inputs.ids.begin(), inputs.ids.end(), id) - inputs.ids.begin());
  };
  for (std::size_t i = 0; i < size; ++i) {
    if (problem.start[i].id() != 0) column_of(problem.start[i].id())[i] = 1;
  }
  // Starting later is starting from a state that is that much further back.
  if (problem.start_time.id() != 0) {
    evaluate(problem.start_time.val(), joint.data(), false);
    for (std::size_t i = 0; i < size; ++i) column_of(problem.start_time.id())[i] -= local.value[i];
  }
  return joint;
}

void ode_system::evaluate(double t, const double* state, bool derivatives) {
  const auto at_time = [&](const tensor& y) { return problem.slope(t, y); };
  derivatives ? local.find_derivatives(at_time, state) : local.find_value(at_time, state);
}

void ode_system::joint_slope(double t, const double* joint, double* slope) {
  evaluate(t, joint, columns > 0);
  std::copy_n(local.value.begin(), size, slope);
  for (std::size_t start = 0; start < columns * size; start += size) {
    const double* const sensitivity = joint + size + start;
    for (std::size_t i = 0; i < size; ++i) {
      double total = local.by_inputs[start + i];
      for (std::size_t k = 0; k < size; ++k) total += local.by_point[i + k * size] * sensitivity[k];
      slope[size + start + i] = total;
    }
  }
}

void ode_system::give_up(double target_time) const {
  fail<std::domain_error>(name, "failed to integrate to the time ", target_time, " within the tolerances and ",
                          problem.limits.most_steps, " steps");
}

std::vector<double> integrate_explicitly(ode_system& system) {
  namespace odeint = boost::numeric::odeint;
  using state = std::vector<double>;
  const ode_problem& problem = system.problem;

  std::vector<double> times{problem.start_time.val()};
  times.insert(times.end(), problem.times.values(), problem.times.values() + problem.times.length());
  const auto slope = [&](const state& joint, state& change, double t) {
    system.joint_slope(t, joint.data(), change.data());
  };
  state states;
  std::size_t reached = 0;
  const auto note = [&](const state& joint, double /*t*/) {
    if (reached++ > 0) states.insert(states.end(), joint.begin(), joint.end());
  };
  state joint = system.joint_start();
  const auto run = [&](auto stepper) {
    constexpr double first_step = 0.1;
    odeint::integrate_times(stepper, slope, joint, times.begin(), times.end(), first_step, note,
                            odeint::max_step_checker(static_cast<int>(std::min(problem.limits.most_steps, 2e9))));
  };
  try {
    const tolerances& limits = problem.limits;
    if (problem.method == ode_method::rk45) {
      run(odeint::make_dense_output(limits.absolute, limits.relative, odeint::runge_kutta_dopri5<state>()));
    } else {
      run(odeint::make_controlled(limits.absolute, limits.relative, odeint::runge_kutta_cash_karp54<state>()));
    }
  } catch (const odeint::odeint_error&) {
    system.give_up(times[reached]);
  }
  return states;
}

tensor solve_ode(const ode_problem& problem, const dependencies& inputs) {
  check_problem(problem);
  ode_system system(problem, inputs);
  const std::vector<double> states =
      problem.method <= ode_method::ckrk ? integrate_explicitly(system) : integrate_implicitly(system);

  const std::size_t size = system.size;
  writer out(problem.start.type().with_leading(static_cast<int>(problem.times.length())));
  for (std::size_t n = 0; n < problem.times.length(); ++n) {
    const double* const joint = &states[n * size * (system.columns + 1)];
    const real t = problem.times[n];
    if (t.id() != 0) system.evaluate(t.val(), joint, false);
    for (std::size_t i = 0; i < size; ++i) {
      scalar_node entry;
      entry.value = joint[i];
      for (std::size_t c = 0; c < system.columns; ++c) entry.depend_on(inputs.ids[c], joint[(c + 1) * size + i]);
      entry.depend_on(t.id(), system.local.value[i]);
      out.set(n * size + i, entry.result());
    }
  }
  return out.finish();
}

}  // namespace stan_math_like::detail::lang
