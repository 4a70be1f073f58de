#include "stan_math_like/program/transform_functions.hpp"

#include "stan_math_like/values/elements.hpp"

namespace stan_math_like::detail::lang {
namespace {

shape constrained_entry(constraint rule, const shape& free, int rows, int cols) {
  switch (rule) {
    case constraint::simplex:
    case constraint::sum_to_zero:
      if (free.kind == base::matrix) return {base::matrix, {free.rows() + 1, free.cols() + 1}};
      return {base::vector, {free.rows() + 1}};
    case constraint::row_stochastic: return {base::matrix, {free.rows(), free.cols() + 1}};
    case constraint::column_stochastic: return {base::matrix, {free.rows() + 1, free.cols()}};
    case constraint::cholesky_factor_cov: return {base::matrix, {rows, cols}};
    case constraint::cholesky_factor_corr:
    case constraint::corr_matrix:
    case constraint::cov_matrix: return {base::matrix, {rows, rows}};
    default: return {base::vector, {free.rows()}};
  }
}

}  // namespace

tensor constrain_values(constraint rule, const tensor& free, running_sum* jacobian, int rows, int cols) {
  const shape type = constrained_entry(rule, free.type(), rows, cols).in_arrays_of(free.type());
  const shape needed = free_shape(rule, type);
  if (!needed.same_sizes(free.type())) {
    fail("constrain", describe(type), " needs the free values ", describe(needed), ", not ", describe(free.type()));
  }
  return constrain(rule, type, free, none, none, jacobian);
}

tensor unconstrain_values(constraint rule, const tensor& value, const arg& first, const arg& second) {
  const bool must_be_square = rule >= constraint::cholesky_factor_corr && rule != constraint::cholesky_factor_cov;
  if (must_be_square && value.rows() != value.cols()) fail("unconstrain", describe(value.type()), " must be square");
  validate("the value to unconstrain", value, rule, first, second);
  return unconstrain(rule, value, first, second);
}

real unconstrain_values(constraint rule, real value, const arg& first, const arg& second) {
  return unconstrain_values(rule, array_of({value}), first, second)[0];
}

}  // namespace stan_math_like::detail::lang
