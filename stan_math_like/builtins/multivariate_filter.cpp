// The Gaussian dynamic linear model, by the Kalman filter:
//   y[, t] ~ multi_normal(F' * state[t], V),   state[t] ~ multi_normal(G * state[t - 1], W),   state[0] ~ (m0, C0).
#include "stan_math_like/builtins/builders.hpp"
#include "stan_math_like/builtins/multivariate.hpp"
#include "stan_math_like/builtins/multivariate_support.hpp"
#include "stan_math_like/builtins/reshaping.hpp"
#include "stan_math_like/folding/scan.hpp"
#include "stan_math_like/linalg/small.hpp"
#include "stan_math_like/values/calls.hpp"

namespace stan_math_like::detail::lang {
namespace {

constexpr std::string_view filter_name = "gaussian_dlm_obs_lpdf";

array filter_matrix(std::string_view argument, const tensor& x, int rows, int cols, bool symmetric = false) {
  multivariate::check_sizes_match(filter_name, argument, x.rows(), "the rows that y and F call for", rows);
  multivariate::check_sizes_match(filter_name, argument, x.cols(), "the columns that y and F call for", cols);
  array matrix = x.as_matrix();
  check_elements({filter_name, argument}, matrix, rules::finite);
  if (symmetric) check_symmetric({filter_name, argument}, matrix);
  for (int i = 0; symmetric && i < rows; ++i)
    check_scalar({filter_name, argument}, var(x[i * rows + i]), rules::nonnegative);
  return matrix;
}

array matrix_sum(const array& a, const array& b) { return add(matrix_tensor(a), matrix_tensor(b)).as_matrix(); }
array matrix_difference(const array& a, const array& b) {
  return subtract(matrix_tensor(a), matrix_tensor(b)).as_matrix();
}

}  // namespace

real gaussian_dlm_obs_lpdf(kept_terms kept, const tensor& y, const tensor& f, const tensor& g, const tensor& v,
                           const tensor& w, const tensor& m0, const tensor& c0) {
  using namespace multivariate;
  const int series = y.rows();
  const int states = f.rows();
  filter_matrix("y", y, series, y.cols());
  const array design = filter_matrix("F", f, states, series);
  const array step = filter_matrix("G", g, states, states);
  const array noise = filter_matrix("V", v.type().kind == base::matrix ? v : diag_matrix(v), series, series, true);
  const array drift = filter_matrix("W", w, states, states, true);
  array mean = filter_matrix("m0", m0, states, 1);
  array spread = filter_matrix("C0", c0, states, states, true);

  const auto observe = [&](std::size_t t) -> var {
    mean = dense_product(step, mean);
    spread = mirrored_lower(matrix_sum(quadratic_form(spread, transposed(step), false), drift));
    const array shared = dense_product(transposed(design), spread);
    const array forecast = mirrored_lower(matrix_sum(dense_product(shared, design), noise));
    const array factor = cholesky(filter_name, "the covariance of a forecast", forecast);
    const array miss =
        matrix_difference(col(y, static_cast<int>(t) + 1).as_matrix(), dense_product(transposed(design), mean));
    const array surprise = solve(filter_name, system_matrix::lower, factor, miss);
    const array gain = transposed(solve(filter_name, system_matrix::lower, factor, shared));
    mean = matrix_sum(mean, dense_product(gain, surprise));
    spread = matrix_difference(spread, self_product(gain));
    return log_diagonal_sum(factor) + 0.5 * sum_of_squares(surprise);
  };
  const var normaliser = constant(keeps(kept, {}) ? -half_log_two_pi * static_cast<double>(y.length()) : 0);
  return normaliser - sum_over_lanes(keeps(kept, {0, 1, 2, 3, 4, 5, 6}) ? y.cols() : 0, observe);
}

}  // namespace stan_math_like::detail::lang
