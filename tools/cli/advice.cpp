// What a fit's diagnostics mean, and what to do about it. The thresholds are those of Vehtari and others (2021) and
// of Betancourt (2017).
#include <algorithm>
#include <cmath>

#include "stan_math_like/support/number_text.hpp"
#include "stan_math_like/support/text.hpp"
#include "tools/cli/fit.hpp"
#include "tools/cli/gatherings.hpp"
#include "tools/cli/run_file.hpp"
#include "tools/cli/warm_up_notes.hpp"

namespace stan_math_like::detail::cli {
namespace {

constexpr double most_r_hat = 1.01;
constexpr double least_ess_per_chain = 100;
constexpr double least_energy_fraction = 0.3;

std::string share_of_draws(std::size_t count, const fit& run) {
  std::size_t total = 0;
  for (const chain_draws& chain : run.chains) total += chain.draw_count();
  return concat(count, " of ", total, " draws (", fixed_text(100.0 * count / total, 1), "%)");
}

std::string on_unfinished_chains(const fit& run) {
  const auto is_whole = [&](const chain_draws& chain) { return chain.finished && chain.draw_count() == run.length; };
  if (std::all_of(run.chains.begin(), run.chains.end(), is_whole)) return "";
  return concat("The chains are unfinished or differ in length. The table uses the first ", run.length,
                " draws of each.");
}

std::string on_lines(const std::vector<std::string>& lines) {
  if (lines.empty()) return "";
  if (lines.size() == 1) return concat(" It is declared on line ", lines[0], '.');
  return concat(" It is declared on line ", lines[0], lines.size() == 2 ? " and used on line " : " and used on lines ",
                listed_in_words({lines.begin() + 1, lines.end()}), '.');
}

std::string on_gatherings(const fit& run) {
  constexpr std::size_t most_named = 3;
  parameter_lines lines = lines_in_run_file(run.files[0]);
  std::vector<gathering> places = find_gatherings(run, lines);
  if (places.empty()) return "  They do not gather at either end of any parameter that was read.\n";
  places.resize(std::min(places.size(), most_named));
  std::string text;
  for (const gathering& place : places) {
    const std::string& column = run.chains[0].names[place.column];
    text += concat("  They gather where ", stan_spelling(column),
                   place.is_low ? " is low: " : " is high: ", fixed_text(100 * place.share_of_divergent, 0),
                   "% of them lie ", place.is_low ? "below " : "above ", number_text(place.edge, 3), ", against ",
                   fixed_text(100 * place.share_of_others, 0), "% of the other draws.\n");
    if (const std::string where = on_lines(lines[variable_of(column)]); !where.empty()) text += "   " + where + '\n';
  }
  return text;
}

std::string on_divergences(const fit& run) {
  std::size_t count = 0;
  for (const chain_draws& chain : run.chains) {
    for (const double divergent : sampler_column(chain, "divergent__")) count += divergent != 0 ? 1 : 0;
  }
  if (count == 0) return sampler_column(run.chains[0], "divergent__").empty() ? "" : "No divergences.";
  return concat(share_of_draws(count, run), " ended in a divergence, so the estimates may be biased.\n",
                count >= fewest_to_gather ? on_gatherings(run) : "",
                "  Take smaller steps: --adapt-delta 0.95, or 0.99. If divergences remain, reparameterise the model\n",
                "  (a hierarchical one usually needs the non-centred form) or tighten its priors.");
}

std::string on_tree_depth(const fit& run) {
  std::size_t count = 0;
  for (const chain_draws& chain : run.chains) {
    const double limit = chain.number("max_depth", 10);
    for (const double depth : sampler_column(chain, "treedepth__")) count += depth >= limit ? 1 : 0;
  }
  if (count == 0) return "";
  return concat(share_of_draws(count, run), " reached the greatest tree depth. This costs time, not validity.\n",
                "  Put the parameters on similar scales, try --metric low-rank, or raise --max-depth.");
}

std::string on_energy(const fit& run) {
  double worst = least_energy_fraction;
  for (const chain_draws& chain : run.chains)
    worst = std::fmin(worst, energy_fraction(sampler_column(chain, "energy__")));
  if (worst >= least_energy_fraction || sampler_column(run.chains[0], "energy__").empty()) return "";
  return concat(
      "E-BFMI is ", fixed_text(worst, 2), " in the worst chain, below ", least_energy_fraction,
      ": the sampler explores the tails poorly.\n  Reparameterise the model, or use priors with lighter tails.");
}

/// Counts the rows whose `badness` is over `limit`, and names the worst, with that figure.
std::string offenders(const fit& run, double limit, int decimals, double (*badness)(const variable_summary&)) {
  std::size_t count = 0;
  const summary_row* worst = nullptr;
  for (const summary_row& row : run.rows) {
    if (!(row.figures.sd > 0 && badness(row.figures) > limit)) continue;
    ++count;
    if (worst == nullptr || badness(row.figures) > badness(worst->figures)) worst = &row;
  }
  if (worst == nullptr) return "";
  return concat(count, count == 1 ? " variable" : " variables", " (worst: ", worst->name, ", ",
                fixed_text(std::fabs(badness(worst->figures)), decimals), ')');
}

std::string on_r_hat(const fit& run) {
  const std::string which = offenders(run, most_r_hat, 3, [](const variable_summary& row) { return row.r_hat; });
  if (which.empty()) return "";
  return concat("R-hat is above ", most_r_hat, " for ", which, ": the chains disagree.\n",
                "  Run more warm-up and draws. If it stays high, the posterior may have several modes.");
}

std::string on_effective_size(const fit& run) {
  const double least = least_ess_per_chain * run.chains.size();
  const std::string which =
      offenders(run, -least, 0, [](const variable_summary& row) { return -std::min(row.bulk_ess, row.tail_ess); });
  if (which.empty()) return "";
  return concat("The effective sample size is below ", least, " for ", which, ".\n",
                "  Their means or quantiles are imprecise: take more --draws.");
}

}  // namespace

std::vector<std::string> advise(const fit& run) {
  std::vector<std::string> paragraphs;
  for (const auto topic :
       {on_divergences, on_unfinished_chains, on_tree_depth, on_energy, on_r_hat, on_effective_size}) {
    if (std::string paragraph = topic(run); !paragraph.empty()) paragraphs.push_back(std::move(paragraph));
  }
  for (std::string& paragraph : on_warm_up(run)) paragraphs.push_back(std::move(paragraph));
  return paragraphs;
}

}  // namespace stan_math_like::detail::cli
