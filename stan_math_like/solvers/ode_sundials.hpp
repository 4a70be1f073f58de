// What CVODES and IDAS both need: a context, our own vector operations and linear solver, and a way out for exceptions.
#pragma once

#include <nvector/nvector_serial.h>
#include <sundials/sundials_linearsolver.h>

#include <exception>
#include <new>

#include "stan_math_like/solvers/ode_factors.hpp"
#include "stan_math_like/solvers/ode_system.hpp"

namespace stan_math_like::detail::lang {

/// `out` may be one of the operands, but overlaps none otherwise.
void for_each_element(N_Vector out, auto value_at) {
  double* const all = NV_DATA_S(out);
  const std::size_t count = NV_LENGTH_S(out);
#pragma GCC ivdep
  for (std::size_t i = 0; i < count; ++i) all[i] = value_at(i);
}

class sundials_run {
 public:
  /// It must be set whenever the solver runs.
  ode_system* system;

 protected:
  template <auto Free>
  struct freeing {
    void operator()(auto* object) const { Free(object); }
  };
  template <typename Pointer, auto Free>
  using owned = std::unique_ptr<std::remove_pointer_t<Pointer>, freeing<Free>>;
  using owned_vector = owned<N_Vector, N_VDestroy>;

  struct linear_solver {
    linear_solver(std::size_t size, std::size_t width, SUNContext context);
    linear_solver(const linear_solver&) = delete;

    newton_factors factors;
    std::size_t width;
    owned<SUNMatrix, SUNMatFreeEmpty> matrix;  // The solvers want one, and never look into it.
    owned<SUNLinearSolver, SUNLinSolFreeEmpty> solver;
  };

  explicit sundials_run(ode_system& given);

  /// With arguments that have been checked, only a lack of memory makes these calls fail.
  static void succeed(int status) {
    if (status != 0) throw std::bad_alloc();
  }
  template <typename T>
  static T* made(T* object) {
    succeed(object == nullptr ? -1 : 0);
    return object;
  }

  /// An exception from `action` waits until control has left the C library, and then `check` throws it.
  int guarded(const auto& action) {
    try {
      return action();
    } catch (...) {
      failure_ = std::current_exception();
      return -1;
    }
  }
  void check(int status, double target_time);
  bool has_exception() const { return failure_ != nullptr; }

  /// The norms are left to the solver.
  owned_vector plain_vector_over(std::span<double> elements) const;
  SUNContext context() const { return context_.get(); }
  long most_steps() const;

 private:
  static void free_context(SUNContext context) { SUNContext_Free(&context); }

  std::exception_ptr failure_;
  owned<SUNContext, free_context> context_;
};

}  // namespace stan_math_like::detail::lang
