#include "stan_math_like/solvers/ode_sundials.hpp"

#include <algorithm>

namespace stan_math_like::detail::lang {
namespace {

void add_multiples(double a, N_Vector x, double b, N_Vector y, N_Vector out) {
  for_each_element(out, [=, u = NV_DATA_S(x), v = NV_DATA_S(y)](std::size_t i) { return a * u[i] + b * v[i]; });
}

void scale_elements(double a, N_Vector x, N_Vector out) {
  for_each_element(out, [=, u = NV_DATA_S(x)](std::size_t i) { return a * u[i]; });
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

sundials_run::linear_solver::linear_solver(std::size_t size, std::size_t width, SUNContext context)
    : factors(size), width(width), matrix(made(SUNMatNewEmpty(context))), solver(made(SUNLinSolNewEmpty(context))) {
  matrix->ops->zero = [](SUNMatrix /*self*/) { return 0; };
  solver->content = this;
  solver->ops->gettype = [](SUNLinearSolver /*self*/) { return SUNLINEARSOLVER_DIRECT; };
  solver->ops->solve = [](SUNLinearSolver self, SUNMatrix /*matrix*/, N_Vector x, N_Vector b, double /*tolerance*/) {
    const linear_solver& own = *static_cast<linear_solver*>(self->content);
    own.factors.solve(NV_DATA_S(b), NV_DATA_S(x), own.width);
    return 0;
  };
}

sundials_run::sundials_run(ode_system& given) : system(&given) {
  SUNContext fresh = nullptr;
  succeed(SUNContext_Create({}, &fresh));
  context_.reset(fresh);
#if SUNDIALS_VERSION_MAJOR >= 7
  succeed(SUNContext_ClearErrHandlers(fresh));
#endif
}

sundials_run::owned_vector sundials_run::plain_vector_over(std::span<double> elements) const {
  owned_vector result(made(N_VMake_Serial(static_cast<sunindextype>(elements.size()), elements.data(), context())));
  supply_vector_operations(result->ops);
  return result;
}

long sundials_run::most_steps() const { return static_cast<long>(std::min(system->limits.most_steps, 2e9)); }

void sundials_run::check(int status, double target_time) {
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  if (status < 0) system->give_up(target_time);
}

}  // namespace stan_math_like::detail::lang
