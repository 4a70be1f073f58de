#include "stan_math_like/diagnostics/diagnostics.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>
#include <utility>

#include "stan_math_like/diagnostics/autocovariance.hpp"

namespace stan_math_like::detail {
namespace {

using series = std::span<const double>;
/// Values in rising order, each with its place among the draws.
using ranking = std::vector<std::pair<double, std::size_t>>;

constexpr double undefined_figure = std::numeric_limits<double>::quiet_NaN();
constexpr std::size_t least_draws = 4;

double mean_of(series x) { return std::accumulate(x.begin(), x.end(), 0.0) / static_cast<double>(x.size()); }

double variance_of(series x) {
  const double centre = mean_of(x);
  double squares = 0;
  for (const double value : x) squares += (value - centre) * (value - centre);
  return squares / (static_cast<double>(x.size()) - 1);
}

/// Newton's method from the centre never overshoots, as the distribution function is convex on the left.
double lower_normal_quantile(double probability, double above) {
  for (double z = above;;) {
    const double density = std::exp(-0.5 * z * z) * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
    const double step = (0.5 * std::erfc(-z / std::numbers::sqrt2) - probability) / density;
    z -= step;
    if (std::fabs(step) < 1e-9) return z;
  }
}

ranking rank_draws(series x) {
  ranking sorted(x.size());
  for (std::size_t i = 0; i < x.size(); ++i) sorted[i] = {x[i], i};
  std::sort(sorted.begin(), sorted.end(), [](const auto& a, const auto& b) { return a.first < b.first; });
  return sorted;
}

/// Linear interpolation between order statistics.
double quantile_of(const ranking& sorted, double probability) {
  const double place = probability * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<std::size_t>(place);
  const double low = sorted[below].first;
  const double high = sorted[std::min(below + 1, sorted.size() - 1)].first;
  return low == high ? low : low + (place - static_cast<double>(below)) * (high - low);
}

/// Ranks the distances from the median. They rise on either side of it, so a merge sorts them.
ranking fold(ranking sorted) {
  const std::size_t half = sorted.size() / 2;
  const double median = (sorted[half - 1].first + sorted[half].first) / 2;
  for (auto& entry : sorted) entry.first = std::fabs(entry.first - median);
  std::reverse(sorted.begin(), sorted.begin() + half);
  std::inplace_merge(sorted.begin(), sorted.begin() + half, sorted.end(),
                     [](const auto& a, const auto& b) { return a.first < b.first; });
  return sorted;
}

/// Ties share their mean rank.
std::vector<double> rank_normalise(const ranking& sorted, series scores) {
  std::vector<double> normal(sorted.size());
  for (std::size_t first = 0, end = 0; first < sorted.size(); first = end) {
    while (end < sorted.size() && sorted[end].first == sorted[first].first) ++end;
    for (std::size_t i = first; i < end; ++i) normal[sorted[i].second] = scores[first + end - 1];
  }
  return normal;
}

struct variance_parts {
  double within;
  double pooled;
};

variance_parts analyse_variance(series x, std::size_t length) {
  std::vector<double> means;
  std::vector<double> variances;
  for (; !x.empty(); x = x.subspan(length)) {
    means.push_back(mean_of(x.first(length)));
    variances.push_back(variance_of(x.first(length)));
  }
  const double within = mean_of(variances);
  return {within, within * (1 - 1 / static_cast<double>(length)) + variance_of(means)};
}

double scale_reduction(series x, std::size_t length) {
  const variance_parts variance = analyse_variance(x, length);
  return std::sqrt(variance.pooled / variance.within);
}

/// Geyer's initial monotone sequence estimator.
double effective_size(series x, std::size_t length) {
  const auto count = static_cast<double>(x.size());
  if (std::adjacent_find(x.begin(), x.end(), std::not_equal_to<>()) == x.end()) return count;
  const variance_parts variance = analyse_variance(x, length);
  autocovariance covariance(x, length);
  const auto correlation = [&](std::size_t lag) { return 1 - (variance.within - covariance(lag)) / variance.pooled; };

  double even = 1;
  double pair = even + correlation(1);
  double bound = pair;
  double time = -1;
  for (std::size_t lag = 2; lag + 2 < length && pair > 0; lag += 2) {
    bound = std::min(bound, pair);
    time += 2 * bound;
    even = correlation(lag);
    pair = even + correlation(lag + 1);
  }
  if (even > 0 || pair >= 0) time += even;
  return count / std::max(time, 1 / std::log10(count));
}

double effective_size_at_quantile(std::vector<double> x, std::size_t length, double quantile) {
  for (double& value : x) value = value <= quantile ? 1 : 0;
  return effective_size(x, length);
}

}  // namespace

summariser::summariser(std::size_t chains, std::size_t draws_per_chain, std::vector<double> probabilities)
    : chains_(chains), length_(draws_per_chain), probabilities_(std::move(probabilities)) {
  if (length_ < least_draws) return;
  const std::size_t count = chains_ * (length_ / 2) * 2;
  normal_scores_.resize(2 * count - 1);
  for (std::size_t i = count - 1; i-- > 0;) {
    const double rank = 1 + 0.5 * static_cast<double>(i);
    const double probability = (rank - 0.375) / (static_cast<double>(count) + 0.25);
    normal_scores_[i] = lower_normal_quantile(probability, normal_scores_[i + 1]);
    normal_scores_[2 * count - 2 - i] = -normal_scores_[i];
  }
}

/// The middle draw of a chain of odd length is left out.
std::vector<double> summariser::split_chains(series draws) const {
  std::vector<double> halves;
  halves.reserve(draws.size());
  for (; !draws.empty(); draws = draws.subspan(length_)) {
    for (const series half : {draws.first(length_ / 2), draws.first(length_).last(length_ / 2)}) {
      halves.insert(halves.end(), half.begin(), half.end());
    }
  }
  return halves;
}

variable_summary summariser::operator()(series draws) const {
  constexpr double none = undefined_figure;
  variable_summary summary{mean_of(draws), none, none, std::vector(probabilities_.size(), none), none, none, none};
  if (draws.empty() || std::any_of(draws.begin(), draws.end(), [](double x) { return std::isnan(x); })) return summary;

  const ranking sorted = rank_draws(draws);
  const bool constant = sorted.front().first == sorted.back().first;
  summary.sd = constant ? 0 : std::sqrt(variance_of(draws));
  for (std::size_t i = 0; i < probabilities_.size(); ++i) summary.quantiles[i] = quantile_of(sorted, probabilities_[i]);
  if (length_ < least_draws || !std::isfinite(summary.mean)) return summary;

  const std::size_t half = length_ / 2;
  const std::vector<double> split = split_chains(draws);
  const ranking split_sorted = split.size() == draws.size() ? sorted : rank_draws(split);
  const std::vector<double> normal = rank_normalise(split_sorted, normal_scores_);
  summary.mean_error = summary.sd / std::sqrt(effective_size(split, half));
  summary.bulk_ess = effective_size(normal, half);
  summary.tail_ess = std::min(effective_size_at_quantile(split, half, quantile_of(sorted, 0.05)),
                              effective_size_at_quantile(split, half, quantile_of(sorted, 0.95)));
  summary.r_hat = std::fmax(scale_reduction(normal, half),
                            scale_reduction(rank_normalise(fold(split_sorted), normal_scores_), half));
  return summary;
}

double energy_fraction(series energies) {
  double jumps = 0;
  for (std::size_t i = 1; i < energies.size(); ++i) jumps += std::pow(energies[i] - energies[i - 1], 2);
  return jumps / (static_cast<double>(energies.size()) - 1) / variance_of(energies);
}

}  // namespace stan_math_like::detail
