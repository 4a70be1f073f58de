#include "stan_math_like/linalg/gaussian_update.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "stan_math_like/linalg/factorisations.hpp"
#include "stan_math_like/linalg/gemm.hpp"

namespace stan_math_like::detail {
namespace {

/// It stands for a curvature of 0, so that a root may be divided by.
constexpr double least_curvature = 1e-60;

[[noreturn]] void refuse_prior() { throw std::domain_error("the covariance is not positive semi-definite"); }

matrix_ref column_over(std::vector<double>& x) { return {x.data(), x.size(), 1, 1, x.size()}; }

void solve_by_factor(matrix_ref lower, matrix_ref b) {
  solve_triangular(lower, triangle::lower, b);
  solve_triangular(lower.transposed(), triangle::upper, b);
}

/// L, where `covariance` is L L'. It is triangular unless that is singular.
dense root_of_covariance(matrix_ref covariance) {
  dense lower(covariance, triangle::lower);
  if (factor_cholesky(lower)) return lower;
  symmetric_spectrum spectrum = decompose_symmetric(covariance);
  if (spectrum.values(0, 0) < -1e-8 * spectrum.values(covariance.rows - 1, 0)) refuse_prior();
  for (std::size_t j = 0; j < covariance.cols; ++j) {
    const double root = std::sqrt(std::max(spectrum.values(j, 0), 0.0));
    for (std::size_t i = 0; i < covariance.rows; ++i) spectrum.vectors(i, j) *= root;
  }
  return std::move(spectrum.vectors);
}

}  // namespace

gaussian_update::gaussian_update(matrix_ref prior) : prior_(prior), factor_(prior.rows, prior.rows) {}

bool gaussian_update::factor(const sparse_hessian& hessian) {
  hessian_ = hessian;
  const bool is_diagonal = hessian.rows.size() == prior_.rows;
  if (is_diagonal && std::ranges::none_of(hessian.values, [](double x) { return x > 0; })) return factor_diagonal();
  if (factor_general()) return true;
  factor_diagonal();
  return false;
}

/// Each diagonal entry takes on the sizes of those beside it, which puts the diagonal matrix above W.
bool gaussian_update::factor_diagonal() {
  const std::size_t size = prior_.rows;
  roots_.assign(size, 0.0);
  for (std::size_t j = 0; j < size; ++j) {
    roots_[j] -= hessian_.values[hessian_.starts[j]];
    for (int k = hessian_.starts[j] + 1; k < hessian_.starts[j + 1]; ++k) {
      roots_[j] += std::fabs(hessian_.values[k]);
      roots_[hessian_.rows[k]] += std::fabs(hessian_.values[k]);
    }
  }
  for (double& root : roots_) root = std::sqrt(std::max(root, least_curvature));
  for (std::size_t j = 0; j < size; ++j) {
    for (std::size_t i = j; i < size; ++i) factor_(i, j) = roots_[i] * prior_(i, j) * roots_[j];
    factor_(j, j) += 1;
  }
  if (!factor_cholesky(factor_)) refuse_prior();
  return true;
}

bool gaussian_update::factor_general() {
  if (!prior_root_) prior_root_ = root_of_covariance(prior_);
  roots_.clear();
  factor_ = dense::identity(prior_.rows);
  add_product(1, prior_root_->transposed(), curvature_times(*prior_root_), factor_, triangle::lower);
  return factor_cholesky(factor_);
}

dense gaussian_update::curvature_times(matrix_ref x) const {
  dense product(x.rows, x.cols);
  for (std::size_t c = 0; c < x.cols; ++c) {
    for (std::size_t j = 0; j < x.rows; ++j) {
      for (int k = hessian_.starts[j]; k < hessian_.starts[j + 1]; ++k) {
        const std::size_t i = hessian_.rows[k];
        product(i, c) -= hessian_.values[k] * x(j, c);
        if (i != j) product(j, c) -= hessian_.values[k] * x(i, c);
      }
    }
  }
  return product;
}

double gaussian_update::log_determinant() const {
  double total = 0;
  for (std::size_t i = 0; i < factor_.rows; ++i) total += 2 * std::log(factor_(i, i));
  return total;
}

std::vector<double> gaussian_update::solve(std::span<const double> x) const {
  std::vector<double> result(x.begin(), x.end());
  if (roots_.empty()) {
    const dense whitened = prior_root_->transposed() * column_over(result);
    solve_by_factor(factor_, whitened);
    add_scaled(-1, curvature_times(*prior_root_ * whitened), column_over(result));
    return result;
  }
  for (std::size_t i = 0; i < result.size(); ++i) result[i] /= roots_[i];
  solve_by_factor(factor_, column_over(result));
  for (std::size_t i = 0; i < result.size(); ++i) result[i] *= roots_[i];
  return result;
}

std::optional<std::vector<double>> gaussian_update::solve_prior(std::span<const double> x) const {
  const dense lower(prior_, triangle::lower);
  if (!factor_cholesky(lower)) return std::nullopt;
  std::vector<double> result(x.begin(), x.end());
  solve_by_factor(lower, column_over(result));
  return result;
}

dense gaussian_update::general_root() const {
  dense root(prior_root_->transposed());
  solve_triangular(factor_, triangle::lower, root);
  return root;
}

dense gaussian_update::covariance_root() {
  if (!roots_.empty() && !factor_general()) refuse_prior();
  return general_root();
}

gaussian_update::moments gaussian_update::find_moments() const {
  const std::size_t size = prior_.rows;
  std::vector<double> wanted(hessian_.rows.size());
  if (roots_.empty()) {
    const dense root = general_root(), covariance(size, size);
    add_product(1, root.transposed(), root, covariance, triangle::lower);
    mirror_lower(covariance);
    for (std::size_t j = 0; j < size; ++j) {
      for (int k = hessian_.starts[j]; k < hessian_.starts[j + 1]; ++k) wanted[k] = covariance(hessian_.rows[k], j);
    }
    const dense remainder = dense::identity(size);
    add_scaled(-1, curvature_times(covariance).transposed(), remainder);
    return {std::move(wanted), curvature_times(remainder)};
  }
  dense inverse(factor_, triangle::lower);
  invert_from_cholesky(inverse);
  for (std::size_t j = 0; j < size; ++j) {
    // S W = I - inverse(B) on the diagonal, which cancels under a weak likelihood. It is also K times the precision.
    const double direct = 1 - inverse(j, j);
    double summed = 0;
    for (std::size_t i = 0; i < size; ++i) summed += prior_(i, j) * (inverse(i, j) *= roots_[i] * roots_[j]);
    wanted[j] = (direct > 0.01 ? direct : summed) / (roots_[j] * roots_[j]);
  }
  return {std::move(wanted), std::move(inverse)};
}

}  // namespace stan_math_like::detail
