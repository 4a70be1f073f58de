// The Adams and BDF methods, by SUNDIALS' CVODES, with the exact Jacobian from the tape.
#include <cvodes/cvodes.h>
#include <nvector/nvector_serial.h>
#include <sunlinsol/sunlinsol_dense.h>
#include <sunmatrix/sunmatrix_dense.h>

#include <algorithm>
#include <exception>
#include <new>

#include "stan_math_like/model/ode_system.hpp"

namespace stan_math_like::detail::lang {
namespace {

/// Owns the solver's objects. Its vectors are windows on one joint state.
class cvodes_run {
 public:
  explicit cvodes_run(ode_system& system) : system_(system), joint_(system.joint_start()) {}
  cvodes_run(const cvodes_run&) = delete;
  cvodes_run& operator=(const cvodes_run&) = delete;

  ~cvodes_run() {
    CVodeFree(&memory_);
    SUNLinSolFree(linear_solver_);
    SUNMatDestroy(jacobian_);
    for (N_Vector each : vectors_) N_VDestroy(each);
    SUNContext_Free(&context_);
  }

  void set_up() {
    const ode_problem& problem = system_.problem;
    const auto size = static_cast<sunindextype>(system_.size);
    succeed(SUNContext_Create({}, &context_));
    for (std::size_t c = 0; c <= system_.columns; ++c) {
      vectors_.push_back(made(N_VMake_Serial(size, &joint_[c * system_.size], context_)));
    }
    jacobian_ = made(SUNDenseMatrix(size, size, context_));
    linear_solver_ = made(SUNLinSol_Dense(vectors_[0], jacobian_, context_));
    memory_ = made(CVodeCreate(problem.method == ode_method::bdf ? CV_BDF : CV_ADAMS, context_));
#if SUNDIALS_VERSION_MAJOR >= 7
    succeed(SUNContext_ClearErrHandlers(context_));
#else
    succeed(CVodeSetErrFile(memory_, nullptr));
#endif
    succeed(CVodeInit(memory_, slope, problem.start_time.val(), vectors_[0]));
    succeed(CVodeSetUserData(memory_, this));
    succeed(CVodeSStolerances(memory_, problem.limits.relative, problem.limits.absolute));
    succeed(CVodeSetMaxNumSteps(memory_, static_cast<long>(std::min(problem.limits.most_steps, 2e9))));
    succeed(CVodeSetMaxErrTestFails(memory_, 20));
    succeed(CVodeSetMaxConvFails(memory_, 50));
    succeed(CVodeSetLinearSolver(memory_, linear_solver_, jacobian_));
    succeed(CVodeSetJacFn(memory_, jacobian));
    if (system_.columns == 0) return;
    succeed(CVodeSensInit(memory_, static_cast<int>(system_.columns), CV_STAGGERED, sensitivities, &vectors_[1]));
    succeed(CVodeSetSensErrCon(memory_, SUNTRUE));
    succeed(CVodeSensEEtolerances(memory_));
  }

  const std::vector<double>& advance_to(double t) {
    double reached = 0;
    const int status = CVode(memory_, t, vectors_[0], &reached, CV_NORMAL);
    if (failure_) std::rethrow_exception(failure_);
    if (status < 0) system_.give_up(t);
    if (system_.columns > 0) succeed(CVodeGetSens(memory_, &reached, &vectors_[1]));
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

  /// Evaluates the system and calls `then`. An exception waits until control has left the C library.
  static int with_system(void* run, double t, N_Vector y, bool derivatives, const auto& then) {
    cvodes_run& self = *static_cast<cvodes_run*>(run);
    try {
      self.system_.evaluate(t, NV_DATA_S(y), derivatives);
      then(self.system_);
      return 0;
    } catch (...) {
      self.failure_ = std::current_exception();
      return -1;
    }
  }

  static int slope(double t, N_Vector y, N_Vector out, void* run) {
    return with_system(run, t, y, false,
                       [&](const ode_system& s) { std::copy_n(s.local.value.begin(), s.size, NV_DATA_S(out)); });
  }

  static int jacobian(double t, N_Vector y, N_Vector /*slope*/, SUNMatrix out, void* run, N_Vector /*spare*/,
                      N_Vector /*spare*/, N_Vector /*spare*/) {
    return with_system(run, t, y, true, [&](const ode_system& s) {
      std::copy(s.local.by_point.begin(), s.local.by_point.end(), SM_DATA_D(out));
    });
  }

  static int sensitivities(int count, double t, N_Vector y, N_Vector /*slope*/, N_Vector* columns, N_Vector* out,
                           void* run, N_Vector /*spare*/, N_Vector /*spare*/) {
    return with_system(run, t, y, true, [&](const ode_system& s) {
      for (int c = 0; c < count; ++c) s.sensitivity_slope(c, NV_DATA_S(columns[c]), NV_DATA_S(out[c]));
    });
  }

  ode_system& system_;
  std::vector<double> joint_;
  std::exception_ptr failure_;
  SUNContext context_ = nullptr;
  std::vector<N_Vector> vectors_;
  SUNMatrix jacobian_ = nullptr;
  SUNLinearSolver linear_solver_ = nullptr;
  void* memory_ = nullptr;
};

}  // namespace

std::vector<double> integrate_implicitly(ode_system& system) {
  cvodes_run run(system);
  run.set_up();
  std::vector<double> states;
  for (std::size_t n = 0; n < system.problem.times.size(); ++n) {
    const std::vector<double>& joint = run.advance_to(system.problem.times[n].val());
    states.insert(states.end(), joint.begin(), joint.end());
  }
  return states;
}

}  // namespace stan_math_like::detail::lang
