#include "tools/cli/pairs_plot.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "tools/cli/charts.hpp"
#include "tools/cli/gatherings.hpp"
#include "tools/cli/run_file.hpp"

namespace stan_math_like::detail::cli {
namespace {

constexpr std::size_t most_paired_columns = 4;
/// Of the divergent draws, and of the others.
constexpr std::size_t most_dots = 2000;

/// Those where divergences gather; then one of each other variable, and then any.
std::vector<std::size_t> paired_columns(const fit& run) {
  const parameter_lines lines = lines_in_run_file(run.files[0]);
  std::vector<std::size_t> wanted, chosen;
  for (const gathering& place : find_gatherings(run, lines)) wanted.push_back(place.column);
  for (const std::size_t column : parameter_columns(run, lines)) wanted.push_back(column);
  std::set<std::string> variables;
  for (const bool may_repeat : {false, true}) {
    for (const std::size_t column : wanted) {
      const bool is_new = variables.insert(variable_of(run.chains[0].names[column])).second;
      const bool fits = chosen.size() < most_paired_columns && std::ranges::count(chosen, column) == 0;
      if (fits && (is_new || may_repeat)) chosen.push_back(column);
    }
  }
  return chosen;
}

struct plotted_column {
  std::string name;
  std::vector<double> plain{};
  std::vector<double> divergent{};
};

/// A funnel's neck shows only in the logarithm of its scale.
plotted_column plotted(const fit& run, std::size_t column) {
  plotted_column found{stan_spelling(run.chains[0].names[column])};
  double least = HUGE_VAL, greatest = 0;
  for (const chain_draws& chain : run.chains) {
    const std::span<const double> divergent = sampler_column(chain, "divergent__");
    for (std::size_t i = 0; i < divergent.size(); ++i) {
      const double value = chain.columns[column][i];
      (divergent[i] != 0 ? found.divergent : found.plain).push_back(value);
      least = std::min(least, value);
      greatest = std::max(greatest, value);
    }
  }
  if (!(least > 0 && greatest > 10 * least)) return found;
  found.name = "log(" + found.name + ')';
  for (std::vector<double>* values : {&found.plain, &found.divergent}) {
    for (double& value : *values) value = std::log(value);
  }
  return found;
}

std::vector<chart_point> thinned_dots(const std::vector<double>& x, const std::vector<double>& y) {
  std::vector<chart_point> dots;
  for (std::size_t i = 0; i < x.size(); i += (x.size() + most_dots - 1) / most_dots) dots.push_back({x[i], y[i]});
  return dots;
}

}  // namespace

markup pairs_plot(const fit& run) {
  const auto has_diverged = [](const chain_draws& chain) {
    return std::ranges::any_of(sampler_column(chain, "divergent__"), [](double flag) { return flag != 0; });
  };
  if (std::ranges::none_of(run.chains, has_diverged)) return {};
  std::vector<plotted_column> columns;
  for (const std::size_t column : paired_columns(run)) columns.push_back(plotted(run, column));
  if (columns.size() < 2) return {};
  markup rows;
  for (std::size_t up = 0; up + 1 < columns.size(); ++up) {
    markup row;
    for (std::size_t across = columns.size() - 1; across > up; --across) {
      const plotted_column &x = columns[across], &y = columns[up];
      row +=
          drawn(scatter_chart{x.name, y.name, thinned_dots(x.plain, y.plain), thinned_dots(x.divergent, y.divergent)});
    }
    rows += tag("div", {{"class", "plots"}}, row);
  }
  const char* const note = "Red draws diverged. The parameters on which they gather, if any, come first.";
  return tag("h2", "Where the divergences lie") + tag("p", {{"class", "note"}}, note) + rows;
}

}  // namespace stan_math_like::detail::cli
