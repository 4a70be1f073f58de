#include "stan_math_like/samplers/hierarchy.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>
#include <string>

#include "stan_math_like/model/column_values.hpp"

namespace stan_math_like::detail {
namespace {

/// The elements of a longer variable are not moved one by one, and a prior may read only one of them.
constexpr std::size_t longest_probed_variable = 32;

/// They differ, so that a difference of two coordinates moves too.
double nudge_of(std::size_t coordinate) {
  return 1e-3 * (1 + std::fmod(0.618034 * static_cast<double>(coordinate), 1));
}

/// Figure 2 i is the location of coordinate i's first prior, and figure 2 i + 1 the logarithm of its scale.
class prior_probe {
 public:
  prior_probe(const model& target, std::span<const double> point)
      : target_(target), point_(point), figures_(figures_at(point)), forms_(figures_.size()) {
    for (std::size_t f = 0; f < forms_.size(); ++f) forms_[f].constant = figures_[f];
  }

  bool any_prior_varies() const {
    if (std::ranges::none_of(figures_, [](double figure) { return std::isfinite(figure); })) return false;
    return !changes(0, point_.size()).empty();
  }

  void probe_variable(std::size_t first, std::size_t last) {
    const std::vector<change> whole = changes(first, last);
    if (whole.empty()) return;
    if (last - first > longest_probed_variable) return probe_by_halves(first, last, whole);
    for (std::size_t k = first; k < last; ++k) {
      for (const change& each : last - first == 1 ? whole : changes(k, k + 1)) add_term(each, k);
    }
  }

  std::vector<nested_coordinate> nested() const {
    std::vector<nested_coordinate> found;
    for (std::size_t i = 0; i < point_.size(); ++i) {
      const linear_form &location = forms_[2 * i], &log_scale = forms_[2 * i + 1];
      const bool varies = !location.terms.empty() || !log_scale.terms.empty();
      if (varies && std::isfinite(location.constant + log_scale.constant)) found.push_back({i, location, log_scale});
    }
    return found;
  }

 private:
  struct change {
    std::size_t figure;
    double amount;
  };

  /// NaN where there is no prior.
  std::vector<double> figures_at(std::span<const double> point) const {
    std::vector<double> figures(2 * point.size(), std::numeric_limits<double>::quiet_NaN());
    try {
      for (const prior_term& term : target_.location_scale_priors(point)) {
        if (!std::isnan(figures.at(2 * term.coordinate))) continue;
        figures[2 * term.coordinate] = term.location;
        figures[2 * term.coordinate + 1] = std::log(term.scale);
      }
    } catch (const std::domain_error&) {
      return figures;
    }
    return figures;
  }

  /// When those coordinates of a range move whose places in it, under `mask`, are `bits`.
  std::vector<change> changes(std::size_t first, std::size_t last, std::size_t mask = 0, std::size_t bits = 0) const {
    std::vector<double> moved(point_.begin(), point_.end());
    for (std::size_t k = first; k < last; ++k) moved[k] += ((k - first) & mask) == bits ? nudge_of(k) : 0;
    const std::vector<double> figures = figures_at(moved);
    std::vector<change> found;
    for (std::size_t f = 0; f < figures.size(); ++f) {
      const double amount = figures[f] - figures_[f];
      if (std::isfinite(amount) && std::fabs(amount) > 1e-12 * (1 + std::fabs(figures[f])))
        found.push_back({f, amount});
    }
    return found;
  }

  /// A figure that reads one element moves with exactly one value of each bit of that element's place.
  void probe_by_halves(std::size_t first, std::size_t last, const std::vector<change>& whole) {
    std::vector<std::size_t> ones(figures_.size()), zeros(figures_.size());
    std::size_t all = 0;
    for (std::size_t bit = 1; bit < last - first; bit *= 2) {
      for (const change& each : changes(first, last, bit, bit)) ones[each.figure] |= bit;
      for (const change& each : changes(first, last, bit, 0)) zeros[each.figure] |= bit;
      all |= bit;
    }
    for (const change& each : whole) {
      const std::size_t place = ones[each.figure];
      if ((place ^ zeros[each.figure]) == all && place < last - first) add_term(each, first + place);
    }
  }

  void add_term(const change& seen, std::size_t coordinate) {
    const double slope = seen.amount / nudge_of(coordinate);
    forms_[seen.figure].terms.push_back({coordinate, slope});
    forms_[seen.figure].constant -= slope * point_[coordinate];
  }

  const model& target_;
  std::span<const double> point_;
  std::vector<double> figures_;
  std::vector<linear_form> forms_;
};

/// Kahn's sort, which never reaches a circle.
std::vector<nested_coordinate> by_level(std::vector<nested_coordinate> nested, std::size_t dimension) {
  std::vector<bool> is_nested(dimension);
  for (const nested_coordinate& each : nested) is_nested[each.coordinate] = true;
  std::vector<std::vector<std::size_t>> readers(dimension);
  std::vector<std::size_t> waits(nested.size()), order;
  for (std::size_t n = 0; n < nested.size(); ++n) {
    for (const linear_form* form : {&nested[n].location, &nested[n].log_scale}) {
      for (const linear_term& term : form->terms) {
        if (!is_nested[term.coordinate]) continue;
        readers[term.coordinate].push_back(n);
        ++waits[n];
      }
    }
    if (waits[n] == 0) order.push_back(n);
  }
  std::vector<nested_coordinate> sorted;
  while (sorted.size() < order.size()) {
    const nested_coordinate& next = sorted.emplace_back(std::move(nested[order[sorted.size()]]));
    for (const std::size_t reader : readers[next.coordinate]) {
      nested[reader].level = next.level + 1;
      if (--waits[reader] == 0) order.push_back(reader);
    }
  }
  return sorted;
}

}  // namespace

std::vector<nested_coordinate> find_hierarchy(const model& target, std::span<const double> point) {
  // The model knows coordinates by their values, so no two may be equal.
  std::vector<double> apart(point.begin(), point.end());
  for (std::size_t k = 0; k < apart.size(); ++k) apart[k] += 1e-4 * nudge_of(k);
  prior_probe probe(target, apart);
  if (!probe.any_prior_varies()) return {};
  std::vector<std::string> variables = target.unconstrained_names();
  for (std::string& name : variables) name = variable_of(name);
  for (std::size_t first = 0, last = 0; first < variables.size(); first = last) {
    while (last < variables.size() && variables[last] == variables[first]) ++last;
    probe.probe_variable(first, last);
  }
  return by_level(probe.nested(), point.size());
}

std::vector<nested_coordinate> find_hierarchy_in_neck(const model& target, std::span<const double> point) {
  constexpr double depth = 4;
  std::vector<nested_coordinate> here = find_hierarchy(target, point);
  std::vector<double> neck(point.begin(), point.end());
  for (const nested_coordinate& each : here) {
    for (const linear_term& term : each.log_scale.terms) neck[term.coordinate] = std::copysign(depth, -term.slope);
  }
  if (std::ranges::equal(neck, point)) return here;
  std::vector<nested_coordinate> there = find_hierarchy(target, neck);
  return there.empty() ? here : there;
}

}  // namespace stan_math_like::detail
