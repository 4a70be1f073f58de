#include "stan_math_like/samplers/fisher_metric.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <stdexcept>

#include "stan_math_like/linalg/factorisations.hpp"
#include "stan_math_like/linalg/gemm.hpp"
#include "stan_math_like/model/vectors.hpp"

namespace stan_math_like::detail {
namespace {

constexpr double widest_variance = 1e20;
/// The most draws that a correction looks at, and the most numbers that they may take.
constexpr std::size_t most_history_draws = 512;
constexpr std::size_t most_history_numbers = std::size_t{1} << 22;
/// A direction whose variance is within this factor of 1 is not worth its cost.
constexpr double least_misfit = 1.5;

/// A direction costs four operations for each parameter in each leapfrog step, so long vectors get few.
std::size_t most_directions(std::size_t dimension) {
  return std::min(dimension, std::max<std::size_t>(8, 8192 / dimension));
}

void centre_rows(const dense& draws) {
  std::vector<double> mean(draws.rows);
  for (std::size_t j = 0; j < draws.cols; ++j) add_multiple(1.0 / draws.cols, column_of(draws, j), mean);
  for (std::size_t j = 0; j < draws.cols; ++j) add_multiple(-1, mean, column_of(draws, j));
}

/// An orthonormal basis near the `rank` leading directions of `draws + gradients`, by subspace iteration. That sum is
/// zero in each direction that is standard normal already, so the many that the diagonal gets right add no noise.
dense worst_subspace(const dense& draws, const dense& gradients, std::size_t rank) {
  dense misfit{matrix_ref(draws)};
  add_scaled(1, gradients, misfit);
  dense basis(misfit.rows, rank);
  for (std::size_t j = 0; j < misfit.cols; ++j) {
    add_multiple(1, column_of(misfit, j), column_of(basis, j * rank / misfit.cols));
  }
  for (int pass = 0; pass < 2; ++pass) basis = decompose_qr(misfit * (misfit.transposed() * basis), true).q;
  return basis;
}

/// The sum of squares of what `basis` does not span.
double scatter_outside(const dense& basis, const dense& draws) {
  dense rest = basis * (basis.transposed() * draws);
  add_scaled(-1, draws, rest);
  double sum = 0;
  for (std::size_t j = 0; j < rest.cols; ++j) sum += inner_product(column_of(rest, j), column_of(rest, j));
  return sum;
}

/// With a little added to the diagonal, so that a direction in which nothing has varied comes out as 1.
dense scatter_of(const dense& draws) {
  constexpr double ridge = 1e-5;
  dense scatter = draws * draws.transposed();
  for (std::size_t i = 0; i < scatter.rows; ++i) scatter(i, i) += ridge;
  return scatter;
}

/// The spectrum of the S for which S G S = X. With G = L L', it is inverse(L') sqrt(L' X L) inverse(L).
std::optional<symmetric_spectrum> geometric_mean(const dense& of_draws, dense of_gradients) {
  if (!factor_cholesky(of_gradients)) return std::nullopt;
  const dense factor(of_gradients, triangle::lower);
  symmetric_spectrum inner = decompose_symmetric(factor.transposed() * (of_draws * factor));
  for (std::size_t j = 0; j < factor.cols; ++j) {
    if (!(inner.values(j, 0) > 0)) return std::nullopt;
    const double fourth_root = std::sqrt(std::sqrt(inner.values(j, 0)));
    for (double& entry : column_of(inner.vectors, j)) entry *= fourth_root;
  }
  solve_triangular(factor.transposed(), triangle::upper, inner.vectors);
  return decompose_symmetric(inner.vectors * inner.vectors.transposed());
}

}  // namespace

score_moments::score_moments(std::size_t dimension) : means_(2 * dimension), squares_(2 * dimension) {}

void score_moments::add(std::span<const double> position, std::span<const double> gradient) {
  const double share = 1.0 / static_cast<double>(++count_);
  std::size_t i = 0;
  for (const std::span<const double> values : {position, gradient}) {
    for (const double value : values) {
      const double deviation = value - means_[i];
      means_[i] += share * deviation;
      squares_[i++] += (1 - share) * deviation * deviation;
    }
  }
}

std::vector<double> score_moments::inverse_metric(std::span<const double> fallback) const {
  std::vector<double> inverse(fallback.begin(), fallback.end());
  for (std::size_t i = 0; i < inverse.size(); ++i) {
    if (!std::isfinite(squares_[i])) {
      throw std::runtime_error("The warm-up draws overflow. The posterior may be improper, or very wide.");
    }
    const double variance = std::sqrt(squares_[i] / squares_[inverse.size() + i]);
    if (variance > 0 && std::isfinite(variance))
      inverse[i] = std::clamp(variance, 1 / widest_variance, widest_variance);
  }
  return inverse;
}

score_history::score_history(std::size_t dimension)
    : dimension_(dimension),
      capacity_(std::min(most_history_draws, most_history_numbers / std::max<std::size_t>(1, 2 * dimension))) {}

void score_history::add(std::span<const double> position, std::span<const double> gradient) {
  if (capacity_ == 0) return;
  const std::size_t start = added_++ % capacity_ * 2 * dimension_;
  ring_.resize(std::max(ring_.size(), start + 2 * dimension_));
  std::copy(gradient.begin(), gradient.end(), std::copy(position.begin(), position.end(), &ring_[start]));
}

std::pair<dense, dense> score_history::rescaled(std::size_t count, std::span<const double> diagonal) const {
  std::vector<double> scale(diagonal.begin(), diagonal.end());
  for (double& entry : scale) entry = std::sqrt(entry);
  dense draws = dense::uninitialized(dimension_, count);
  dense gradients = dense::uninitialized(dimension_, count);
  for (std::size_t j = 0; j < count; ++j) {
    const double* stored = &ring_[(added_ - count + j) % capacity_ * 2 * dimension_];
    for (std::size_t i = 0; i < dimension_; ++i) {
      draws(i, j) = stored[i] / scale[i];
      gradients(i, j) = stored[dimension_ + i] * scale[i];
    }
  }
  centre_rows(draws);
  centre_rows(gradients);
  return {std::move(draws), std::move(gradients)};
}

metric_correction score_history::correction(std::size_t count, std::span<double> diagonal) const {
  count = std::min({count, added_, capacity_});
  const std::size_t rank = std::min(most_directions(dimension_), count / 2);
  if (rank == 0 || dimension_ == 1) return {};

  // One stiff direction shrinks every entry of the diagonal, so that all the other directions would seem to be off.
  if (rank < dimension_) {
    const auto [draws, gradients] = rescaled(count, diagonal);
    const dense worst = worst_subspace(draws, gradients, rank);
    const double usual = std::sqrt(scatter_outside(worst, draws) / scatter_outside(worst, gradients));
    for (double& entry : diagonal) entry *= std::isnormal(usual) ? usual : 1;
  }

  const auto [draws, gradients] = rescaled(count, diagonal);
  const dense basis = rank == dimension_ ? dense::identity(rank) : worst_subspace(draws, gradients, rank);
  const std::optional<symmetric_spectrum> spectrum =
      geometric_mean(scatter_of(basis.transposed() * draws), scatter_of(basis.transposed() * gradients));
  if (!spectrum) return {};
  const dense directions = basis * spectrum->vectors;
  metric_correction found;
  for (std::size_t j = 0; j < rank; ++j) {
    const double variance = spectrum->values(j, 0);
    const std::span<const double> direction = column_of(directions, j);
    if (!(variance > 0 && std::isfinite(variance) && all_finite(direction))) return {};
    if (std::max(variance, 1 / variance) < least_misfit) continue;
    found.variances.push_back(variance);
    found.directions.insert(found.directions.end(), direction.begin(), direction.end());
  }
  return found;
}

}  // namespace stan_math_like::detail
