// The Adams and BDF methods, by SUNDIALS' CVODES, with our own vector operations and linear solver.
//
// CVODES sees the joint state as one vector, and the state's Jacobian for each part of it: the simultaneous corrector
// method. Its own sensitivity interface makes several times as many calls on short vectors.
#pragma once

#include <cvodes/cvodes.h>
#include <nvector/nvector_serial.h>

#include <exception>
#include <new>

#include "stan_math_like/solvers/ode_factors.hpp"
#include "stan_math_like/solvers/ode_system.hpp"

namespace stan_math_like::detail::lang {

/// Owns the solver's objects.
class cvodes_run {
 public:
  /// With `absolute`, the state's elements have a tolerance each, and their errors count by their root mean square.
  /// Otherwise the greatest counts, so that each part of the joint state meets the tolerances by itself.
  explicit cvodes_run(ode_system& given, const double* absolute = nullptr);

  /// Writes the joint states at all times. With `checkpoints`, after `CVodeAdjInit`, a backward pass may follow.
  void integrate(double* states, bool checkpoints = false);

  /// It must be set whenever CVODES runs.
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

    /// As CVODES asks: the Jacobian of `local` at `at` unless the last will do, and then the factors.
    int prepare(linearization& local, const linearization::point& at, bool may_reuse, int* is_fresh, double gamma,
                bool transposes);

    newton_factors factors;
    std::size_t width;
    owned<SUNMatrix, SUNMatFreeEmpty> matrix;  // CVODES wants one, and never looks into it.
    owned<SUNLinearSolver, SUNLinSolFreeEmpty> solver;
  };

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

  owned_vector vector_over(std::span<double> elements) const;
  void silence(void* solver) const;
  void* memory() const { return memory_.get(); }
  SUNContext context() const { return context_.get(); }

 private:
  static void free_context(SUNContext context) { SUNContext_Free(&context); }
  static void free_memory(void* memory) { CVodeFree(&memory); }

  pooled_vector<double> joint_, absolute_;
  std::exception_ptr failure_;
  owned<SUNContext, free_context> context_;
  owned_vector vector_;
  std::optional<linear_solver> linear_;
  owned<void*, free_memory> memory_;
};

}  // namespace stan_math_like::detail::lang
