#include "stan_math_like/diagnostics/psis.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>

namespace stan_math_like::detail {
namespace {

struct pareto_fit {
  double shape;
  double scale;
};

/// Zhang and Stephens (2009): the posterior mean of `-shape / scale` over a grid. `excesses` must rise.
pareto_fit fit_pareto(const std::vector<double>& excesses) {
  const auto count = static_cast<double>(excesses.size());
  const auto shape_at = [&](double rate) {
    double sum = 0;
    for (const double excess : excesses) sum += std::log1p(-rate * excess);
    return sum / count;
  };
  const int points = 30 + static_cast<int>(std::sqrt(count));
  const double quartile = excesses[(excesses.size() + 2) / 4 - 1];
  std::vector<double> rates(points);
  std::vector<double> fits(points);
  for (int j = 0; j < points; ++j) {
    rates[j] = 1 / excesses.back() + (1 - std::sqrt(points / (j + 0.5))) / (3 * quartile);
    const double shape = shape_at(rates[j]);
    fits[j] = count * (std::log(-rates[j] / shape) - shape - 1);
  }
  const double best = *std::max_element(fits.begin(), fits.end());
  for (double& fit : fits) fit = std::exp(fit - best);
  const double rate =
      std::inner_product(fits.begin(), fits.end(), rates.begin(), 0.0) / std::accumulate(fits.begin(), fits.end(), 0.0);
  const double shape = shape_at(rate);
  // The paper's weak prior: ten more observations with a shape of one half.
  return {(count * shape + 5) / (count + 10), -shape / rate};
}

}  // namespace

smoothed_weights smooth_importance_ratios(std::span<const double> log_ratios) {
  constexpr std::size_t shortest_tail = 5;
  std::vector<std::size_t> rising;
  for (std::size_t i = 0; i < log_ratios.size(); ++i) {
    if (std::isfinite(log_ratios[i])) rising.push_back(i);
  }
  if (rising.empty()) throw std::runtime_error("The model rejects every draw of the approximation.");
  std::stable_sort(rising.begin(), rising.end(), [&](auto a, auto b) { return log_ratios[a] < log_ratios[b]; });

  smoothed_weights result{std::vector<double>(log_ratios.size()), std::nan("")};
  std::vector<double>& weights = result.weights;
  for (const std::size_t i : rising) weights[i] = std::exp(log_ratios[i] - log_ratios[rising.back()]);

  const auto count = static_cast<double>(rising.size());
  const auto length = static_cast<std::size_t>(std::ceil(std::min(0.2 * count, 3 * std::sqrt(count))));
  if (length < shortest_tail) return result;
  const std::span<const std::size_t> tail = std::span(rising).last(length);
  const double cutoff = weights[rising[rising.size() - length - 1]];
  std::vector<double> excesses;
  for (const std::size_t i : tail) excesses.push_back(weights[i] - cutoff);
  const pareto_fit fit = fit_pareto(excesses);
  if (!std::isfinite(fit.shape) || !std::isfinite(fit.scale)) return result;

  result.pareto_k = fit.shape;
  for (std::size_t i = 0; i < length; ++i) {
    const double share = (static_cast<double>(i) + 0.5) / static_cast<double>(length);
    weights[tail[i]] = std::min(1.0, cutoff + fit.scale * std::expm1(-fit.shape * std::log1p(-share)) / fit.shape);
  }
  return result;
}

}  // namespace stan_math_like::detail
