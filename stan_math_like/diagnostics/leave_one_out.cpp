#include "stan_math_like/diagnostics/leave_one_out.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "stan_math_like/diagnostics/autocovariance.hpp"
#include "stan_math_like/host/each.hpp"

namespace stan_math_like::detail {
namespace {

constexpr double unbounded_value = std::numeric_limits<double>::infinity();

/// A row is cut back to its tail and the cutoff once it holds half as many again.
std::size_t room_for_row(const pareto_tail& tail) {
  return (tail.length() + 1) * 3 / 2 + loo_rows::most_at_once + each_granule;
}

/// The sum of `exp(sign * (x - origin))`. Overwrites the values, and the granule after them.
double sum_of_exp(double* values, std::size_t count, double origin, double sign) {
  for (std::size_t i = 0; i < count; i += each_granule) {
#pragma GCC unroll 8
    for (std::size_t k = 0; k < each_granule; ++k) values[i + k] = sign * (values[i + k] - origin);
  }
  routine_for_each(op::exp)(values, count);
  return sum_of_terms(count, [&](std::size_t i) { return values[i]; });
}

/// Splits at the median of three, and returns where that ends up. It has no branch on a comparison of draws, which a
/// processor could not foresee.
double* split_at_pivot(double* first, double* end) {
  double *middle = first + (end - first) / 2, *last = end - 1;
  const double low = std::min(*first, *middle), high = std::max(*first, *middle);
  const double pivot = std::max(low, std::min(high, *last));
  *first = std::min(low, *last);
  *middle = std::max(high, *last);
  double* border = first;
  for (double* next = first; next != last; ++next) {
    const double value = *next;
    *next = *border;
    *border = value;
    border += static_cast<std::ptrdiff_t>(value < pivot);
  }
  *last = *border;
  *border = pivot;
  return border;
}

/// Many ties would make the splits uneven, so after this many the standard library finishes.
constexpr int most_splits = 16;

/// As std::nth_element.
void place_nth(double* first, double* nth, double* end) {
  for (int splits = 0; end - first > 3 && splits < most_splits; ++splits) {
    double* const border = split_at_pivot(first, end);
    if (border == nth) return;
    first = border < nth ? border + 1 : first;
    end = border < nth ? end : border;
  }
  std::nth_element(first, nth, end);
}

void sort_draws(double* first, double* end, int splits = 0) {
  if (splits == most_splits) return std::sort(first, end);
  if (end - first > 12) {
    double* const border = split_at_pivot(first, end);
    sort_draws(first, border, splits + 1);
    return sort_draws(border + 1, end, splits + 1);
  }
  for (double* next = first; next != end; ++next) {
    double carried = *next;
    for (double* place = first; place != next; ++place) {
      const double there = *place;
      *place = std::min(there, carried);
      carried = std::max(carried, there);
    }
    *next = carried;
  }
}

}  // namespace

loo_rows::loo_rows(std::size_t rows, std::size_t draws)
    : draws_(draws),
      tail_(draws),
      room_(room_for_row(tail_)),
      sums_(rows, {.greatest = -unbounded_value, .threshold = unbounded_value}),
      least_(std::make_unique<double[]>(rows * room_)) {}

std::size_t loo_rows::bytes_per_row(std::size_t draws) {
  return sizeof(row_sums) + sizeof(double) * room_for_row(pareto_tail(draws));
}

bool loo_rows::add(std::size_t row, std::span<const double> log_lik) {
  if (!std::isfinite(sum_of_terms(log_lik.size(), [&](std::size_t i) { return log_lik[i]; }))) return false;
  row_sums& sums = sums_[row];
  double* const held = &least_[row * room_];
  double all[most_at_once + each_granule] = {}, others[most_at_once + each_granule] = {};
  std::size_t held_count = sums.held, other_count = 0;
  double greatest = sums.greatest;
  const double threshold = sums.threshold;
  for (std::size_t i = 0; i < log_lik.size(); ++i) {
    const double value = all[i] = held[held_count] = others[other_count] = log_lik[i];
    const auto is_low = static_cast<std::size_t>(value < threshold);
    held_count += is_low;
    other_count += 1 - is_low;
    greatest = std::max(greatest, value);
  }
  if (greatest > sums.greatest) sums.likelihoods *= std::exp(sums.greatest - greatest);
  sums.greatest = greatest;
  sums.likelihoods += sum_of_exp(all, log_lik.size(), greatest, 1);
  sums.ratios += sum_of_exp(others, other_count, threshold, -1);
  sums.held = held_count;
  if (held_count + most_at_once + each_granule > room_) keep_least(sums, held);
  return true;
}

void loo_rows::keep_least(row_sums& sums, double* held) const {
  const std::size_t kept = tail_.length() + 1;
  place_nth(held, held + kept - 1, held + sums.held);
  const double threshold = held[kept - 1];
  sums.ratios *= std::exp(threshold - sums.threshold);
  sums.ratios += sum_of_exp(held + kept, sums.held - kept, threshold, -1);
  sums.threshold = threshold;
  sums.held = kept;
}

loo_estimate loo_rows::finish(std::size_t row) {
  row_sums& sums = sums_[row];
  double* const held = &least_[row * room_];
  const std::size_t length = tail_.length();
  keep_least(sums, held);
  sort_draws(held, held + length);
  const double least = held[0];

  // Ratios are relative to the greatest, which is that of the least likely draw.
  std::vector<double> weights(length + each_granule);
  for (std::size_t i = 0; i < length; ++i) weights[i] = least - held[length - 1 - i];
  routine_for_each(op::exp)(weights.data(), length);
  const double cutoff = std::exp(least - sums.threshold);
  const double shape = tail_.smooth(std::span(weights).first(length), cutoff);
  const double all_weights = cutoff * (1 + sums.ratios) + sum_of_terms(length, [&](auto i) { return weights[i]; });

  // A ratio that was not smoothed, times its likelihood, is the least likelihood.
  double log_weighted = std::log(static_cast<double>(draws_));
  if (!std::isnan(shape)) {
    routine_for_each(op::log)(weights.data(), length);
    double top = 0;
    for (std::size_t i = 0; i < length; ++i) top = std::max(top, weights[i] += held[length - 1 - i] - least);
    const double unsmoothed = static_cast<double>(draws_ - length) * std::exp(-top);
    log_weighted = top + std::log(unsmoothed + sum_of_exp(weights.data(), length, top, 1));
  }
  const double elpd = least + (log_weighted - std::log(all_weights));
  const double within_sample = sums.greatest + std::log(sums.likelihoods / static_cast<double>(draws_));
  return {elpd, within_sample - elpd, std::isnan(shape) ? unbounded_value : shape};
}

total_with_error sum_over_rows(std::span<const double> pointwise) {
  const auto count = static_cast<double>(pointwise.size());
  const auto total = static_cast<double>(std::accumulate(pointwise.begin(), pointwise.end(), 0.0L));
  const double squares =
      sum_of_terms(pointwise.size(), [&](std::size_t i) { return std::pow(pointwise[i] - total / count, 2); });
  return {total, std::sqrt(count * squares / (count - 1))};
}

double greatest_reliable_k(std::size_t draws) { return std::min(1 - 1 / std::log10(static_cast<double>(draws)), 0.7); }

}  // namespace stan_math_like::detail
