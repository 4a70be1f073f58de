// The distributions of correlation and covariance matrices. All work on Cholesky factors.
#include <cmath>

#include "stan_math_like/builtins/multivariate.hpp"
#include "stan_math_like/builtins/multivariate_support.hpp"
#include "stan_math_like/expr/sharp_form.hpp"
#include "stan_math_like/linalg/gemm.hpp"
#include "stan_math_like/linalg/small.hpp"
#include "stan_math_like/prob/simplex_formulas.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail::lang {
namespace {

using namespace multivariate;

var diagonal_entry(const array& x, std::size_t i) { return element(x, i * x.rows() + i); }

/// The log of the constant in Lewandowski, Kurowicka and Joe (2009), theorem 5.
var lkj_normaliser(var eta, std::size_t size) {
  var sum;
  for (std::size_t k = 1; k < size; ++k) {
    const double half = 0.5 * static_cast<double>(k);
    sum += log_gamma_ratio(eta + 0.5 * static_cast<double>(size - 1 - k), half) - half * log_pi;
  }
  return sum;
}

/// The logarithm of the diagonal entry of row i, once the row is scaled to length 1. Near 0, it keeps its digits.
var log_scaled_diagonal(const array& factor, std::size_t i) {
  var rest;
  for (std::size_t j = 0; j < i; ++j) rest += square(element(factor, j * factor.rows() + i));
  return -0.5 * log1p(rest / square(diagonal_entry(factor, i)));
}

/// The same for a row that should have that length, where a huge shape would multiply the rounding of the entry.
var log_unit_diagonal(const array& factor, std::size_t i) {
  const var plain = log(diagonal_entry(factor, i));
  const double scaled = log_scaled_diagonal(factor, i).val();
  return std::fabs(scaled - plain.val()) < 0x1p-48 ? var(scaled, plain.id()) : plain;
}

void check_lkj_shape(std::string_view function, var eta) {
  check_scalar({function, "Shape parameter"}, eta, rules::positive_finite);
}

/// The onion method: the squared length of the part of row i before the diagonal is beta, and its direction uniform.
dense draw_correlation_factor(std::string_view function, rng& source, int size, real eta) {
  check_scalar({function, "size"}, size, rules::nonnegative);
  check_lkj_shape(function, eta);
  dense factor(size, size);
  for (int i = 0; i < size; ++i) {
    double length = draw_chi_square(source, 2 * eta.val() + size - 1 - i);
    factor(i, i) = std::sqrt(length);
    for (int j = 0; j < i; ++j) {
      factor(i, j) = draw_standard_normal(source);
      length += factor(i, j) * factor(i, j);
    }
    for (int j = 0; j <= i; ++j) factor(i, j) = i > 0 ? factor(i, j) / std::sqrt(length) : 1;
  }
  return factor;
}

/// Which of the four Wishart distributions is meant.
struct wishart_form {
  std::string_view function;
  bool inverse;
  bool factored;  // The variate and the scale are given as Cholesky factors.

  array factor(std::string_view argument, const tensor& x) const {
    return factored ? checked_factor({function, argument}, x) : cholesky(function, argument, x.as_matrix());
  }

  void check_freedom(double nu, std::size_t size) const {
    if (nu > static_cast<double>(size) - 1 && std::isfinite(nu)) return;
    reject_argument({function, "Degrees of freedom parameter"},
                    concat("is ", nu, ", but must be finite and greater than ", static_cast<int>(size) - 1));
  }
};

struct wishart_arguments {
  wishart_form form;
  array variate;  // Both are factors.
  array spread;
  var nu;

  /// The factor of a Wishart matrix with unit scale.
  array standardised() const {
    return solve(form.function, system_matrix::lower, form.inverse ? variate : spread, form.inverse ? spread : variate);
  }

  /// The terms that `kept` keeps; or, unless `wanted`, the others.
  var plain_terms(kept_terms kept, bool wanted) const {
    const auto size = static_cast<double>(variate.rows());
    const double sign = form.inverse ? -1 : 1;
    var density = jacobian_terms(kept, wanted);
    if (keeps(kept, {1}) == wanted) {
      density -= 0.5 * size * (std::numbers::ln2 * nu + 0.5 * (size - 1) * log_pi);
      for (std::size_t j = 0; j < variate.rows(); ++j) density -= lgamma(0.5 * (nu - static_cast<double>(j)));
    }
    if (keeps(kept, {1, 2}) == wanted) density -= sign * nu * log_diagonal_sum(spread);
    if (keeps(kept, {0, 1}) == wanted) density += (sign * nu - size - 1.0) * log_diagonal_sum(variate);
    if (keeps(kept, {0, 2}) == wanted) density -= 0.5 * sum_of_squares(standardised());
    return density;
  }

