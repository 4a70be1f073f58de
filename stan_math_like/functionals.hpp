// Derivatives of a whole function, each in a tape scope of its own, so that they may be called inside other autodiff.
#pragma once

#include <concepts>

#include "stan_math_like/eigen.hpp"

namespace stan_math_like {

/// Stan Math's name for a `tape_scope`.
using nested_rev_autodiff = tape_scope;

namespace detail {

/// The function takes an Eigen vector of `var` if it can, as in Stan Math, and otherwise a `matrix_cl<var>`.
template <typename Function>
auto call_at(const Function& function, const matrix_cl<var>& x) {
  using vector = Eigen::Matrix<var, Eigen::Dynamic, 1>;
  if constexpr (std::invocable<Function, const vector&>) {
    const vector elements = from_matrix_cl<vector>(x);
    const auto& result = function(elements);
    return lower(result);  // While `elements` lives, since an Eigen expression may refer to it.
  } else {
    return lower(function(x));
  }
}

}  // namespace detail

void gradient(const auto& function, const Eigen::VectorXd& x, double& value, Eigen::VectorXd& partials) {
  const tape_scope tape;
  const matrix_cl<var> at = to_matrix_cl(x);
  const var result = detail::evaluate(detail::call_at(function, at));
  result.grad();
  value = result.val();
  partials = from_matrix_cl(at.adj());
}

/// Row i of `partials` is the gradient of element i of the result.
void jacobian(const auto& function, const Eigen::VectorXd& x, Eigen::VectorXd& values, Eigen::MatrixXd& partials) {
  const tape_scope tape;
  const matrix_cl<var> at = to_matrix_cl(x);
  const auto results = from_matrix_cl<std::vector<var>>(matrix_cl<var>(detail::call_at(function, at)));
  values.resize(results.size());
  partials.resize(values.size(), x.size());
  for (Eigen::Index i = 0; i < values.size(); ++i) {
    set_zero_all_adjoints_nested();
    results[i].grad();
    values[i] = results[i].val();
    partials.row(i) = from_matrix_cl(at.adj()).transpose();
  }
}

}  // namespace stan_math_like
