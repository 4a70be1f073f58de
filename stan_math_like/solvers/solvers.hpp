// Stan's ODE, DAE and algebraic solvers, and quadrature.
//
// A solver calls the user's function many times, as recorded code or on an inner tape, and puts only the derivatives of
// the result on the outer tape. So it must be told every value that the function sees besides its own arguments.
#pragma once

#include <cstdint>

#include "stan_math_like/solvers/user_call.hpp"

namespace stan_math_like::detail::lang {

enum class ode_method : std::uint8_t { rk45, ckrk, adams, bdf, dae };

struct tolerances {
  double relative;
  double absolute;
  double most_steps;
};

constexpr tolerances default_tolerances(ode_method method) {
  return method <= ode_method::ckrk ? tolerances{1e-6, 1e-6, 1e6} : tolerances{1e-10, 1e-10, 1e8};
}

/// What `ode_adjoint_tol_ctl` has besides.
struct adjoint_controls {
  const tensor& absolute_forward;
  double relative_backward;
  const tensor& absolute_backward;
  double relative_quadrature, absolute_quadrature;
  int checkpoint_steps, polynomial, solver_forward, solver_backward;
};

struct ode_problem {
  ode_method method;
  const tensor& start;
  real start_time;
  const tensor& times;
  tolerances limits;
  /// If set, it gives the method and the absolute tolerances.
  const adjoint_controls* adjoint = nullptr;
  /// Of a DAE. Its function takes the state and then the state's derivative, in one vector.
  const tensor* start_slope = nullptr;
};

/// An array of one state for each time.
tensor solve_ode(const ode_problem& problem, const user_call& slope);

tensor solve_ode_of(const ode_problem& problem, const auto& f, const auto&... rest) {
  return with_user_call(
      f,
      [](const auto& slope, real t, real /*unused*/, const tensor& y, const auto&... x) { return slope(t, y, x...); },
      [&](const user_call& slope) { return solve_ode(problem, slope); }, rest...);
}

template <ode_method Method>
struct ode_with_tolerances {
  tensor operator()(const auto& f, const tensor& y0, real t0, const tensor& ts, real relative, real absolute,
                    real most_steps, const auto&... rest) const {
    return solve_ode_of({Method, y0, t0, ts, {relative.val(), absolute.val(), most_steps.val()}}, f, rest...);
  }
};

template <ode_method Method>
struct ode {
  tensor operator()(const auto& f, const tensor& y0, real t0, const tensor& ts, const auto&... rest) const {
    constexpr tolerances usual = default_tolerances(Method);
    return ode_with_tolerances<Method>{}(f, y0, t0, ts, usual.relative, usual.absolute, usual.most_steps, rest...);
  }
};

template <ode_method Method>
struct old_ode {
  static constexpr tolerances usual = default_tolerances(Method);

