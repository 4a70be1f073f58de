// The algebraic solvers, by Eigen's port of MINPACK. The derivatives follow from the implicit function theorem.
#include <Eigen/QR>
#include <unsupported/Eigen/NonLinearOptimization>

#include "stan_math_like/model/elements.hpp"
#include "stan_math_like/model/linearize.hpp"

namespace stan_math_like::detail::lang {
namespace {

/// The interface that Eigen's solver calls.
struct root_equations {
  int operator()(const Eigen::VectorXd& x, Eigen::VectorXd& value) {
    local.find_value(residual, x.data());
    value = Eigen::VectorXd::Map(local.value.data(), x.size());
    return 0;
  }

  int df(const Eigen::VectorXd& x, Eigen::MatrixXd& jacobian) {
    local.find_derivatives(residual, x.data());
    jacobian = Eigen::MatrixXd::Map(local.by_point.data(), x.size(), x.size());
    return 0;
  }

  function_ref<tensor(const tensor&)> residual;
  linearization local;
};

}  // namespace

tensor find_root(function_ref<tensor(const tensor&)> residual, const tensor& guess, tolerances limits,
                 const dependencies& inputs) {
  constexpr const char* name = "algebraic solver";
  const auto size = static_cast<Eigen::Index>(guess.size());
  if (size == 0) fail(name, "the initial guess must not be empty");
  Eigen::VectorXd x = Eigen::VectorXd::Map(guess.values(), size);
  if (!x.allFinite()) fail<std::domain_error>(name, "the initial guess must be finite");
  if (!(limits.relative >= 0 && limits.absolute >= 0 && limits.most_steps >= 1)) {
    fail<std::domain_error>(name, "the tolerances must be nonnegative, and max_num_steps positive");
  }

  root_equations equations{residual, {name, guess.type(), inputs}};
  Eigen::HybridNonLinearSolver<root_equations> solver(equations);
  solver.parameters.xtol = limits.relative;
  solver.parameters.maxfev = static_cast<Eigen::Index>(std::min(limits.most_steps, 2e9));
  solver.solve(x);

  Eigen::MatrixXd jacobian;
  equations.df(x, jacobian);
  const double left = Eigen::VectorXd::Map(equations.local.value.data(), size).norm();
  if (!(left <= limits.absolute)) {
    fail<std::domain_error>(name, "the norm of the function is ", left, " after ", solver.nfev,
                            " steps, but must be at most the function tolerance ", limits.absolute);
  }
  const Eigen::HouseholderQR<Eigen::MatrixXd> factors(jacobian);
  std::vector<Eigen::VectorXd> shifts;
  for (std::size_t k = 0; k < inputs.ids.size(); ++k) {
    shifts.emplace_back(factors.solve(Eigen::VectorXd::Map(&equations.local.by_inputs[k * size], size)));
  }
  return generate(guess.type(), [&](Eigen::Index i) {
    scalar_node entry;
    entry.value = x[i];
    for (std::size_t k = 0; k < shifts.size(); ++k) entry.depend_on(inputs.ids[k], -shifts[k][i]);
    return entry.result();
  });
}

}  // namespace stan_math_like::detail::lang
