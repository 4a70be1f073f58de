// Stan's ODE and algebraic solvers, and quadrature.
//
// A solver calls the user's function many times, each in a tape scope of its own, and puts only the derivatives of the
// result on the outer tape. So it must be told every value that the function sees besides its own arguments.
#pragma once

#include <cstdint>
#include <tuple>

#include "stan_math_like/support/function_ref.hpp"
#include "stan_math_like/values/tensor.hpp"
#include "stan_math_like/values/tuples.hpp"

namespace stan_math_like::detail::lang {

/// The distinct variables among some values.
class dependencies {
 public:
  /// Forces the values and runs the pending checks, since neither may happen in an inner scope.
  static dependencies of(const auto&... values) {
    dependencies found;
    (found.add(values), ...);
    found.finish();
    return found;
  }

  pooled_vector<tape_id> ids;  // In rising order.

 private:
  void add(arg value);
  template <typename... T>
  void add(const std::tuple<T...>& value) {
    std::apply([this](const T&... part) { (add(part), ...); }, value);
  }
  template <typename List>
  requires requires(const List& list) { list.leaves(); }
  void add(const List& list) {
    for (const arg& leaf : list.leaves()) add(leaf);
  }
  void finish();
};

enum class ode_method : std::uint8_t { rk45, ckrk, adams, bdf };

struct tolerances {
  double relative;
  double absolute;
  double most_steps;
};

constexpr tolerances default_tolerances(ode_method method) {
  return method <= ode_method::ckrk ? tolerances{1e-6, 1e-6, 1e6} : tolerances{1e-10, 1e-10, 1e8};
}

struct ode_problem {
  ode_method method;
  function_ref<tensor(real t, const tensor& y)> slope;
  const tensor& start;
  real start_time;
  const tensor& times;
  tolerances limits;
};

/// An array of one state for each time. `inputs` covers the start, the start time and what `slope` captures.
tensor solve_ode(const ode_problem& problem, const dependencies& inputs);

template <ode_method Method>
struct ode_with_tolerances {
  tensor operator()(const auto& f, const tensor& y0, real t0, const tensor& ts, real relative, real absolute,
                    real most_steps, const auto&... rest) const {
    const auto slope = [&](real t, const tensor& y) { return f(t, y, rest...); };
    return solve_ode({Method, slope, y0, t0, ts, {relative.val(), absolute.val(), most_steps.val()}},
                     dependencies::of(y0, t0, rest...));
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

/// The method that `ode_adjoint_tol_ctl` names by number, and the least of its absolute tolerances.
ode_method numbered_method(int number);
double least_tolerance(const tensor& tolerances, const tensor& state);

/// The derivatives come from forward sensitivities, so the controls of the backward pass have nothing to act on.
tensor ode_adjoint_tol_ctl(const auto& f, const tensor& y0, real t0, const tensor& ts, real relative,
                           const tensor& absolute, real /*relative_backward*/, const tensor& /*absolute_backward*/,
                           real /*relative_quadrature*/, real /*absolute_quadrature*/, int most_steps,
                           int /*checkpoint_steps*/, int /*polynomial*/, int solver, int /*solver_backward*/,
                           const auto&... rest) {
  const auto slope = [&](real t, const tensor& y) { return f(t, y, rest...); };
  const tolerances limits{relative.val(), least_tolerance(absolute, y0), static_cast<double>(most_steps)};
  return solve_ode({numbered_method(solver), slope, y0, t0, ts, limits}, dependencies::of(y0, t0, rest...));
}

real integrate(function_ref<real(real x, real distance)> integrand, real from, real to, double tolerance,
               const dependencies& inputs);

real integrate_1d(const auto& f, real from, real to, const tensor& theta, const tensor& x_r, const tensor& x_i,
                  real tolerance = 0x1p-26) {
  const auto integrand = [&](real x, real distance) { return real(f(x, distance, theta, x_r, x_i)); };
  return integrate(integrand, from, to, tolerance.val(), dependencies::of(theta, x_r, x_i));
}

/// Powell's hybrid method, or a damped Newton method that falls back on it.
enum class root_method : std::uint8_t { powell, newton };

/// `limits.relative` bounds the last step, and `limits.absolute` the residual.
tensor find_root(root_method method, function_ref<tensor(const tensor&)> residual, const tensor& guess,
                 tolerances limits, const dependencies& inputs);

inline constexpr tolerances root_tolerances{1e-10, 1e-6, 1000};

tensor solve_powell_tol(const auto& f, const tensor& guess, real relative, real residual, real most_steps,
                        const auto&... rest) {
  return find_root(
      root_method::powell, [&](const tensor& y) { return f(y, rest...); }, guess,
      {relative.val(), residual.val(), most_steps.val()}, dependencies::of(rest...));
}

tensor solve_powell(const auto& f, const tensor& guess, const auto&... rest) {
  constexpr tolerances usual = root_tolerances;
  return solve_powell_tol(f, guess, usual.relative, usual.absolute, usual.most_steps, rest...);
}

/// Stan's `scaling_step` is a far looser test of the step than the one made here.
tensor solve_newton_tol(const auto& f, const tensor& guess, real /*scaling_step*/, real residual, real most_steps,
                        const auto&... rest) {
  return find_root(
      root_method::newton, [&](const tensor& y) { return f(y, rest...); }, guess,
      {root_tolerances.relative, residual.val(), most_steps.val()}, dependencies::of(rest...));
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
