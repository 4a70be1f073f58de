// The algebraic solvers. Powell's is Eigen's port of MINPACK. The derivatives follow from the implicit function
// theorem.
#include <unsupported/Eigen/NonLinearOptimization>

#include "stan_math_like/solvers/newton.hpp"
#include "stan_math_like/support/all_finite.hpp"
#include "stan_math_like/values/elements.hpp"

namespace stan_math_like::detail::lang {
namespace {

constexpr const char* root_solver_name = "algebraic solver";

/// The interface that Eigen's solver calls.
struct root_equations {
  int operator()(const Eigen::VectorXd& x, Eigen::VectorXd& value) {
    local.find_value(x.data());
    value = Eigen::VectorXd::Map(local.value.data(), x.size());
    return 0;
  }

  int df(const Eigen::VectorXd& x, Eigen::MatrixXd& jacobian) {
    local.find_derivatives(x.data());
    jacobian = Eigen::MatrixXd::Map(local.jacobian.data(), x.size(), x.size());
    return 0;
  }

  equations& local;
};

/// Leaves the derivatives at the root in `local`.
void solve_by_powell(equations& local, tolerances limits, dense& root) {
  root_equations functions{local};
  Eigen::HybridNonLinearSolver<root_equations> solver(functions);
  solver.parameters.xtol = limits.relative;
  solver.parameters.maxfev = static_cast<Eigen::Index>(std::min(limits.most_steps, 2e9));
  const auto size = static_cast<Eigen::Index>(local.size);
  Eigen::VectorXd x = Eigen::VectorXd::Map(root.data, size);
  solver.solve(x);
  std::copy_n(x.data(), size, root.data);

  local.find_derivatives(root.data);
  const double left = Eigen::VectorXd::Map(local.value.data(), size).norm();
  if (left <= limits.absolute) return;
  fail<std::domain_error>(root_solver_name, "the norm of the function is ", left, " after ", solver.nfev,
                          " steps, but must be at most the function tolerance ", limits.absolute);
}

}  // namespace

tensor find_root(root_method method, const user_call& residual, const tensor& guess, tolerances limits) {
  if (this_thread.recorder != nullptr) throw cannot_record{"it calls an algebraic solver"};
  const call_inputs inputs(residual, {guess.type(), guess.length(), derivatives::always});
  const std::size_t size = guess.length();
  if (size == 0) fail(root_solver_name, "the initial guess must not be empty");
  if (!all_finite({guess.values(), size}))
    fail<std::domain_error>(root_solver_name, "the initial guess must be finite");
  if (!(limits.relative >= 0 && limits.absolute >= 0 && limits.most_steps >= 1)) {
    fail<std::domain_error>(root_solver_name, "the tolerances must be nonnegative, and max_num_steps positive");
  }

  dense root(size, 1);
  std::copy_n(guess.values(), size, root.data);
  const dense shifts = [&] {
    linearization function(root_solver_name, *inputs.form, inputs.values.data(), residual.keep);
    equations local(function);
    if (method == root_method::powell || !solve_by_newton(local, limits, root)) solve_by_powell(local, limits, root);
    return jacobian_factors(local).solve({local.jacobian.data() + size * size, size, inputs.form->columns(), 1, size});
  }();
  return generate(guess.type(), [&](std::size_t i) {
    scalar_node entry;
    entry.value = root(i, 0);
    for (std::size_t k = 0; k < shifts.cols; ++k) entry.depend_on(inputs.id_of_column(k), -shifts(i, k));
    return entry.result();
  });
}

}  // namespace stan_math_like::detail::lang
