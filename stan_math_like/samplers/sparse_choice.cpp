// Costs are in tenths of a nanosecond, roughly, like those of a replay.
#include "stan_math_like/samplers/sparse_choice.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "stan_math_like/linalg/sparse_cholesky.hpp"
#include "stan_math_like/model/vectors.hpp"
#include "stan_math_like/replay/hessian_query.hpp"
#include "stan_math_like/samplers/fisher_metric.hpp"

namespace stan_math_like::detail {
namespace {

constexpr double cost_of_coordinate = 25, cost_of_direction = 6, cost_of_term = 12;
constexpr std::size_t most_hessians = 12, least_hessians = 2;
constexpr std::size_t most_entries_for_each = 200, most_hessian_products = 500;
constexpr std::size_t tuning_transitions = 8, measured_transitions = 24;
/// The present metric would still improve, and a short trial misses how slowly a scale parameter moves.
constexpr double least_gain = 2;

struct mean_curvature {
  sparse_hessian hessian;
  double gradient_cost = 0;
};

/// Over draws that are evenly spread. Their products cost at most about as much as the draws did.
std::optional<mean_curvature> mean_hessian(const model& target, const sparse_evidence& seen,
                                           sparse_findings& findings) {
  sparse_hessian next;
  hessian_query asked{.point = seen.draws.back().position,
                      .whole = &next,
                      .kind = findings.leaves_out_sums ? tangent_kind::local : tangent_kind::exact,
                      .most_entries = most_entries_for_each * target.dimension(),
                      .most_products = most_hessian_products};
  if (!target.differentiate_twice(asked, {})) {
    if (asked.is_too_dense && !std::exchange(findings.leaves_out_sums, true))
      return mean_hessian(target, seen, findings);
    findings.is_hopeless = asked.is_too_dense;
    return std::nullopt;
  }
  mean_curvature mean{next, 0.5 * static_cast<double>(asked.cost)};
  const double affordable =
      seen.steps * static_cast<double>(seen.draws.size()) / (2.5 * static_cast<double>(next.products));
  const std::size_t wanted = std::clamp(static_cast<std::size_t>(affordable), least_hessians, most_hessians);
  double count = 1;
  for (std::size_t k = 1; k < wanted; ++k) {
    asked.point = seen.draws[seen.draws.size() - 1 - k * seen.draws.size() / wanted].position;
    // Another path through the model may have another pattern.
    if (!target.differentiate_twice(asked, {}) || next.starts != mean.hessian.starts || next.rows != mean.hessian.rows)
      continue;
    add_multiple(1 / ++count, difference_of(next.values, mean.hessian.values), mean.hessian.values);
  }
  return mean;
}

std::vector<double> spreads_of(std::span<const density_point> draws) {
  const auto count = static_cast<double>(draws.size());
  std::vector<double> mean(draws[0].position.size()), spreads(mean.size());
  for (const density_point& draw : draws) add_multiple(1 / count, draw.position, mean);
  for (const density_point& draw : draws) {
    for (std::size_t i = 0; i < mean.size(); ++i) spreads[i] += std::pow(draw.position[i] - mean[i], 2) / count;
  }
  for (double& spread : spreads) spread = std::sqrt(spread);
  return spreads;
}

/// Neighbours in the order then seldom wait for one another, and have equal counts of terms, which a processor
/// foresees.
sparse_basis in_quick_order(const sparse_basis& basis, std::size_t dimension) {
  const auto first_term = [&](std::size_t place) { return place == 0 ? 0 : basis.ends[place - 1]; };
  std::vector<std::size_t> level(dimension), places(basis.order.size());
  std::iota(places.begin(), places.end(), std::size_t{0});
  for (const std::size_t place : places) {
    for (std::size_t k = first_term(place); k < basis.ends[place]; ++k)
      level[basis.sources[k]] = std::max(level[basis.sources[k]], level[basis.order[place]] + 1);
  }
  std::ranges::stable_sort(places, {}, [&](std::size_t place) {
    return std::pair(level[basis.order[place]], basis.ends[place] - first_term(place));
  });
  sparse_basis sorted;
  for (const std::size_t place : places) {
    for (std::size_t k = first_term(place); k < basis.ends[place]; ++k)
      sorted.add_term(basis.order[place], basis.sources[k], basis.weights[k]);
  }
  return sorted;
}

/// Without the terms that would change their coordinate very little, judged by the `spreads` of the plain ones.
std::optional<sparse_basis> basis_for(sparse_hessian hessian, std::span<const double> spreads, std::size_t most_terms) {
  // No direction is so much wider than the draws, and a flat one would leave a pivot of zero.
  constexpr double widest = 1e3;
  constexpr double least_effect = 0.015;
  for (std::size_t j = 0; j < spreads.size(); ++j) {
    double& entry = hessian.values[hessian.starts[j]];
    entry = -std::fabs(entry) - 1 / (widest * spreads[j] * spreads[j]);
  }
  const std::optional<sparse_factor> factor = factor_curvature(hessian, most_terms, upward_curvature::is_turned_down);
  if (!factor) return std::nullopt;
  const sparse_basis& whole = factor->basis;
  sparse_basis kept;
  for (std::size_t place = 0, k = 0; place < whole.order.size(); ++place) {
    const double least = least_effect / std::sqrt(factor->precisions[whole.order[place]]);
    for (; k < whole.ends[place]; ++k) {
      if (std::fabs(whole.weights[k]) * spreads[whole.sources[k]] > least)
        kept.add_term(whole.order[place], whole.sources[k], whole.weights[k]);
    }
  }
  return in_quick_order(kept, spreads.size());
}

/// The effective share of the draws of the slowest coordinates, were each a first-order autoregression.
double mobility_of(std::span<const density_point> draws, std::span<const double> spreads) {
  std::vector<double> jumps(spreads.size());
  for (std::size_t n = 1; n < draws.size(); ++n) {
    for (std::size_t i = 0; i < jumps.size(); ++i)
      jumps[i] += std::pow((draws[n].position[i] - draws[n - 1].position[i]) / spreads[i], 2);
  }
  // The very slowest is mostly chance.
  constexpr int slowest = 4;
  std::ranges::partial_sort(jumps, jumps.begin() + slowest);
  const double jump =
      std::accumulate(jumps.begin(), jumps.begin() + slowest, 0.0) / slowest / static_cast<double>(draws.size() - 1);
  return jump / std::max(2.0, 4 - jump);
}

double step_cost(const metric& geometry, double gradient_cost) {
  const auto directions = static_cast<double>(geometry.correction().variances.size());
  return gradient_cost +
         static_cast<double>(geometry.dimension()) * (cost_of_coordinate + cost_of_direction * directions) +
         cost_of_term * static_cast<double>(geometry.basis().weights.size());
}

void fit_in_basis(std::span<const density_point> draws, metric& geometry) {
  score_moments moments(geometry.dimension());
  score_history history(geometry.dimension());
  for (density_point draw : draws) {
    geometry.basis().to_basis(draw.position);
    geometry.basis().gradient_to_basis(draw.gradient);
    moments.add(draw.position, draw.gradient);
    history.add(draw.position, draw.gradient);
  }
  std::vector<double> inverse = moments.inverse_metric(geometry.inverse());
  geometry.set_correction(history.correction(draws.size(), inverse));
  geometry.set_inverse(std::move(inverse));
}

/// Appends its measured draws, and gives the mean of their steps. Nothing once it has taken over `most_steps`.
std::optional<double> run_trial(const adaptation_settings& settings, double step_size, double most_steps, nuts& sampler,
                                std::vector<density_point>& draws) {
  constexpr int deepest = 10;
  double all_steps = 0, measured_steps = 0;
  step_size = 0.5 * sampler.search_step_size(step_size);
  for (std::size_t n = 0; n < tuning_transitions + measured_transitions; ++n) {
    const transition_report report = sampler.transition(step_size, deepest);
    if ((all_steps += report.leapfrog_steps) > most_steps) return std::nullopt;
    step_size *= std::exp((n < tuning_transitions ? 0.8 : 0.3) * (report.symmetric_accept_stat - settings.delta));
    if (n < tuning_transitions) continue;
    measured_steps += report.leapfrog_steps;
    const phase_point& here = sampler.current();
    draws.push_back(
        {{here.position.begin(), here.position.end()}, {here.gradient.begin(), here.gradient.end()}, here.log_density});
  }
  return measured_steps / measured_transitions;
}

}  // namespace

std::optional<std::vector<density_point>> choose_sparse_metric(const sparse_evidence& seen,
                                                               const adaptation_settings& settings, nuts& sampler,
                                                               metric& geometry, sparse_findings& findings) {
  // Even a perfect metric takes about 2 D^(1/4) steps.
  const bool is_quick = seen.steps < 6 * std::pow(static_cast<double>(geometry.dimension()), 0.25);
  if (seen.draws.size() < most_hessians || (is_quick && geometry.basis().empty())) return std::nullopt;
  const std::vector<double> spreads = spreads_of(seen.draws);
  if (!std::ranges::all_of(spreads, [](double x) { return std::isnormal(x * x); })) return std::nullopt;
  const std::optional<mean_curvature> mean = mean_hessian(sampler.target(), seen, findings);
  if (!mean) return std::nullopt;
  const double present_cost = step_cost(geometry, mean->gradient_cost);
  constexpr double dearest_step = 30;
  std::optional<sparse_basis> basis =
      basis_for(mean->hessian, spreads, static_cast<std::size_t>(dearest_step * present_cost / cost_of_term));
  if (!basis || basis->empty()) return std::nullopt;
  std::vector<density_point> draws(seen.draws.begin(), seen.draws.end());
  if (!geometry.basis().empty()) {
    geometry.set_basis(std::move(*basis));
    return draws;
  }

  metric present = geometry;
  geometry.set_basis(std::move(*basis));
  fit_in_basis(draws, geometry);
  const double dearer = step_cost(geometry, mean->gradient_cost) / present_cost;
  const double most_steps = 2 * (tuning_transitions + measured_transitions) * seen.steps / dearer;
  const std::optional<double> steps = run_trial(settings, seen.step_size, most_steps, sampler, draws);
  findings.gain = 0;
  if (steps) {
    const std::vector<double> pooled = spreads_of(draws);
    const std::size_t count = std::min(measured_transitions, seen.draws.size());
    findings.gain = mobility_of(std::span(draws).last(count), pooled) / mobility_of(seen.draws.last(count), pooled) *
                    seen.steps / (*steps * dearer);
  }
  if (findings.gain > least_gain) return draws;
  geometry = std::move(present);
  return std::nullopt;
}

}  // namespace stan_math_like::detail
