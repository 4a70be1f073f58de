// The Adams and BDF methods, by SUNDIALS' CVODES, with the Jacobian from the tape.
//
// The solver sees the joint state as one vector, and one copy of the state's Jacobian for each part of it: the
// simultaneous corrector method. Its own sensitivity interface makes several times as many calls on short vectors.
#include <cvodes/cvodes.h>
#include <nvector/nvector_serial.h>
#include <sunlinsol/sunlinsol_band.h>
#include <sunmatrix/sunmatrix_band.h>

#include <algorithm>
#include <cmath>
#include <exception>
#include <new>

#include "stan_math_like/solvers/ode_system.hpp"

namespace stan_math_like::detail::lang {
namespace {

/// Debian builds SUNDIALS without optimisation, so the vector operations that take most of its time are supplied here.
void supply_vector_operations(N_Vector_Ops ops) {
  ops->nvlinearsum = [](double a, N_Vector x, double b, N_Vector y, N_Vector out) {
    for (sunindextype i = 0; i < NV_LENGTH_S(x); ++i) NV_Ith_S(out, i) = a * NV_Ith_S(x, i) + b * NV_Ith_S(y, i);
  };
  ops->nvscale = [](double a, N_Vector x, N_Vector out) {
    for (sunindextype i = 0; i < NV_LENGTH_S(x); ++i) NV_Ith_S(out, i) = a * NV_Ith_S(x, i);
  };
  // The greatest weighted error, so that each part of the joint state meets the tolerances by itself.
  ops->nvwrmsnorm = [](N_Vector x, N_Vector weights) {
    double greatest = 0;
    for (sunindextype i = 0; i < NV_LENGTH_S(x); ++i) {
      const double error = std::fabs(NV_Ith_S(x, i) * NV_Ith_S(weights, i));
      if (error > greatest || std::isnan(error)) greatest = error;
    }
    return greatest;
  };
}

/// Owns the solver's objects.
class cvodes_run {
 public:
  explicit cvodes_run(ode_system& system) : system_(system), joint_(system.joint_start()) {}
  cvodes_run(const cvodes_run&) = delete;
  cvodes_run& operator=(const cvodes_run&) = delete;

  ~cvodes_run() {
    CVodeFree(&memory_);
    SUNLinSolFree(linear_solver_);
    SUNMatDestroy(jacobian_);
    N_VDestroy(vector_);
    SUNContext_Free(&context_);
  }

  void set_up() {
    const ode_problem& problem = system_.problem;
    const auto length = static_cast<sunindextype>(joint_.size());
    const auto reach = static_cast<sunindextype>(system_.size) - 1;
    succeed(SUNContext_Create({}, &context_));
    vector_ = made(N_VMake_Serial(length, joint_.data(), context_));
    supply_vector_operations(vector_->ops);
    jacobian_ = made(SUNBandMatrix(length, reach, reach, context_));
    linear_solver_ = made(SUNLinSol_Band(vector_, jacobian_, context_));
    memory_ = made(CVodeCreate(problem.method == ode_method::bdf ? CV_BDF : CV_ADAMS, context_));
#if SUNDIALS_VERSION_MAJOR >= 7
    succeed(SUNContext_ClearErrHandlers(context_));
#else
    succeed(CVodeSetErrFile(memory_, nullptr));
#endif
    succeed(CVodeInit(memory_, slope, problem.start_time.val(), vector_));
    succeed(CVodeSetUserData(memory_, this));
    succeed(CVodeSStolerances(memory_, problem.limits.relative, problem.limits.absolute));
    succeed(CVodeSetMaxNumSteps(memory_, static_cast<long>(std::min(problem.limits.most_steps, 2e9))));
    succeed(CVodeSetMaxErrTestFails(memory_, 20));
    succeed(CVodeSetMaxConvFails(memory_, 50));
    succeed(CVodeSetLinearSolver(memory_, linear_solver_, jacobian_));
    succeed(CVodeSetJacFn(memory_, jacobian));
  }

  const std::vector<double>& advance_to(double t) {
    double reached = 0;
    const int status = CVode(memory_, t, vector_, &reached, CV_NORMAL);
    if (failure_) std::rethrow_exception(failure_);
    if (status < 0) system_.give_up(t);
    return joint_;
  }

 private:
  /// With arguments that have been checked, only a lack of memory makes these calls fail.
  static void succeed(int status) {
    if (status != 0) throw std::bad_alloc();
  }
  template <typename T>
  static T* made(T* object) {
    succeed(object == nullptr ? -1 : 0);
    return object;
  }

  /// An exception from `action` waits until control has left the C library.
  static int with_system(void* run, const auto& action) {
    cvodes_run& self = *static_cast<cvodes_run*>(run);
    try {
      action(self.system_);
      return 0;
    } catch (...) {
      self.failure_ = std::current_exception();
      return -1;
    }
  }

  static int slope(double t, N_Vector y, N_Vector out, void* run) {
    return with_system(run, [&](ode_system& system) { system.joint_slope(t, NV_DATA_S(y), NV_DATA_S(out)); });
  }

  static int jacobian(double t, N_Vector y, N_Vector /*slope*/, SUNMatrix out, void* run, N_Vector /*spare*/,
                      N_Vector /*spare*/, N_Vector /*spare*/) {
    return with_system(run, [&](ode_system& system) {
      system.evaluate(t, NV_DATA_S(y), true);
      const auto size = static_cast<sunindextype>(system.size);
      for (sunindextype c = 0; c < NV_LENGTH_S(y); ++c) {
        const sunindextype within = c % size;
        std::copy_n(&system.local.by_point[within * size], size, SUNBandMatrix_Column(out, c) - within);
      }
    });
  }

  ode_system& system_;
  std::vector<double> joint_;
  std::exception_ptr failure_;
  SUNContext context_ = nullptr;
  N_Vector vector_ = nullptr;
  SUNMatrix jacobian_ = nullptr;
  SUNLinearSolver linear_solver_ = nullptr;
  void* memory_ = nullptr;
};

}  // namespace

std::vector<double> integrate_implicitly(ode_system& system) {
  cvodes_run run(system);
  run.set_up();
  std::vector<double> states;
  for (std::size_t n = 0; n < system.problem.times.length(); ++n) {
    const std::vector<double>& joint = run.advance_to(system.problem.times[n].val());
    states.insert(states.end(), joint.begin(), joint.end());
  }
  return states;
}

}  // namespace stan_math_like::detail::lang
