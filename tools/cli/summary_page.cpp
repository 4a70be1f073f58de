#include "tools/cli/summary_page.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "stan_math_like/support/number_text.hpp"
#include "stan_math_like/support/text.hpp"
#include "tools/cli/charts.hpp"
#include "tools/cli/pairs_plot.hpp"

namespace stan_math_like::detail::cli {
namespace {

// These keep a page to a few megabytes.
constexpr std::size_t most_plotted_variables = 80;
constexpr std::size_t most_plotted_chains = 8;
constexpr std::size_t most_listed_variables = 5000;
constexpr std::size_t trace_stretches = 300;

constexpr int trace_width = 690;
constexpr int density_width = 360;
constexpr std::size_t density_points = 100;
/// This share of the draws at each end is left out of a density's range, or one far draw would squeeze the rest.
constexpr double density_tail = 0.002;

using draws = std::span<const double>;

/// The first rows, and as many again of the rest, taking those with the fewest effective draws.
std::vector<std::size_t> plotted_rows(const fit& run) {
  std::vector<std::size_t> rows(run.rows.size());
  std::iota(rows.begin(), rows.end(), 0);
  if (rows.size() <= most_plotted_variables) return rows;
  const auto size_of = [&](std::size_t row) {
    const double size = run.rows[row].figures.bulk_ess;
    return std::isnan(size) ? HUGE_VAL : size;
  };
  std::stable_sort(rows.begin() + most_plotted_variables / 2, rows.end(),
                   [&](std::size_t a, std::size_t b) { return size_of(a) < size_of(b); });
  rows.resize(most_plotted_variables);
  std::sort(rows.begin(), rows.end());
  return rows;
}

/// A long chain is cut into stretches, of which the least and the greatest draw are kept, so no excursion is lost.
std::vector<chart_point> trace_of(draws chain) {
  std::vector<chart_point> line;
  const std::size_t stretch = (chain.size() + trace_stretches - 1) / trace_stretches;
  for (std::size_t first = 0; first < chain.size(); first += stretch) {
    const draws part = chain.subspan(first, std::min(stretch, chain.size() - first));
    const auto [least, greatest] = std::minmax_element(part.begin(), part.end());
    for (const auto at : {std::min(least, greatest), std::max(least, greatest)}) {
      line.push_back({static_cast<double>(first + (at - part.begin()) + 1), *at});
      if (least == greatest) break;
    }
  }
  return line;
}

std::vector<double> sorted_finite(std::span<const draws> chains) {
  std::vector<double> values;
  for (const draws chain : chains)
    std::copy_if(chain.begin(), chain.end(), std::back_inserter(values), [](double x) { return std::isfinite(x); });
  std::sort(values.begin(), values.end());
  return values;
}

double at_share(const std::vector<double>& sorted, double share) {
  return sorted[std::lround(share * static_cast<double>(sorted.size() - 1))];
}

/// With a normal kernel, reflected at both ends so that a bounded variable keeps its mass at the bound.
std::vector<chart_point> density_of(draws chain, double least, double greatest) {
  const std::vector<double> sorted = sorted_finite({&chain, 1});
  if (sorted.empty()) return {};
  const double step = (greatest - least) / (density_points - 1);
  std::vector<double> counts(density_points);
  for (const double x : sorted) {
    if (x >= least && x <= greatest) ++counts[std::lround((x - least) / step)];
  }
  // Silverman's rule on the quartiles, in steps.
  const double spread = (at_share(sorted, 0.75) - at_share(sorted, 0.25)) / 1.34;
  const double width = std::max(1.0, 0.9 * spread * std::pow(sorted.size(), -0.2) / step);
  std::vector<chart_point> line;
  for (std::size_t i = 0; i < density_points; ++i) {
    double height = 0;
    for (std::size_t k = 0; k < density_points; ++k) {
      const auto source = static_cast<double>(k);
      for (const double image : {source, -source, 2.0 * (density_points - 1) - source})
        height += counts[k] * std::exp(-0.5 * std::pow((static_cast<double>(i) - image) / width, 2));
    }
    line.push_back({least + static_cast<double>(i) * step, height / width});
  }
  return line;
}

markup density_plot(const std::string& name, std::span<const draws> chains) {
  const std::vector<double> pooled = sorted_finite(chains);
  if (pooled.empty()) return tag("p", {{"class", "note"}}, "No draw is finite.");
  double least = at_share(pooled, density_tail);
  double greatest = at_share(pooled, 1 - density_tail);
  if (least == greatest) std::tie(least, greatest) = std::pair(pooled.front(), pooled.back());
  if (least == greatest) return tag("p", {{"class", "note"}}, concat("Always ", least, '.'));
  if (!std::isnormal((greatest - least) / density_points)) return {};
  line_chart chart{.description = "Density of " + name, .width = density_width, .has_y_axis = false};
  for (const draws chain : chains) {
    std::vector<chart_point>& line = chart.lines.emplace_back(density_of(chain, least, greatest));
    line.push_back({NAN, 0});  // Starts the axis at zero.
  }
  return drawn(chart);
}

std::vector<double> divergent_draws(const fit& run) {
  std::vector<double> found;
  for (const chain_draws& chain : run.chains) {
    const draws divergent = sampler_column(chain, "divergent__");
    for (std::size_t i = 0; i < std::min(run.length, divergent.size()); ++i) {
      if (divergent[i] != 0) found.push_back(static_cast<double>(i + 1));
    }
  }
  return found;
}

markup variable_plots(const fit& run, const summary_row& row, std::size_t column, const std::vector<double>& marks) {
  std::vector<draws> chains;
  line_chart trace{.description = "Trace of " + row.name, .width = trace_width, .marks = marks};
  for (std::size_t k = 0; k < std::min(run.chains.size(), most_plotted_chains); ++k) {
    chains.emplace_back(run.chains[k].columns[column].data(), run.length);
    trace.lines.push_back(trace_of(chains.back()));
  }
  const std::string figures =
      concat("R-hat ", fixed_text(row.figures.r_hat, 3), ", bulk ESS ", fixed_text(row.figures.bulk_ess, 0));
  return tag("h3", markup(row.name + ' ') + tag("span", {{"class", "note"}}, figures)) +
         tag("div", {{"class", "plots"}}, drawn(trace) + density_plot(row.name, chains));
}

markup all_plots(const fit& run, const std::vector<std::string>& variables) {
  std::vector<std::string> chain_names;
  for (std::size_t k = 0; k < std::min(run.chains.size(), most_plotted_chains); ++k)
    chain_names.push_back(concat("chain ", k + 1));
  const std::vector<double> marks = divergent_draws(run);
  std::string notes = marks.empty() ? "" : "Red ticks mark divergent draws. ";
  if (chain_names.size() < run.chains.size())
    notes += concat("The first ", chain_names.size(), " chains are plotted. ");
  if (run.rows.size() > most_plotted_variables) {
    notes +=
        concat("Of ", run.rows.size(), " variables, the first ", most_plotted_variables / 2, " are plotted, and the ",
               most_plotted_variables / 2, " others with the least bulk ESS; --variable picks any.");
  }
  markup plots = legend(chain_names) + tag("p", {{"class", "note"}}, notes);
  const std::vector<std::size_t> columns = chosen_columns(run.chains.front().names, variables);
  for (const std::size_t row : plotted_rows(run)) plots += variable_plots(run, run.rows[row], columns[row], marks);
  return plots;
}

}  // namespace

std::string summary_page(const fit& run, const std::vector<std::string>& variables,
                         const std::vector<std::vector<std::string>>& table) {
  markup body =
      tag("p", concat(run.chains.size(), run.chains.size() == 1 ? " chain of " : " chains of ", run.length, " draws."));
  for (const std::string& paragraph : advise(run)) body += tag("p", paragraph);
  const std::size_t listed = std::min(table.size() - 1, most_listed_variables);
  body += tag("h2", "Estimates") + html_table({table.begin(), table.begin() + 1 + listed}, "l");
  if (listed < run.rows.size())
    body += tag("p", {{"class", "note"}}, concat("... and ", run.rows.size() - listed, " more: --csv lists all."));
  body += pairs_plot(run);
  body += tag("h2", "Traces and densities") + all_plots(run, variables);
  const auto model = run.chains.front().settings.find("model");
  return html_page(model == run.chains.front().settings.end() ? "Summary" : "Summary of " + model->second, body);
}

}  // namespace stan_math_like::detail::cli
