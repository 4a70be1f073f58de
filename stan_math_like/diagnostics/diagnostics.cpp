#include "stan_math_like/diagnostics/diagnostics.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>
#include <numeric>
#include <utility>

#include "stan_math_like/diagnostics/autocovariance.hpp"

namespace stan_math_like::detail {
namespace {

using series = std::span<const double>;
struct ranked {
  double value;
  std::size_t place;  // Among the draws.
};
/// In rising order.
using ranking = std::vector<ranked>;

constexpr double undefined_figure = std::numeric_limits<double>::quiet_NaN();
constexpr std::size_t least_draws = 4;

double mean_of(series x) {
  return sum_of_terms(x.size(), [&](std::size_t i) { return x[i]; }) / static_cast<double>(x.size());
}

double variance_of(series x) {
  const double centre = mean_of(x);
  return sum_of_terms(x.size(), [&](std::size_t i) { return (x[i] - centre) * (x[i] - centre); }) /
         (static_cast<double>(x.size()) - 1);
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

/// Comparisons of draws are tosses of a coin, which a processor cannot foresee. So two passes of counting order the
/// draws by which of 2^20 even steps of their range they fall in, and only those that share a step are compared.
ranking rank_draws(series x) {
  constexpr std::uint32_t radix = 1024;
  double least = x[0], greatest = x[0];
  for (const double value : x) least = std::min(least, value), greatest = std::max(greatest, value);
  const double scale = (radix * radix - 1) / (greatest - least);
  const bool has_steps = std::isnormal(scale);
  const auto step_of = [&](double value) {
    return has_steps ? static_cast<std::uint32_t>((value - least) * scale) : 0;
  };

  std::array<std::size_t, radix> fine{}, coarse{};
  for (const double value : x) ++fine[step_of(value) % radix], ++coarse[step_of(value) / radix];
  for (auto* counts : {&fine, &coarse}) std::exclusive_scan(counts->begin(), counts->end(), counts->begin(), 0UL);
  ranking partly(x.size()), sorted(x.size());
  for (std::size_t i = 0; i < x.size(); ++i) partly[fine[step_of(x[i]) % radix]++] = {x[i], i};
  for (const ranked& entry : partly) sorted[coarse[step_of(entry.value) / radix]++] = entry;

  const auto is_less = [](const ranked& a, const ranked& b) { return a.value < b.value; };
  for (auto next = sorted.begin(); (next = std::is_sorted_until(next, sorted.end(), is_less)) != sorted.end();) {
    auto first = next;
    const std::uint32_t step = step_of(next->value);
    while (first != sorted.begin() && step_of(first[-1].value) == step) --first;
    while (next != sorted.end() && step_of(next->value) == step) ++next;
    std::sort(first, next, is_less);
  }
  return sorted;
}

/// Linear interpolation between order statistics.
double quantile_of(const ranking& sorted, double probability) {
  const double place = probability * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<std::size_t>(place);
  const double low = sorted[below].value;
  const double high = sorted[std::min(below + 1, sorted.size() - 1)].value;
  return low == high ? low : low + (place - static_cast<double>(below)) * (high - low);
}

/// Ranks the distances from the median. They rise on either side of it, so a merge sorts them.
ranking fold(const ranking& sorted) {
  const double median = (sorted[sorted.size() / 2 - 1].value + sorted[sorted.size() / 2].value) / 2;
  ranking folded(sorted.size());
  std::size_t ends[] = {0, sorted.size() - 1};
  for (std::size_t k = folded.size(); k-- > 0;) {
    const double below = std::fabs(sorted[ends[0]].value - median), above = std::fabs(sorted[ends[1]].value - median);
    const std::size_t side = above > below ? 1 : 0;
    folded[k] = {std::max(below, above), sorted[ends[0] + side * (ends[1] - ends[0])].place};
    ends[0] += 1 - side;
    ends[1] -= side;
  }
  return folded;
}

/// Ties share their mean rank.
std::vector<double> rank_normalise(const ranking& sorted, series scores) {
  std::vector<double> normal(sorted.size());
  for (std::size_t i = 0; i < sorted.size(); ++i) normal[sorted[i].place] = scores[2 * i];
  const auto ties = [](const ranked& a, const ranked& b) { return a.value == b.value; };
  for (auto first = sorted.begin(); (first = std::adjacent_find(first, sorted.end(), ties)) != sorted.end();) {
    const auto end = std::find_if_not(first, sorted.end(), [&](const ranked& other) { return ties(*first, other); });
    const double score = scores[(first - sorted.begin()) + (end - sorted.begin()) - 1];
    for (; first != end; ++first) normal[first->place] = score;
  }
  return normal;
}

struct variance_parts {
  double within;
  double pooled;
};

variance_parts analyse_variance(autocovariance& covariance) {
  const double about_means = covariance(0);
  return {about_means / (1 - 1 / static_cast<double>(covariance.length())),
          about_means + variance_of(covariance.chain_means())};
}

double scale_reduction(autocovariance& covariance) {
  const variance_parts variance = analyse_variance(covariance);
  return std::sqrt(variance.pooled / variance.within);
}

/// Geyer's initial monotone sequence estimator.
double effective_size(autocovariance& covariance) {
  const auto count = static_cast<double>(covariance.count());
  const std::size_t length = covariance.length();
  const variance_parts variance = analyse_variance(covariance);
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

double effective_size(std::vector<double> x, std::size_t length) {
  if (std::adjacent_find(x.begin(), x.end(), std::not_equal_to<>()) == x.end()) return static_cast<double>(x.size());
  autocovariance covariance(std::move(x), length);
  return effective_size(covariance);
}

double effective_size_at_quantile(std::vector<double> x, std::size_t length, double quantile) {
  for (double& value : x) value = static_cast<double>(static_cast<int>(value <= quantile));
  return effective_size(std::move(x), length);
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
  const auto is_nan = [](double x) { return std::isnan(x); };
  if (draws.empty() || (is_nan(summary.mean) && std::ranges::any_of(draws, is_nan))) return summary;

  ranking sorted = rank_draws(draws);
  const bool constant = sorted.front().value == sorted.back().value;
  summary.sd = constant ? 0 : std::sqrt(variance_of(draws));
  for (std::size_t i = 0; i < probabilities_.size(); ++i) summary.quantiles[i] = quantile_of(sorted, probabilities_[i]);
  if (length_ < least_draws || !std::isfinite(summary.mean)) return summary;

  const std::size_t half = length_ / 2;
  std::vector<double> split = split_chains(draws);
  summary.tail_ess = std::min(effective_size_at_quantile(split, half, quantile_of(sorted, 0.05)),
                              effective_size_at_quantile(split, half, quantile_of(sorted, 0.95)));
  if (split.size() != draws.size()) sorted = rank_draws(split);
  summary.bulk_ess = static_cast<double>(split.size());
  summary.mean_error = summary.sd / std::sqrt(effective_size(std::move(split), half));
  if (sorted.front().value == sorted.back().value) return summary;

  autocovariance normal(rank_normalise(sorted, normal_scores_), half);
  autocovariance folded(rank_normalise(fold(sorted), normal_scores_), half);
  summary.r_hat = std::fmax(scale_reduction(normal), scale_reduction(folded));
  summary.bulk_ess = effective_size(normal);
  return summary;
}

double energy_fraction(series energies) {
  double jumps = 0;
  for (std::size_t i = 1; i < energies.size(); ++i) jumps += std::pow(energies[i] - energies[i - 1], 2);
  return jumps / (static_cast<double>(energies.size()) - 1) / variance_of(energies);
}

}  // namespace stan_math_like::detail