  tensor operator()(const auto& f, const tensor& y0, real t0, const tensor& ts, const tensor& theta, const tensor& x_r,
                    const tensor& x_i, real relative = usual.relative, real absolute = usual.absolute,
                    real most_steps = usual.most_steps) const {
    return ode_with_tolerances<Method>{}(f, y0, t0, ts, relative, absolute, most_steps, theta, x_r, x_i);
  }
};

inline constexpr ode<ode_method::rk45> ode_rk45;
inline constexpr ode<ode_method::ckrk> ode_ckrk;
inline constexpr ode<ode_method::adams> ode_adams;
inline constexpr ode<ode_method::bdf> ode_bdf;
inline constexpr ode_with_tolerances<ode_method::rk45> ode_rk45_tol;
inline constexpr ode_with_tolerances<ode_method::ckrk> ode_ckrk_tol;
inline constexpr ode_with_tolerances<ode_method::adams> ode_adams_tol;
inline constexpr ode_with_tolerances<ode_method::bdf> ode_bdf_tol;
inline constexpr old_ode<ode_method::rk45> integrate_ode_rk45;
inline constexpr old_ode<ode_method::adams> integrate_ode_adams;
inline constexpr old_ode<ode_method::bdf> integrate_ode_bdf;

tensor ode_adjoint_tol_ctl(const auto& f, const tensor& y0, real t0, const tensor& ts, real relative,
                           const tensor& absolute, real relative_backward, const tensor& absolute_backward,
                           real relative_quadrature, real absolute_quadrature, int most_steps, int checkpoint_steps,
                           int polynomial, int solver, int solver_backward, const auto&... rest) {
  const adjoint_controls controls{absolute,
                                  relative_backward.val(),
                                  absolute_backward,
                                  relative_quadrature.val(),
                                  absolute_quadrature.val(),
                                  checkpoint_steps,
                                  polynomial,
                                  solver,
                                  solver_backward};
  const tolerances limits{relative.val(), 1, static_cast<double>(most_steps)};
  return solve_ode_of({ode_method::bdf, y0, t0, ts, limits, &controls}, f, rest...);
}

/// The first or the second half of a vector.
tensor half_of(const tensor& both, std::size_t which);

tensor dae_tol(const auto& f, const tensor& y0, const tensor& slope0, real t0, const tensor& ts, real relative,
               real absolute, real most_steps, const auto&... rest) {
  const tolerances limits{relative.val(), absolute.val(), most_steps.val()};
  const auto adapt = [](const auto& residual, real t, real /*unused*/, const tensor& both, const auto&... x) {
    return residual(t, half_of(both, 0), half_of(both, 1), x...);
  };
  const auto use = [&](const user_call& residual) {
    return solve_ode({ode_method::dae, y0, t0, ts, limits, nullptr, &slope0}, residual);
  };
  return with_user_call(f, adapt, use, rest...);
}

tensor dae(const auto& f, const tensor& y0, const tensor& slope0, real t0, const tensor& ts, const auto&... rest) {
  constexpr tolerances usual = default_tolerances(ode_method::dae);
  return dae_tol(f, y0, slope0, t0, ts, usual.relative, usual.absolute, usual.most_steps, rest...);
}

real integrate(const user_call& integrand, real from, real to, double tolerance);

real integrate_1d(const auto& f, real from, real to, const tensor& theta, const tensor& x_r, const tensor& x_i,
                  real tolerance = 0x1p-26) {
  const auto adapt = [](const auto& integrand, real x, real distance, const tensor& /*unused*/, const auto&... rest) {
    return array_of({real(integrand(x, distance, rest...))});
  };
  const auto use = [&](const user_call& integrand) { return integrate(integrand, from, to, tolerance.val()); };
  return with_user_call(f, adapt, use, theta, x_r, x_i);
}

/// Powell's hybrid method, or a damped Newton method that falls back on it.
enum class root_method : std::uint8_t { powell, newton };

/// `limits.relative` bounds the last step, and `limits.absolute` the residual.
tensor find_root(root_method method, const user_call& residual, const tensor& guess, tolerances limits);

tensor find_root_of(root_method method, const auto& f, const tensor& guess, tolerances limits, const auto&... rest) {
  const auto adapt = [](const auto& residual, real /*unused*/, real /*unused*/, const tensor& y, const auto&... x) {
    return residual(y, x...);
  };
  return with_user_call(
      f, adapt, [&](const user_call& residual) { return find_root(method, residual, guess, limits); }, rest...);
}

inline constexpr tolerances root_tolerances{1e-10, 1e-6, 1000};

tensor solve_powell_tol(const auto& f, const tensor& guess, real relative, real residual, real most_steps,
                        const auto&... rest) {
  return find_root_of(root_method::powell, f, guess, {relative.val(), residual.val(), most_steps.val()}, rest...);
}

tensor solve_powell(const auto& f, const tensor& guess, const auto&... rest) {
  constexpr tolerances usual = root_tolerances;
  return solve_powell_tol(f, guess, usual.relative, usual.absolute, usual.most_steps, rest...);
}

/// Stan's `scaling_step` is a far looser test of the step than the one made here.
tensor solve_newton_tol(const auto& f, const tensor& guess, real /*scaling_step*/, real residual, real most_steps,
                        const auto&... rest) {
  const tolerances limits{root_tolerances.relative, residual.val(), most_steps.val()};
  return find_root_of(root_method::newton, f, guess, limits, rest...);
}

tensor solve_newton(const auto& f, const tensor& guess, const auto&... rest) {
  return solve_newton_tol(f, guess, 0, root_tolerances.absolute, root_tolerances.most_steps, rest...);
}

tensor algebra_solver(const auto& f, const tensor& guess, const tensor& theta, const tensor& x_r, const tensor& x_i,
                      real relative = root_tolerances.relative, real residual = root_tolerances.absolute,
                      real most_steps = root_tolerances.most_steps) {
  return solve_powell_tol(f, guess, relative, residual, most_steps, theta, x_r, x_i);
}

tensor algebra_solver_newton(const auto& f, const tensor& guess, const tensor& theta, const tensor& x_r,
                             const tensor& x_i, real scaling_step = 0, real residual = root_tolerances.absolute,
                             real most_steps = root_tolerances.most_steps) {
  return solve_newton_tol(f, guess, scaling_step, residual, most_steps, theta, x_r, x_i);
}

}  // namespace stan_math_like::detail::lang
