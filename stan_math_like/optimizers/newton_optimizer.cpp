#include "stan_math_like/optimizers/newton_optimizer.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "stan_math_like/linalg/factorisations.hpp"
#include "stan_math_like/linalg/sparse_cholesky.hpp"
#include "stan_math_like/model/hessian.hpp"
#include "stan_math_like/model/vectors.hpp"
#include "stan_math_like/optimizers/line_search.hpp"

namespace stan_math_like {
namespace {

using namespace detail;

/// Newton's direction, with each curvature taken as downward, so that it leads uphill from anywhere.
std::vector<double> newton_direction(const dense& hessian, std::span<const double> gradient) {
  const symmetric_spectrum spectrum = decompose_symmetric(hessian);
  const double steepest = std::max(-spectrum.values(0, 0), spectrum.values(hessian.rows - 1, 0));
  const double flattest = steepest > 0 ? std::numeric_limits<double>::epsilon() * steepest : 1;
  std::vector<double> along = matrix_times(spectrum.vectors.transposed(), gradient);
  for (std::size_t i = 0; i < along.size(); ++i) along[i] /= std::max(flattest, std::fabs(spectrum.values(i, 0)));
  return matrix_times(spectrum.vectors, along);
}

/// Lowers each diagonal entry by a share of its row's size. Past a share of 1, every direction curves downward.
sparse_hessian damped(sparse_hessian hessian, double share) {
  std::vector<double> sizes(hessian.dimension());
  for (int j = 0; j < std::ssize(sizes); ++j) {
    for (int k = hessian.starts[j]; k < hessian.starts[j + 1]; ++k) {
      sizes[j] += std::fabs(hessian.values[k]);
      if (hessian.rows[k] != j) sizes[hessian.rows[k]] += std::fabs(hessian.values[k]);
    }
  }
  for (std::size_t j = 0; j < sizes.size(); ++j)
    hessian.values[hessian.starts[j]] -= sizes[j] > 0 ? share * sizes[j] : 1;
  return hessian;
}

/// A large and sparse Hessian that curves upward is damped, by twice what it needs so that no direction is left flat.
std::vector<double> newton_direction(const sparse_hessian& hessian, std::span<const double> gradient) {
  std::optional<sparse_factor> factor = factor_if_sparse(hessian);
  for (int power = -19; !factor && hessian.is_exact && power <= 1; power += 2) {
    const double share = std::ldexp(1.0, power);
    if (factor_if_sparse(damped(hessian, share))) factor = factor_if_sparse(damped(hessian, 2 * share));
  }
  if (!factor) return newton_direction(dense_form(hessian), gradient);
  std::vector<double> direction(gradient.begin(), gradient.end());
  factor->basis.gradient_to_basis(direction);
  for (std::size_t i = 0; i < direction.size(); ++i) direction[i] /= factor->precisions[i];
  factor->basis.to_plain(direction);
  return direction;
}

class newton_optimizer final : public optimizer {
 public:
  using optimizer::optimizer;

  /// CmdStan reports each step.
  std::string progress(bool /*due*/) const override { return optimizer::progress(true); }

 private:
  optimizer_status advance() override {
    using enum optimizer_status;
    constexpr double least_gain = 1e-8;
    if (current_.position.empty()) return small_change;
    const sparse_hessian curvature = hessian(density_.target(), current_.position, density_.terms());
    const std::vector<double> direction = newton_direction(curvature, current_.gradient);
    const double before = current_.log_density;
    const double promise = inner_product(current_.gradient, direction) / std::max(1.0, std::fabs(before));
    if (std::optional<line_step> found = search_line(density_, current_, direction, 1)) {
      current_ = std::move(found->reached);
    }
    if (current_.log_density - before <= least_gain) return promise < std::sqrt(least_gain) ? small_change : stuck;
    return running;
  }
};

}  // namespace

std::unique_ptr<optimizer> make_newton(const optimizer_setup& setup) {
  return std::make_unique<newton_optimizer>(setup);
}

}  // namespace stan_math_like
