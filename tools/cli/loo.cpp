#include "tools/cli/loo.hpp"

#include <algorithm>
#include <cmath>
#include <ostream>
#include <stdexcept>

#include "stan_math_like/diagnostics/leave_one_out.hpp"
#include "stan_math_like/schedule/context.hpp"
#include "stan_math_like/support/text.hpp"
#include "tools/cli/draw_sweep.hpp"
#include "tools/compiler/later_forms.hpp"

namespace stan_math_like::detail::cli {
namespace {

static_assert(draws_in_a_batch <= loo_rows::most_at_once);

bool declares_output(const compiler::program& form, const std::string& name) {
  const auto declares = [&](const compiler::statement& s) {
    return s.kind == compiler::statement_kind::declare && s.name == name;
  };
  return std::ranges::any_of(form[compiler::block_kind::generated_quantities], declares) ||
         std::ranges::any_of(form[compiler::block_kind::transformed_parameters], declares);
}

fitted_model fitted_for_loo(const stored_run& run, std::shared_ptr<const compiler::program> form, data_source& data) {
  const auto refuse = [name = run.name](std::string_view rejection) {
    throw std::runtime_error(concat("the program rejects a draw of '", name, "'. ", rejection));
  };
  return {run, std::move(form), data, run.seed, refuse};
}

int count_rows(const stored_run& run, data_source data) {
  const compiler::likelihood_form counting = form_of_likelihood(run.program.files, run.program.settings, {});
  fitted_model fitted = fitted_for_loo(run, counting.form, data);
  fitted.choose({compiler::row_count_variable});
  draw_maker maker = fitted.new_maker();
  double count = 0;
  fitted.for_draws(0, 1, maker, [&](std::size_t /*draw*/, auto values) { return count = values[0], true; });
  return static_cast<int>(count);
}

/// Notes in `result` where the terms come from.
fitted_model model_of_terms(const stored_run& run, const std::string& asked, loo_result& result) {
  const std::string name = asked.empty() ? "log_lik" : asked;
  const auto form = form_that_generates(run.program.files, run.program.settings,
                                        [&](const std::string& variable) { return variable == name; });
  const bool is_declared = declares_output(*form, name);
  if (!is_declared && !asked.empty()) {
    throw std::invalid_argument(
        concat("the program of '", run.name, "' has no generated quantity or transformed parameter '", asked, '\''));
  }
  data_source data = run.data.empty() ? data_source() : data_source::from_file(run.data);
  if (is_declared) {
    result.variable = name;
    return fitted_for_loo(run, form, data);
  }
  const compiler::likelihood_form own =
      form_of_likelihood(run.program.files, run.program.settings, count_rows(run, data));
  result.lines = own.lines;
  return fitted_for_loo(run, own.form, data);
}

/// Appends the figures of `count` rows, from `first` on.
void estimate_rows(const fitted_model& fitted, std::size_t first, std::size_t count, loo_result& result) {
  loo_rows rows(count, fitted.draws());
  std::vector<loo_estimate> estimates(count);
  std::vector<char> has_terms(count, result.lines.empty() ? 1 : 0);
  sweep_draws(fitted, first, count, [&](std::size_t row, std::size_t first_draw, std::span<const double> log_lik) {
    if (!rows.add(row, log_lik)) {
      const auto worst =
          std::ranges::max_element(log_lik, {}, [](double x) { return std::isnan(x) ? HUGE_VAL : std::fabs(x); });
      throw std::runtime_error(concat("in '", result.run, "', the log likelihood of row ", first + row + 1, " is ",
                                      *worst, " in ", fitted.place_of(first_draw + (worst - log_lik.begin()))));
    }
    if (has_terms[row] == 0 && std::ranges::any_of(log_lik, [](double x) { return x != 0; })) has_terms[row] = 1;
    if (first_draw + log_lik.size() == fitted.draws()) estimates[row] = rows.finish(row);
  });
  for (std::size_t row = 0; row < count; ++row) {
    if (has_terms[row] == 0) continue;
    result.elpd.push_back(estimates[row].elpd);
    result.p_loo.push_back(estimates[row].p_loo);
    result.pareto_k.push_back(estimates[row].pareto_k);
  }
}

loo_result loo_of_run(const stored_run& run, const loo_request& request) {
  loo_result result{run.name};
  fitted_model fitted = model_of_terms(run, request.variable, result);
  result.draws = fitted.draws();
  if (result.draws < 2) throw std::invalid_argument(concat('\'', run.name, "' holds only one draw"));
  const std::size_t rows = fitted.choose({result.lines.empty() ? result.variable : compiler::row_terms_variable});
  const std::size_t step = columns_in_a_pass(rows, loo_rows::bytes_per_row(result.draws), request.megabytes);
  for (std::size_t first = 0; first < rows; first += step) {
    estimate_rows(fitted, first, std::min(step, rows - first), result);
  }
  if (result.elpd.empty()) throw std::invalid_argument(concat("the likelihood of '", run.name, "' has no rows"));
  return result;
}

}  // namespace

void run_loo(const loo_request& request, std::ostream& out) {
  const evaluation_context context(request.settings());
  const context_scope entered(context);
  std::vector<stored_run> runs;
  runs.reserve(request.runs.size());
  for (const std::string& path : request.runs) runs.emplace_back(path, request.inputs);
  std::vector<loo_result> results;
  for (const stored_run& run : runs) {
    results.push_back(loo_of_run(run, request));
    if (results.back().elpd.size() == results[0].elpd.size()) continue;
    throw std::invalid_argument(concat("cannot compare runs on different rows: '", runs[0].name, "' has ",
                                       results[0].elpd.size(), ", and '", run.name, "' has ",
                                       results.back().elpd.size()));
  }
  if (!request.json) return print_loo(results, out);
  out << loo_json(results);
}

}  // namespace stan_math_like::detail::cli
