#include "stan_math_like/solvers/ode_cvodes.hpp"

#include <algorithm>
#include <cmath>

namespace stan_math_like::detail::lang {
namespace {

std::span<double> elements_in(N_Vector x) { return {NV_DATA_S(x), static_cast<std::size_t>(NV_LENGTH_S(x))}; }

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

}  // namespace

int cvodes_run::step_solver::prepare(linearization& local, const linearization::point& at, bool may_reuse,
                                     int* is_fresh, double gamma, bool transposes) {
  *is_fresh = !may_reuse;
  if (!may_reuse) {
    local.find(outputs::jacobian, at);
    factors.take(local, transposes);
  }
  return factors.factor(gamma) ? 0 : 1;
}

cvodes_run::cvodes_run(ode_system& given, const double* absolute)
    : sundials_run(given), joint_(given.joint_size()), absolute_(absolute, absolute + (absolute ? given.size : 0)) {
  given.joint_start(joint_.data());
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
  succeed(CVodeSetMaxNumSteps(memory(), most_steps()));
  succeed(CVodeSetMaxErrTestFails(memory(), 20));
  succeed(CVodeSetMaxConvFails(memory(), 50));
  succeed(CVodeSetLinearSolver(memory(), linear_->solver.get(), linear_->matrix.get()));
  succeed(CVodeSetLinSysFn(memory(), prepare));
}

cvodes_run::owned_vector cvodes_run::vector_over(std::span<double> elements) const {
  owned_vector result = plain_vector_over(elements);
  result->ops->nvwrmsnorm = absolute_.empty() ? weighted_norm<true> : weighted_norm<false>;
  return result;
}

void cvodes_run::silence([[maybe_unused]] void* solver) {
#if SUNDIALS_VERSION_MAJOR < 7
  succeed(CVodeSetErrFile(solver, nullptr));
#endif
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