  /// Of the map from a factor to its matrix.
  var jacobian_terms(kept_terms kept, bool wanted) const {
    var sum;
    for (std::size_t i = 0; form.factored && i < variate.rows(); ++i) {
      if (keeps(kept, {}) == wanted) sum += std::numbers::ln2;
      if (keeps(kept, {0}) == wanted) sum += static_cast<double>(variate.rows() - i) * log(diagonal_entry(variate, i));
    }
    return sum;
  }

  /// By Bartlett's decomposition: the squares on the diagonal are gamma variates, and the entries below it normal.
  var sharp_density() const {
    const array unit = standardised();
    const auto size = static_cast<double>(unit.rows());
    var density =
        jacobian_terms(all_terms, true) - 0.25 * size * (size - 1) * log_pi - (size + 1) * log_diagonal_sum(variate);
    for (std::size_t j = 0; j < unit.rows(); ++j) {
      const var x = 0.5 * square(diagonal_entry(unit, j));
      const double half = 0.5 * static_cast<double>(j);
      density += sharp_log_gamma_density(x, 0.5 * nu - half, constant(1)) + (half + 1) * log(x) -
                 0.5 * sum_of_squares(unit, j * unit.rows() + j + 1, unit.rows() - j - 1);
    }
    return density;
  }
};

var wishart_density(const wishart_form& form, kept_terms kept, const tensor& y, var nu, const tensor& scale) {
  const wishart_arguments at{form, form.factor("Random variable", y), form.factor("Scale parameter", scale), nu};
  check_sizes_match(form.function, "Random variable", at.variate.rows(), "Scale parameter", at.spread.rows());
  form.check_freedom(nu.val(), at.variate.rows());
  if (!keeps(kept, {0, 1, 2})) return {};
  const bool sharp = nu > sharp_concentration;
  if (!sharp && !keeps(kept, {1})) return at.plain_terms(kept, true);

  // Both spellings lack the same constant, so that the density does not jump as nu passes from one to the other.
  const double dropped = at.plain_terms(kept, false).val();
  const bool stays = stays_in_sharp_density(dropped);
  return sharp ? at.sharp_density() - (stays ? 0 : dropped) : at.plain_terms(kept, true) + (stays ? dropped : 0);
}

/// Bartlett's decomposition. Taken from the last row up, it is a lower B with B' * B Wishart, so that the inverse of B
/// is the Cholesky factor of an inverse Wishart draw.
tensor draw_wishart(const wishart_form& form, rng& source, real nu, const tensor& scale) {
  const taped_matrix spread(form.factor("Scale parameter", scale));
  const std::size_t size = spread.rows;
  form.check_freedom(nu.val(), size);
  const dense bartlett(size, size);
  for (std::size_t j = 0; j < size; ++j) {
    bartlett(j, j) =
        std::sqrt(draw_chi_square(source, nu.val() - static_cast<double>(form.inverse ? size - 1 - j : j)));
    for (std::size_t i = j + 1; i < size; ++i) bartlett(i, j) = draw_standard_normal(source);
  }
  dense factor = form.inverse ? dense(spread) : spread * bartlett;
  if (form.inverse) solve_triangular(bartlett.transposed(), triangle::upper, factor.transposed());
  const array result = std::move(factor).release();
  return matrix_tensor(form.factored ? result : self_product(result));
}

}  // namespace

real lkj_corr_lpdf(kept_terms kept, const tensor& y, real eta) {
  constexpr argument_name name{"lkj_corr_lpdf", "Correlation matrix"};
  check_lkj_shape(name.function, eta);
  const array factor = cholesky(name.function, name.argument, y.as_matrix());
  for (int i = 0; i < y.rows(); ++i) {
    const var entry = y[i * y.rows() + i];
    if (is_nearly_one(entry)) continue;
    reject_argument(name, concat("has ", entry.val(), " at [", i + 1, ", ", i + 1, "], but its diagonal must be 1"));
  }
  var density = keeps(kept, {1}) ? lkj_normaliser(eta, y.rows()) : var();
  if (!keeps(kept, {0, 1})) return density;
  if (eta <= sharp_concentration) return density + 2.0 * (eta - 1.0) * log_diagonal_sum(factor);
  for (int i = 0; i < y.rows(); ++i) {
    density += 2.0 * (eta - 1.0) * log_unit_diagonal(factor, i);
  }
  return density;
}

