// `ode_adjoint_tol_ctl`. The forward pass finds the state alone, and keeps checkpoints. The reverse sweep integrates
// w' = -J' w backwards, where w jumps by the results' adjoints at their times, and with it the integral of w' df/dp.
#include <algorithm>

#include "stan_math_like/solvers/ode_cvodes.hpp"
#include "stan_math_like/values/elements.hpp"

namespace stan_math_like::detail::lang {
namespace {

constexpr const char* adjoint_name = "ode_adjoint_tol_ctl";

void check_controls(const adjoint_controls& given, const tensor& start) {
  const auto positive = [](const char* what, double x) {
    if (!rules::positive_finite.allows(x))
      fail<std::domain_error>(adjoint_name, what, " is ", x, ", but must be positive finite");
  };
  const auto each_positive = [&](const char* what, const tensor& all) {
    for (std::size_t i = 0; i < all.length(); ++i) positive(what, all[i].val());
    check_same_sizes(adjoint_name, all, start);
  };
  const auto one_of_two = [](const char* what, int x, const char* meanings) {
    if (x != 1 && x != 2) fail(adjoint_name, what, " is ", x, ", but must be ", meanings);
  };
  each_positive("absolute_tolerance_forward", given.absolute_forward);
  positive("relative_tolerance_backward", given.relative_backward);
  each_positive("absolute_tolerance_backward", given.absolute_backward);
  positive("relative_tolerance_quadrature", given.relative_quadrature);
  positive("absolute_tolerance_quadrature", given.absolute_quadrature);
  positive("num_steps_between_checkpoints", given.checkpoint_steps);
  one_of_two("interpolation_polynomial", given.polynomial, "1 for Hermite or 2 for polynomial");
  one_of_two("solver_forward", given.solver_forward, "1 for Adams or 2 for BDF");
  one_of_two("solver_backward", given.solver_backward, "1 for Adams or 2 for BDF");
}

class adjoint_run : public cvodes_run {
 public:
  adjoint_run(ode_system& forward, const adjoint_controls& given)
      : cvodes_run(forward, given.absolute_forward.values()),
        weights_(forward.size),
        absolute_(given.absolute_backward.values(), given.absolute_backward.values() + forward.size),
        integrals_(forward.local.form.seen_columns),
        relative_(given.relative_backward),
        quadrature_{given.relative_quadrature, given.absolute_quadrature, 0},
        method_(given.solver_backward == 1 ? CV_ADAMS : CV_BDF) {
    if (forward.local.form.columns() > 0)
      succeed(CVodeAdjInit(memory(), given.checkpoint_steps, given.polynomial == 1 ? CV_HERMITE : CV_POLYNOMIAL));
  }

  /// The derivatives by the columns, given the adjoints of the states at all times.
  pooled_vector<double> pull_back(const double* adjoints) {
    const std::size_t size = system->size;
    std::ranges::fill(weights_, 0);
    std::ranges::fill(integrals_, 0);
    for (std::size_t n = system->times.size(); n-- > 0;) {
      for (std::size_t i = 0; i < size; ++i) weights_[i] += adjoints[n * size + i];
      const double from = system->times[n], to = n > 0 ? system->times[n - 1] : system->start_time();
      if (from != to && std::ranges::any_of(weights_, [](double w) { return w != 0; })) go_back(from, to);
    }
    pooled_vector<double> by_column = integrals_;
    by_column.resize(system->local.form.columns());
    const int time_column = system->column_of_start(size);
    if (time_column != function_form::no_column)
      system->local.find(outputs::values, {system->start(), 1, system->start_time()});
    for (std::size_t i = 0; i < size; ++i) {
      if (system->column_of_start(i) != function_form::no_column) by_column[system->column_of_start(i)] += weights_[i];
      if (time_column != function_form::no_column) by_column[time_column] -= weights_[i] * system->local.value[i];
    }
    return by_column;
  }

 private:
  /// The weights times the Jacobian, negated: by the state, or else by the columns.
  template <bool ByState>
  static int backward_slope(double t, N_Vector y, N_Vector weights, N_Vector out, void* run) {
    adjoint_run& self = *static_cast<adjoint_run*>(run);
    return self.guarded([&] {
      linearization& local = self.system->local;
      local.find(outputs::product, {NV_DATA_S(y), 1, t, 0, NV_DATA_S(weights)});
      const double* const products = local.partials + (ByState ? 0 : self.system->size);
      std::transform(products, products + NV_LENGTH_S(out), NV_DATA_S(out), std::negate());
      return 0;
    });
  }

