#include "stan_math_like/diagnostics/psis.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>

#include "stan_math_like/host/each.hpp"

namespace stan_math_like::detail {
namespace {

struct pareto_fit {
  double shape;
  double scale;
};

constexpr std::size_t rates_together = 8;

double sum_of_log1p(double rate, const std::vector<double>& excesses) {
  double sum = 0;
  for (const double excess : excesses) sum += std::log1p(-rate * excess);
  return sum;
}

/// The same for several rates, as logarithms of products. Those lose the digits of a sum near 0, and may overflow.
void sums_of_log1p(const double* rates, const std::vector<double>& excesses, double* sums) {
  constexpr std::size_t factors = 64;
  std::fill_n(sums, rates_together, 0);
  for (std::size_t first = 0; first < excesses.size(); first += factors) {
    double products[rates_together] = {1, 1, 1, 1, 1, 1, 1, 1};
    for (std::size_t i = first; i < std::min(first + factors, excesses.size()); ++i) {
#pragma GCC unroll 8
      for (std::size_t k = 0; k < rates_together; ++k) products[k] *= 1 - rates[k] * excesses[i];
    }
    for (std::size_t k = 0; k < rates_together; ++k) sums[k] += std::log(products[k]);
  }
  for (std::size_t k = 0; k < rates_together; ++k) {
    if (!std::isfinite(sums[k]) || std::fabs(sums[k]) < 0.1) sums[k] = sum_of_log1p(rates[k], excesses);
  }
}

/// Zhang and Stephens (2009): the posterior mean of `-shape / scale` over a grid. `excesses` must rise.
pareto_fit fit_pareto(const std::vector<double>& excesses, const std::vector<double>& grid) {
  const auto count = static_cast<double>(excesses.size());
  const double quartile = excesses[(excesses.size() + 2) / 4 - 1];
  std::vector<double> rates(grid.size() + rates_together);
  std::vector<double> fits(rates.size());
  for (std::size_t j = 0; j < rates.size(); ++j) {
    rates[j] = 1 / excesses.back() + grid[std::min(j, grid.size() - 1)] / quartile;
  }
  for (std::size_t j = 0; j < grid.size(); j += rates_together) sums_of_log1p(&rates[j], excesses, &fits[j]);
  fits.resize(grid.size());
  for (std::size_t j = 0; j < grid.size(); ++j) {
    const double shape = fits[j] / count;
    fits[j] = count * (std::log(-rates[j] / shape) - shape - 1);
  }
  const double best = *std::max_element(fits.begin(), fits.end());
  for (double& fit : fits) fit = std::exp(fit - best);
  const double rate =
      std::inner_product(fits.begin(), fits.end(), rates.begin(), 0.0) / std::accumulate(fits.begin(), fits.end(), 0.0);
  std::fill_n(rates.begin(), rates_together, rate);
  sums_of_log1p(rates.data(), excesses, fits.data());
  const double shape = fits[0] / count;
  // The paper's weak prior: ten more observations with a shape of one half.
  return {(count * shape + 5) / (count + 10), -shape / rate};
}

}  // namespace

pareto_tail::pareto_tail(std::size_t sample_size) {
  const auto count = static_cast<double>(sample_size);
  const auto length = static_cast<int>(std::ceil(std::min(0.2 * count, 3 * std::sqrt(count))));
  for (int i = 0; i < length; ++i) log_shares_.push_back(std::log1p(-(i + 0.5) / length));
  const int points = 30 + static_cast<int>(std::sqrt(length));
  for (int j = 0; j < points; ++j) grid_.push_back((1 - std::sqrt(points / (j + 0.5))) / 3);
}

double pareto_tail::smooth(std::span<double> ratios, double cutoff) const {
  constexpr std::size_t shortest_tail = 5;
  if (length() < shortest_tail || ratios.front() == ratios.back()) return std::nan("");
  std::vector<double> excesses(length());
  for (std::size_t i = 0; i < length(); ++i) excesses[i] = ratios[i] - cutoff;
  const pareto_fit fit = fit_pareto(excesses, grid_);
  if (!std::isfinite(fit.shape) || !std::isfinite(fit.scale)) return std::nan("");

  std::vector<double> growths(length() + each_granule);
  for (std::size_t i = 0; i < length(); ++i) growths[i] = -fit.shape * log_shares_[i];
  if (std::fabs(fit.shape) < 1e-3) {
    for (double& growth : growths) growth = std::expm1(growth);
  } else {
    routine_for_each(op::exp)(growths.data(), length());
    for (double& growth : growths) growth -= 1;
  }
  const double factor = fit.scale / fit.shape;
  for (std::size_t i = 0; i < length(); ++i) ratios[i] = std::min(1.0, cutoff + factor * growths[i]);
  return fit.shape;
}

smoothed_weights smooth_importance_ratios(std::span<const double> log_ratios) {
  std::vector<std::size_t> rising;
  for (std::size_t i = 0; i < log_ratios.size(); ++i) {
    if (std::isfinite(log_ratios[i])) rising.push_back(i);
  }
  if (rising.empty()) throw std::runtime_error("The model rejects every draw of the approximation.");
  std::stable_sort(rising.begin(), rising.end(), [&](auto a, auto b) { return log_ratios[a] < log_ratios[b]; });

  smoothed_weights result{std::vector<double>(log_ratios.size()), std::nan("")};
  std::vector<double>& weights = result.weights;
  for (const std::size_t i : rising) weights[i] = std::exp(log_ratios[i] - log_ratios[rising.back()]);

  const pareto_tail tail(rising.size());
  if (tail.length() == rising.size()) return result;
  const std::span<const std::size_t> places = std::span(rising).last(tail.length());
  std::vector<double> ratios;
  for (const std::size_t i : places) ratios.push_back(weights[i]);
  result.pareto_k = tail.smooth(ratios, weights[rising[rising.size() - tail.length() - 1]]);
  for (std::size_t i = 0; i < places.size(); ++i) weights[places[i]] = ratios[i];
  return result;
}

}  // namespace stan_math_like::detail
