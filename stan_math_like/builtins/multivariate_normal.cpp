// The normal and Student-t distributions of vectors, and those built on them. Each whitens all its residuals with one
// triangular solve.
#include <cmath>

#include "stan_math_like/builtins/multivariate.hpp"
#include "stan_math_like/builtins/multivariate_support.hpp"
#include "stan_math_like/fun/elementary.hpp"
#include "stan_math_like/linalg/gemm.hpp"
#include "stan_math_like/linalg/resident.hpp"
#include "stan_math_like/linalg/small.hpp"
#include "stan_math_like/rev/matrix_cl.hpp"

namespace stan_math_like::detail::lang {
namespace {

using namespace multivariate;

constexpr std::string_view location_name = "Location parameter";

/// y - mu, one pair to a column.
array residual_columns(std::string_view function, const tensor& y, const tensor& mu, const array& factor) {
  const vector_pairs pairs(function, y, location_name, mu);
  if (pairs.count() == 0) return array::uninitialized(factor.rows(), 0);
  check_sizes_match(function, "Random variable", pairs.size(), "the rows of the matrix parameter", factor.rows());
  check_elements({function, location_name}, columns_of(mu), rules::finite, true);
  check_elements({function, "Random variable"}, columns_of(y), rules::not_nan, true);
  if (const std::size_t size = pairs.size(); is_small_and_traced(size * pairs.count(), y.elements(), mu.elements())) {
    return collect(size, pairs.count(),
                   [&](std::size_t i) { return pairs.y(i % size, i / size) - pairs.other(i % size, i / size); });
  }
  const taped_matrix point(columns_of(y));
  const taped_matrix centre(columns_of(mu));
  // A single vector stands for every column.
  const auto repeated = [count = pairs.count()](matrix_ref x) {
    return matrix_ref{x.data, x.rows, count, x.row_step, x.cols == count ? x.col_step : 0};
  };
  dense residuals(repeated(point));
  add_scaled(-1, repeated(centre), residuals);
  return taped_result(std::move(residuals), point.is_differentiable() || centre.is_differentiable(),
                      [point, centre, repeated](matrix_ref /*residuals*/, matrix_ref adjoint) {
                        point.accumulate([&](matrix_ref into) { add_scaled(1, adjoint, repeated(into)); });
                        centre.accumulate([&](matrix_ref into) { add_scaled(-1, adjoint, repeated(into)); });
                      });
}

array whiten(std::string_view function, const array& factor, const array& residuals) {
  return solve(function, system_matrix::lower, factor, residuals);
}

/// The terms of a normal density, given its whitened residuals.
var normal_terms(kept_terms kept, const array& whitened, const array& factor, double log_scale_sign) {
  if (is_resident(factor) && keeps(kept, {2})) {
    // In one plan, so that the factor's adjoint runs once.
    const double weight = -log_scale_sign * static_cast<double>(whitened.cols());
    const array terms[] = {map<multiply_row>(weight, lazy_log_diagonal_sum(factor)),
                           map<multiply_row>(array::literal(-0.5), sum_all(map<square_row>(whitened)))};
    return (keeps(kept, {}) ? -half_log_two_pi * static_cast<double>(whitened.size()) : 0) + evaluate(terms);
  }
  const var normaliser = normal_normaliser(kept, factor, whitened.cols(), log_scale_sign);
  return keeps(kept, {0, 1, 2}) ? normaliser - 0.5 * sum_of_squares(whitened) : normaliser;
}

var normal_by_factor(std::string_view function, kept_terms kept, const tensor& y, const tensor& mu,
                     const array& factor) {
  return normal_terms(kept, whiten(function, factor, residual_columns(function, y, mu, factor)), factor, 1);
}

var student_by_factor(std::string_view function, kept_terms kept, const tensor& y, var nu, const tensor& mu,
                      const array& factor) {
  check_scalar({function, "Degrees of freedom parameter"}, nu, rules::positive_finite);
  const array whitened = whiten(function, factor, residual_columns(function, y, mu, factor));
  const auto count = static_cast<double>(whitened.cols());
  const double half_size = 0.5 * static_cast<double>(whitened.rows());
  if (whitened.size() == 0) return {};

  var density = constant(keeps(kept, {}) ? -count * half_size * log_pi : 0);
  if (keeps(kept, {1})) density += count * (log_gamma_ratio(0.5 * nu, half_size) - half_size * log(nu));
  if (keeps(kept, {3})) density -= count * log_diagonal_sum(factor);
  if (!keeps(kept, {0, 1, 2, 3})) return density;
  var tails;
  for (std::size_t n = 0; n < whitened.cols(); ++n) {
    tails += log1p(sum_of_squares(whitened, n * whitened.rows(), whitened.rows()) / nu);
  }
  return density - (0.5 * nu + half_size) * tails;
}

/// Row i of `y` is normal about zero, with the kernel divided by w[i] as its covariance.
var gp_by_factor(std::string_view function, kept_terms kept, const tensor& y, const array& factor, const tensor& w) {
  check_sizes_match(function, "the rows of the random variable", y.rows(), "Kernel scales", w.length());
  check_sizes_match(function, "the columns of the random variable", y.cols(), "the rows of the kernel", factor.rows());
  check_elements({function, "Kernel scales"}, w.as_matrix(), rules::positive_finite);
  check_elements({function, "Random variable"}, y.as_matrix(), rules::finite);
  const array whitened = whiten(function, factor, transposed(y.as_matrix()));
  const std::size_t size = whitened.rows();

  var density = constant(keeps(kept, {}) ? -half_log_two_pi * static_cast<double>(y.length()) : 0);
  if (keeps(kept, {1})) density -= static_cast<double>(w.length()) * log_diagonal_sum(factor);
  for (std::size_t i = 0; i < w.length(); ++i) {
    if (keeps(kept, {2})) density += 0.5 * static_cast<double>(size) * log(var(w[i]));
    if (keeps(kept, {0, 1, 2})) density -= 0.5 * w[i] * sum_of_squares(whitened, i * size, size);
  }
  return density;
}

/// mu + factor * z for each location. With finite `nu`, each z is widened to a Student-t draw.
tensor draw_about(std::string_view function, rng& source, const tensor& mu, const array& factor, double nu) {
  const taped_matrix centre(columns_of(mu));
  const shape type = mu.type().is_array() ? shape(base::vector, {mu.dim(0), static_cast<int>(factor.rows())})
                                          : shape(base::vector, {static_cast<int>(factor.rows())});
  if (centre.cols == 0) return tensor::uninitialized(type);
  check_sizes_match(function, location_name, centre.rows, "the rows of the matrix parameter", factor.rows());
  check_elements({function, location_name}, centre, rules::finite);
  const dense noise(centre.rows, centre.cols);
  for (std::size_t n = 0; n < noise.cols; ++n) {
    const double width = std::isfinite(nu) ? std::sqrt(nu / draw_chi_square(source, nu)) : 1;
    for (std::size_t i = 0; i < noise.rows; ++i) noise(i, n) = width * draw_standard_normal(source);
  }
  dense draws(centre);
  add_product(1, taped_matrix(factor), noise, draws);
  return {type, std::move(draws).release()};
}

tensor draw_student(std::string_view function, rng& source, real nu, const tensor& mu, const array& factor) {
  check_scalar({function, "Degrees of freedom parameter"}, nu.val(), rules::positive_finite);
  return draw_about(function, source, mu, factor, nu.val());
}

}  // namespace

real multi_normal_lpdf(kept_terms kept, const tensor& y, const tensor& mu, const tensor& covariance) {
  constexpr argument_name name{"multi_normal_lpdf", "Covariance matrix"};
  return normal_by_factor(name.function, kept, y, mu, factor_of(name, covariance));
}

real multi_normal_cholesky_lpdf(kept_terms kept, const tensor& y, const tensor& mu, const tensor& factor) {
  constexpr argument_name name{"multi_normal_cholesky_lpdf", "Cholesky factor"};
  // As in Stan, only the form for arrays of vectors looks above the diagonal.
  const bool single = !y.type().is_array() && !mu.type().is_array();
  return normal_by_factor(name.function, kept, y, mu, checked_factor(name, factor, single));
}

real multi_normal_prec_lpdf(kept_terms kept, const tensor& y, const tensor& mu, const tensor& precision) {
  constexpr argument_name name{"multi_normal_prec_lpdf", "Precision matrix"};
  const array factor = factor_of(name, precision);
  return normal_terms(kept, dense_product(transposed(factor), residual_columns(name.function, y, mu, factor)), factor,
                      -1);
}

real multi_student_t_lpdf(kept_terms kept, const tensor& y, real nu, const tensor& mu, const tensor& scale) {
  constexpr argument_name name{"multi_student_t_lpdf", "Scale parameter"};
  return student_by_factor(name.function, kept, y, nu, mu, factor_of(name, scale));
}

real multi_student_t_cholesky_lpdf(kept_terms kept, const tensor& y, real nu, const tensor& mu, const tensor& factor) {
  constexpr argument_name name{"multi_student_t_cholesky_lpdf", "Cholesky factor"};
  return student_by_factor(name.function, kept, y, nu, mu, checked_factor(name, factor));
}

real multi_gp_lpdf(kept_terms kept, const tensor& y, const tensor& kernel, const tensor& w) {
  constexpr argument_name name{"multi_gp_lpdf", "Kernel"};
  return gp_by_factor(name.function, kept, y, factor_of(name, kernel), w);
}

real multi_gp_cholesky_lpdf(kept_terms kept, const tensor& y, const tensor& factor, const tensor& w) {
  constexpr argument_name name{"multi_gp_cholesky_lpdf", "Cholesky factor"};
  return gp_by_factor(name.function, kept, y, checked_factor(name, factor), w);
}

tensor multi_normal_rng(rng& source, const tensor& mu, const tensor& covariance) {
  constexpr argument_name name{"multi_normal_rng", "Covariance matrix"};
  return draw_about(name.function, source, mu, factor_of(name, covariance), HUGE_VAL);
}

tensor multi_normal_cholesky_rng(rng& source, const tensor& mu, const tensor& factor) {
  constexpr argument_name name{"multi_normal_cholesky_rng", "Cholesky factor"};
  return draw_about(name.function, source, mu, checked_factor(name, factor), HUGE_VAL);
}

tensor multi_normal_prec_rng(rng& source, const tensor& mu, const tensor& precision) {
  constexpr argument_name name{"multi_normal_prec_rng", "Precision matrix"};
  // For a precision L * L', the inverse of L' is a square root of the covariance.
  const taped_matrix factor(factor_of(name, precision));
  dense root(factor.rows, factor.rows);
  for (std::size_t i = 0; i < root.rows; ++i) root(i, i) = 1;
  solve_triangular(factor.transposed(), triangle::upper, root);
  return draw_about(name.function, source, mu, std::move(root).release(), HUGE_VAL);
}

tensor multi_student_t_rng(rng& source, real nu, const tensor& mu, const tensor& scale) {
  constexpr argument_name name{"multi_student_t_rng", "Scale parameter"};
  return draw_student(name.function, source, nu, mu, factor_of(name, scale));
}

tensor multi_student_t_cholesky_rng(rng& source, real nu, const tensor& mu, const tensor& factor) {
  constexpr argument_name name{"multi_student_t_cholesky_rng", "Cholesky factor"};
  return draw_student(name.function, source, nu, mu, checked_factor(name, factor));
}

}  // namespace stan_math_like::detail::lang
