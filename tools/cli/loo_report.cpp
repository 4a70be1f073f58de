// The results of `stanfuse loo`, for a reader and for a program.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <ostream>

#include "stan_math_like/diagnostics/leave_one_out.hpp"
#include "stan_math_like/support/json_writer.hpp"
#include "stan_math_like/support/number_text.hpp"
#include "stan_math_like/support/text.hpp"
#include "tools/cli/loo.hpp"
#include "tools/cli/summary.hpp"
#include "tools/compiler/form/source.hpp"

namespace stan_math_like::detail::cli {
namespace {

constexpr int loo_json_version = 1;

struct compared_run {
  const loo_result* result;
  total_with_error elpd, from_best;
};

/// The best first.
std::vector<compared_run> compare_runs(const std::vector<loo_result>& results) {
  std::vector<compared_run> runs;
  runs.reserve(results.size());
  for (const loo_result& result : results) runs.push_back({&result, sum_over_rows(result.elpd), {}});
  std::ranges::stable_sort(runs, std::greater(), [](const compared_run& run) { return run.elpd.total; });
  for (compared_run& run : runs) {
    std::vector<double> differences(run.result->elpd.size());
    std::ranges::transform(run.result->elpd, runs[0].result->elpd, differences.begin(), std::minus());
    run.from_best = sum_over_rows(differences);
  }
  return runs;
}

std::string verdict_on_k(const loo_result& result) {
  constexpr std::size_t most_listed = 5;
  const std::vector<double>& k = result.pareto_k;
  const double limit = greatest_reliable_k(result.draws);
  std::vector<std::size_t> high;
  for (std::size_t row = 0; row < k.size(); ++row) {
    if (k[row] > limit) high.push_back(row);
  }
  if (high.empty()) {
    return concat("Every Pareto k is below ", fixed_text(limit, 2), "; the greatest is ",
                  fixed_text(std::ranges::max(k), 2), '.');
  }
  std::ranges::stable_sort(high, std::greater(), [&](std::size_t row) { return k[row]; });
  std::vector<std::string> worst;
  for (std::size_t i = 0; i < std::min(most_listed, high.size()); ++i) {
    worst.push_back(concat(high[i] + 1, " (", fixed_text(k[high[i]], 2), ')'));
  }
  return concat("Pareto k is above ", fixed_text(limit, 2), " in ", high.size(), " of ", k.size(),
                " rows, so elpd_loo is not reliable, and is probably too high.\n",
                high.size() == 1 ? "That is row " : "The worst are rows ", compiler::join(worst),
                ". Fit again without each such row, or use K-fold cross-validation.");
}

void print_one_loo(const loo_result& result, std::ostream& out) {
  const std::string terms =
      result.lines.empty()
          ? result.variable
          : concat("the model block's ", result.lines.size() == 1 ? "line " : "lines ", compiler::join(result.lines));
  out << result.run << ": " << result.draws << " draws of " << result.elpd.size() << " rows, from " << terms << ".\n\n";
  const auto cells = [](const char* name, total_with_error sum, double factor) -> std::vector<std::string> {
    return {name, fixed_text(factor * sum.total, 1), fixed_text(std::fabs(factor) * sum.standard_error, 1)};
  };
  const total_with_error elpd = sum_over_rows(result.elpd);
  print_aligned({{"", "estimate", "se"},
                 cells("elpd_loo", elpd, 1),
                 cells("p_loo", sum_over_rows(result.p_loo), 1),
                 cells("looic", elpd, -2)},
                out);
  out << '\n' << verdict_on_k(result) << '\n';
}

void write_total(json_writer& json, const std::string& name, total_with_error sum) {
  json.member(name, sum.total);
  json.member(name + "_se", sum.standard_error);
}

}  // namespace

void print_loo(const std::vector<loo_result>& results, std::ostream& out) {
  for (const loo_result& result : results) {
    print_one_loo(result, out);
    if (results.size() > 1) out << '\n';
  }
  if (results.size() == 1) return;
  std::vector<std::vector<std::string>> table{{"run", "elpd_diff", "se_diff", "elpd_loo"}};
  for (const compared_run& run : compare_runs(results)) {
    table.push_back({run.result->run, fixed_text(run.from_best.total, 1), fixed_text(run.from_best.standard_error, 1),
                     fixed_text(run.elpd.total, 1)});
  }
  print_aligned(table, out);
}

std::string loo_json(const std::vector<loo_result>& results) {
  json_writer json;
  json.member("format", "stanfuse-loo");
  json.member("version", loo_json_version);
  json.objects("runs", results, [&](const loo_result& result) {
    json.member("run", result.run);
    json.member("draws", result.draws);
    json.member("rows", result.elpd.size());
    json.member("variable", result.variable);
    json.list("lines", [&] {
      for (const std::string& line : result.lines) json.member("", line);
    });
    write_total(json, "elpd", sum_over_rows(result.elpd));
    write_total(json, "p_loo", sum_over_rows(result.p_loo));
    json.member("pareto_k_limit", greatest_reliable_k(result.draws));
    json.object("pointwise", [&] {
      json.member("elpd", result.elpd);
      json.member("p_loo", result.p_loo);
      json.member("pareto_k", result.pareto_k);
    });
  });
  json.objects("comparison", compare_runs(results), [&](const compared_run& run) {
    json.member("run", run.result->run);
    write_total(json, "elpd_diff", run.from_best);
  });
  return json.finish();
}

}  // namespace stan_math_like::detail::cli