real lkj_corr_cholesky_lpdf(kept_terms kept, const tensor& factor, real eta) {
  constexpr argument_name name{"lkj_corr_cholesky_lpdf", "Random variable"};
  check_lkj_shape(name.function, eta);
  check_square(name, factor.as_matrix());
  check_lower_triangular(name, factor.as_matrix());
  const int size = factor.rows();
  var density = keeps(kept, {1}) ? lkj_normaliser(eta, size) : var();
  for (int i = 1; i < size && keeps(kept, {0, 1}); ++i) {
    const var log_entry =
        eta > sharp_concentration ? log_unit_diagonal(factor.as_matrix(), i) : log(var(factor[i * size + i]));
    density += (2.0 * eta + static_cast<double>(size - i - 3)) * log_entry;
  }
  return density;
}

real lkj_cov_lpdf(kept_terms kept, const tensor& y, const tensor& mu, const tensor& sigma, real eta) {
  constexpr std::string_view function = "lkj_cov_lpdf";
  check_lkj_shape(function, eta);
  const array factor = cholesky(function, "Covariance matrix", y.as_matrix());
  check_sizes_match(function, "Covariance matrix", factor.rows(), "Location parameter", mu.length());
  check_sizes_match(function, "Covariance matrix", factor.rows(), "Scale parameter", sigma.length());
  check_elements({function, "Location parameter"}, mu.as_matrix(), rules::finite);
  check_elements({function, "Scale parameter"}, sigma.as_matrix(), rules::positive_finite);

  // The standard deviations are log-normal, and the correlations LKJ.
  var density = keeps(kept, {3}) ? lkj_normaliser(eta, factor.rows()) : var();
  for (std::size_t i = 0; i < factor.rows(); ++i) {
    const var log_sd = 0.5 * log(var(y[i * factor.rows() + i]));
    if (keeps(kept, {})) density -= half_log_two_pi;
    if (keeps(kept, {0})) density -= log_sd;
    if (keeps(kept, {2})) density -= log(var(sigma[i]));
    if (keeps(kept, {0, 1, 2})) density -= 0.5 * square((log_sd - mu[i]) / sigma[i]);
    if (!keeps(kept, {0, 3})) continue;
    density += 2.0 * (eta - 1.0) *
               (eta > sharp_concentration ? log_scaled_diagonal(factor, i) : log(diagonal_entry(factor, i)) - log_sd);
  }
  return density;
}

real wishart_lpdf(kept_terms kept, const tensor& y, real nu, const tensor& scale) {
  return wishart_density({"wishart_lpdf", false, false}, kept, y, nu, scale);
}
real wishart_cholesky_lpdf(kept_terms kept, const tensor& y_factor, real nu, const tensor& scale_factor) {
  return wishart_density({"wishart_cholesky_lpdf", false, true}, kept, y_factor, nu, scale_factor);
}
real inv_wishart_lpdf(kept_terms kept, const tensor& y, real nu, const tensor& scale) {
  return wishart_density({"inv_wishart_lpdf", true, false}, kept, y, nu, scale);
}
real inv_wishart_cholesky_lpdf(kept_terms kept, const tensor& y_factor, real nu, const tensor& scale_factor) {
  return wishart_density({"inv_wishart_cholesky_lpdf", true, true}, kept, y_factor, nu, scale_factor);
}

tensor lkj_corr_rng(rng& source, int size, real eta) {
  return matrix_tensor(self_product(draw_correlation_factor("lkj_corr_rng", source, size, eta).release()));
}
tensor lkj_corr_cholesky_rng(rng& source, int size, real eta) {
  return matrix_tensor(draw_correlation_factor("lkj_corr_cholesky_rng", source, size, eta).release());
}

tensor wishart_rng(rng& source, real nu, const tensor& scale) {
  return draw_wishart({"wishart_rng", false, false}, source, nu, scale);
}
tensor wishart_cholesky_rng(rng& source, real nu, const tensor& scale_factor) {
  return draw_wishart({"wishart_cholesky_rng", false, true}, source, nu, scale_factor);
}
tensor inv_wishart_rng(rng& source, real nu, const tensor& scale) {
  return draw_wishart({"inv_wishart_rng", true, false}, source, nu, scale);
}
tensor inv_wishart_cholesky_rng(rng& source, real nu, const tensor& scale_factor) {
  return draw_wishart({"inv_wishart_cholesky_rng", true, true}, source, nu, scale_factor);
}

}  // namespace stan_math_like::detail::lang
