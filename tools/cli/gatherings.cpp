// The evidence for a gathering is the likelihood ratio of a binomial: how much less likely it is that so many divergent
// draws lie beyond an edge, if they fall like the others. The best edge of the best of many columns scores by chance
// too, and the threshold allows for that.
#include "tools/cli/gatherings.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

namespace stan_math_like::detail::cli {
namespace {

struct scored_gathering {
  double evidence = 0;
  gathering place{};
};

/// Kullback and Leibler's, between two coins.
double coin_divergence(double p, double q) {
  return p * std::log(p / q) + (p < 1 ? (1 - p) * std::log((1 - p) / (1 - q)) : 0);
}

/// Of the low end of `sign` times the column. The edges are the divergent draws.
scored_gathering best_edge(const fit& run, std::size_t column, double sign) {
  std::vector<double> edges, others;
  for (const chain_draws& chain : run.chains) {
    const std::span<const double> divergent = sampler_column(chain, "divergent__");
    for (std::size_t i = 0; i < divergent.size(); ++i) {
      const double value = sign * chain.columns[column][i];
      if (std::isfinite(value)) (divergent[i] != 0 ? edges : others).push_back(value);
    }
  }
  // A chain that stays where it diverged shows that place once.
  std::ranges::sort(edges);
  std::vector<double> places = edges;
  places.erase(std::unique(places.begin(), places.end()), places.end());
  std::vector<double> counts(places.size() + 1);
  for (const double value : others) ++counts[std::ranges::lower_bound(places, value) - places.begin()];

  scored_gathering best;
  const auto all_places = static_cast<double>(places.size()), all_others = static_cast<double>(others.size());
  double below = 0;
  for (std::size_t k = 0; k < places.size(); ++k) {
    below += counts[k];
    const double found = static_cast<double>(k + 1) / all_places, usual = (below + 1) / (all_others + 2);
    const bool is_worth_telling = found >= 0.25 && found >= 2 * usual;
    const double evidence = is_worth_telling ? all_places * coin_divergence(found, usual) : 0;
    if (evidence <= best.evidence) continue;
    const auto beyond = static_cast<double>(std::ranges::upper_bound(edges, places[k]) - edges.begin());
    best = {evidence,
            {column, sign > 0, sign * places[k], beyond / static_cast<double>(edges.size()), below / all_others}};
  }
  return best;
}

}  // namespace

std::vector<std::size_t> parameter_columns(const fit& run, const parameter_lines& lines) {
  const std::vector<std::string>& names = run.chains[0].names;
  std::vector<std::size_t> columns;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (lines.empty() ? !names[i].ends_with("__") : lines.contains(variable_of(names[i]))) columns.push_back(i);
  }
  return columns;
}

std::vector<gathering> find_gatherings(const fit& run, const parameter_lines& lines) {
  const std::vector<std::size_t> columns = parameter_columns(run, lines);
  const double least_evidence = 6 + std::log(static_cast<double>(columns.size()));
  std::vector<scored_gathering> scored;
  for (const std::size_t column : columns) {
    for (const double sign : {1, -1}) {
      const scored_gathering found = best_edge(run, column, sign);
      if (found.evidence > least_evidence) scored.push_back(found);
    }
  }
  std::ranges::stable_sort(scored, std::greater{}, &scored_gathering::evidence);

  std::vector<gathering> places;
  std::set<std::string> named;
  for (const scored_gathering& each : scored) {
    // What merely follows the culprit, as a funnel's effects do, is far less clear.
    if (each.evidence < scored[0].evidence / 3) break;
    if (named.insert(variable_of(run.chains[0].names[each.place.column])).second) places.push_back(each.place);
  }
  return places;
}

}  // namespace stan_math_like::detail::cli