  void set_up_backward(double from) {
    const auto prepare = [](double t, N_Vector y, N_Vector, N_Vector, SUNMatrix, int may_reuse, int* is_fresh,
                            double gamma, void* run, N_Vector, N_Vector, N_Vector) {
      adjoint_run& self = *static_cast<adjoint_run*>(run);
      const linearization::point at{NV_DATA_S(y), 1, t};
      return self.guarded(
          [&] { return self.backward_->prepare(self.system->local, at, may_reuse, is_fresh, -gamma, true); });
    };
    weight_vector_ = vector_over(weights_);
    backward_.emplace(system->size, 1, context());
    succeed(CVodeCreateB(memory(), method_, &which_));
    silence(CVodeGetAdjCVodeBmem(memory(), which_));
    succeed(CVodeSetUserDataB(memory(), which_, this));
    succeed(CVodeInitB(memory(), which_, backward_slope<true>, from, weight_vector_.get()));
    succeed(CVodeSVtolerancesB(memory(), which_, relative_, vector_over(absolute_).get()));
    succeed(CVodeSetMaxNumStepsB(memory(), which_, most_steps()));
    succeed(CVodeSetLinearSolverB(memory(), which_, backward_->solver.get(), backward_->matrix.get()));
    succeed(CVodeSetLinSysFnB(memory(), which_, prepare));
    if (integrals_.empty()) return;
    integral_vector_ = vector_over(integrals_);
    succeed(CVodeQuadInitB(memory(), which_, backward_slope<false>, integral_vector_.get()));
    succeed(CVodeQuadSStolerancesB(memory(), which_, quadrature_.relative, quadrature_.absolute));
    succeed(CVodeSetQuadErrConB(memory(), which_, 1));
  }

  void go_back(double from, double to) {
    if (!backward_) {
      set_up_backward(from);
    } else {
      succeed(CVodeReInitB(memory(), which_, from, weight_vector_.get()));
      if (integral_vector_) succeed(CVodeQuadReInitB(memory(), which_, integral_vector_.get()));
    }
    check(CVodeB(memory(), to, CV_NORMAL), to);
    succeed(CVodeGetB(memory(), which_, &from, weight_vector_.get()));
    if (integral_vector_) check(CVodeGetQuadB(memory(), which_, &from, integral_vector_.get()), to);
  }

  pooled_vector<double> weights_, absolute_, integrals_;
  double relative_;
  tolerances quadrature_;
  int method_, which_ = 0;
  owned_vector weight_vector_, integral_vector_;
  std::optional<step_solver> backward_;
};

/// All that the reverse sweep needs.
struct adjoint_solve {
  /// The system holds a tape scope, and so lasts only for one pass.
  void with_system(const auto& use) {
    const auto keep = [this] { return binder; };
    ode_system system(settings, *inputs.form, inputs.values.data(), times, keep);
    if (run) run->system = &system;
    use(system);
  }

  void reverse(tape_id first_result) {
    const pooled_vector<double> weights(adjoints() + first_result,
                                        adjoints() + first_result + times.size() * inputs.form->size);
    const int sweeper = std::exchange(this_thread.location, location);
    pooled_vector<double> by_column;
    with_system([&](ode_system& /*system*/) { by_column = run->pull_back(weights.data()); });
    this_thread.location = sweeper;
    for (std::size_t c = 0; c < by_column.size(); ++c) adjoints()[inputs.id_of_column(c)] += by_column[c];
  }

  ode_settings settings;
  call_inputs inputs;
  function_binder binder;
  pooled_vector<double> times;
  int location = this_thread.location;
  std::unique_ptr<adjoint_run> run = {};
};

}  // namespace

tensor solve_by_adjoint(const ode_problem& problem, const call_inputs& inputs, function_ref<function_binder()> keep) {
  const adjoint_controls& controls = *problem.adjoint;
  check_controls(controls, problem.start);
  const std::size_t size = problem.start.length(), count = problem.times.length();
  const bool has_columns = inputs.form->columns() > 0;
  adjoint_solve solve{
      {adjoint_name, controls.solver_forward == 1 ? ode_method::adams : ode_method::bdf, problem.limits},
      inputs,
      keep(),
      {problem.times.values(), problem.times.values() + count}};
  const reader times(problem.times);
  pooled_vector<double> states(count * size), slopes(count * size);
  solve.with_system([&](ode_system& system) {
    solve.run = std::make_unique<adjoint_run>(system, controls);
    solve.run->integrate(states.data(), has_columns);
    for (std::size_t n = 0; times.has_variables() && n < count; ++n) {
      system.local.find(outputs::values, {&states[n * size], 1, solve.times[n]});
      std::copy_n(system.local.value, size, &slopes[n * size]);
    }
  });

  const tape_id first = has_columns || times.has_variables() ? new_variables(states.size()) : 0;
  for (std::size_t i = 0; first != 0 && i < states.size(); ++i)
    add_edge(first + static_cast<tape_id>(i), times.id(i / size), slopes[i]);
  if (has_columns) reverse_pass_callback([solve = std::move(solve), first]() mutable { solve.reverse(first); });
  return generate(problem.start.type().with_leading(static_cast<int>(count)),
                  [&](std::size_t i) { return var(states[i], first != 0 ? first + static_cast<tape_id>(i) : 0); });
}

}  // namespace stan_math_like::detail::lang
