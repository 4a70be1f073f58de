#include "stan_math_like/solvers/ode_cvodes.hpp"

#include <algorithm>
#include <cmath>

namespace stan_math_like::detail::lang {
namespace {

std::span<double> elements_in(N_Vector x) { return {NV_DATA_S(x), static_cast<std::size_t>(NV_LENGTH_S(x))}; }

/// `out` may be one of the operands, but overlaps none otherwise.
void for_each_element(N_Vector out, auto value_at) {
  double* const all = NV_DATA_S(out);
  const std::size_t count = NV_LENGTH_S(out);
#pragma GCC ivdep
  for (std::size_t i = 0; i < count; ++i) all[i] = value_at(i);
}

void add_multiples(double a, N_Vector x, double b, N_Vector y, N_Vector out) {
  for_each_element(out, [=, u = NV_DATA_S(x), v = NV_DATA_S(y)](std::size_t i) { return a * u[i] + b * v[i]; });
}

void scale_elements(double a, N_Vector x, N_Vector out) {
  for_each_element(out, [=, u = NV_DATA_S(x)](std::size_t i) { return a * u[i]; });
}

template <bool IsGreatest>
double weighted_norm(N_Vector x, N_Vector weights) {
  const std::span<const double> all = elements_in(x), each = elements_in(weights);
  constexpr std::size_t chains = 4;  // So that no element waits for the one before it.
  std::array<double, chains> greatest{}, squares{};
  const auto take = [&](std::size_t chain, std::size_t i) {
    const double error = all[i] * each[i];
    squares[chain] += error * error;
    if (IsGreatest) greatest[chain] = std::max(greatest[chain], std::fabs(error));
  };
  std::size_t i = 0;
  for (; i + chains <= all.size(); i += chains) {
#pragma GCC unroll 4
    for (std::size_t chain = 0; chain < chains; ++chain) take(chain, i + chain);
  }
  for (; i < all.size(); ++i) take(0, i);
  const double total = (squares[0] + squares[1]) + (squares[2] + squares[3]);
  return IsGreatest && !std::isnan(total) ? std::ranges::max(greatest)
                                          : std::sqrt(total / static_cast<double>(all.size()));
}

/// Debian builds SUNDIALS without optimisation, so the vector operations that take most of its time are supplied here.
void supply_vector_operations(N_Vector_Ops ops) {
  ops->nvlinearsum = add_multiples;
  ops->nvscale = scale_elements;
  ops->nvconst = [](double a, N_Vector out) { for_each_element(out, [=](std::size_t /*i*/) { return a; }); };
  ops->nvscaleaddmulti = [](int count, double* a, N_Vector x, N_Vector* y, N_Vector* out) {
    for (int k = 0; k < count; ++k) add_multiples(a[k], x, 1, y[k], out[k]);
    return 0;
  };
  ops->nvlinearcombination = [](int count, double* a, N_Vector* x, N_Vector out) {
    scale_elements(a[0], x[0], out);
    for (int k = 1; k < count; ++k) add_multiples(a[k], x[k], 1, out, out);
    return 0;
  };
}

}  // namespace

cvodes_run::linear_solver::linear_solver(std::size_t size, std::size_t width, SUNContext context)
    : factors(size), width(width), matrix(made(SUNMatNewEmpty(context))), solver(made(SUNLinSolNewEmpty(context))) {
  solver->content = this;
  solver->ops->gettype = [](SUNLinearSolver /*self*/) { return SUNLINEARSOLVER_DIRECT; };
  solver->ops->solve = [](SUNLinearSolver self, SUNMatrix /*matrix*/, N_Vector x, N_Vector b, double /*tolerance*/) {
    const linear_solver& own = *static_cast<linear_solver*>(self->content);
    own.factors.solve(NV_DATA_S(b), NV_DATA_S(x), own.width);
    return 0;
  };
}

int cvodes_run::linear_solver::prepare(linearization& local, const linearization::point& at, bool may_reuse,
                                       int* is_fresh, double gamma, bool transposes) {
  *is_fresh = !may_reuse;
  if (!may_reuse) {
    local.find(outputs::jacobian, at);
    factors.take(local, transposes);
  }
  return factors.factor(gamma) ? 0 : 1;
}

cvodes_run::cvodes_run(ode_system& given, const double* absolute)
    : system(&given), joint_(given.joint_size()), absolute_(absolute, absolute + (absolute ? given.size : 0)) {
  given.joint_start(joint_.data());
  SUNContext fresh = nullptr;
  succeed(SUNContext_Create({}, &fresh));
  context_.reset(fresh);
  vector_ = vector_over(joint_);
  linear_.emplace(given.size, given.width, context());
  memory_.reset(made(CVodeCreate(given.method == ode_method::bdf ? CV_BDF : CV_ADAMS, context())));
  silence(memory());

  const auto slope = [](double t, N_Vector y, N_Vector out, void* run) {
    cvodes_run& self = *static_cast<cvodes_run*>(run);
    return self.guarded([&] { return self.system->joint_slope(t, NV_DATA_S(y), NV_DATA_S(out)), 0; });
  };
  const auto weights = [](N_Vector y, N_Vector out, void* run) {
    const cvodes_run& self = *static_cast<cvodes_run*>(run);
    const double *const state = NV_DATA_S(y), *const each = self.absolute_.data();
    const tolerances limits = self.system->limits;
    if (self.absolute_.empty()) {
      for_each_element(out,
                       [=](std::size_t i) { return 1 / (limits.relative * std::fabs(state[i]) + limits.absolute); });
    } else {
      for_each_element(out, [=](std::size_t i) { return 1 / (limits.relative * std::fabs(state[i]) + each[i]); });
    }
    return 0;
  };
  const auto prepare = [](double t, N_Vector y, N_Vector, SUNMatrix, int may_reuse, int* is_fresh, double gamma,
                          void* run, N_Vector, N_Vector, N_Vector) {
    cvodes_run& self = *static_cast<cvodes_run*>(run);
    const linearization::point at{NV_DATA_S(y), self.system->width, t};
    return self.guarded(
        [&] { return self.linear_->prepare(self.system->local, at, may_reuse, is_fresh, gamma, false); });
  };
  succeed(CVodeInit(memory(), slope, given.start_time(), vector_.get()));
  succeed(CVodeSetUserData(memory(), this));
  succeed(CVodeWFtolerances(memory(), weights));
  succeed(CVodeSetMaxNumSteps(memory(), static_cast<long>(std::min(given.limits.most_steps, 2e9))));
  succeed(CVodeSetMaxErrTestFails(memory(), 20));
  succeed(CVodeSetMaxConvFails(memory(), 50));
  succeed(CVodeSetLinearSolver(memory(), linear_->solver.get(), linear_->matrix.get()));
  succeed(CVodeSetLinSysFn(memory(), prepare));
}

cvodes_run::owned_vector cvodes_run::vector_over(std::span<double> elements) const {
  owned_vector result(made(N_VMake_Serial(static_cast<sunindextype>(elements.size()), elements.data(), context())));
  supply_vector_operations(result->ops);
  result->ops->nvwrmsnorm = absolute_.empty() ? weighted_norm<true> : weighted_norm<false>;
  return result;
}

void cvodes_run::silence([[maybe_unused]] void* solver) const {
#if SUNDIALS_VERSION_MAJOR >= 7
  succeed(SUNContext_ClearErrHandlers(context()));
#else
  succeed(CVodeSetErrFile(solver, nullptr));
#endif
}

void cvodes_run::check(int status, double target_time) {
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  if (status < 0) system->give_up(target_time);
}

void cvodes_run::integrate(double* states, bool checkpoints) {
  double reached = system->start_time();
  for (const double t : system->times) {
    int count = 0;
    if (t != reached) {
      check(checkpoints ? CVodeF(memory(), t, vector_.get(), &reached, CV_NORMAL, &count)
                        : CVode(memory(), t, vector_.get(), &reached, CV_NORMAL),
            t);
    }
    states = std::ranges::copy(joint_, states).out;
  }
}

void integrate_implicitly(ode_system& system, double* states) { cvodes_run(system).integrate(states); }

}  // namespace stan_math_like::detail::lang
