#include "tools/cli/generate.hpp"

#include <algorithm>
#include <iostream>
#include <mutex>
#include <sstream>
#include <stdexcept>

#include "stan_math_like/cmdstan/jobs.hpp"
#include "stan_math_like/cmdstan/run_record.hpp"
#include "stan_math_like/draws/draw_writer.hpp"
#include "stan_math_like/platform/cores.hpp"
#include "stan_math_like/platform/stopwatch.hpp"
#include "stan_math_like/schedule/context.hpp"
#include "stan_math_like/support/json_writer.hpp"
#include "stan_math_like/support/number_text.hpp"
#include "stan_math_like/support/text.hpp"
#include "tools/cli/draw_sweep.hpp"
#include "tools/cli/fit.hpp"
#include "tools/cli/summary.hpp"
#include "tools/compiler/later_forms.hpp"

namespace stan_math_like::detail::cli {
namespace {

constexpr int generated_json_version = 1;

std::uint64_t seed_to_generate(const generate_request& request, const stored_run& run) {
  return request.seed < 0 ? run.seed : request.seed;
}

/// Only the first rejection is told, as each pass and each draw may repeat it.
fitted_model fitted_to_generate(const generate_request& request, const stored_run& run) {
  const auto is_listed = [](const std::vector<std::string>& names, const std::string& name) {
    return std::ranges::find(names, name) != names.end();
  };
  std::vector<std::string> declared, chosen;
  const auto form = form_that_generates(run.program.files, run.program.settings, [&](const std::string& name) {
    const bool is_wanted = request.keep.empty() ? !is_listed(request.drop, name) : is_listed(request.keep, name);
    declared.push_back(name);
    if (is_wanted) chosen.push_back(name);
    return is_wanted;
  });
  for (const std::string& name : request.keep.empty() ? request.drop : request.keep) {
    if (is_listed(declared, name)) continue;
    throw std::invalid_argument(concat("cannot ", request.keep.empty() ? "drop" : "keep", " '", name,
                                       "': the generated quantities are ", compiler::join(declared)));
  }
  const auto tell = [once = std::make_shared<std::once_flag>()](std::string_view rejection) {
    std::call_once(*once, [&] { std::cerr << rejection << "\nWhat a rejected draw did not reach is NaN.\n"; });
  };
  data_source data = run.data.empty() ? data_source() : data_source::from_file(run.data);
  fitted_model fitted(run, form, data, seed_to_generate(request, run), tell);
  if (fitted.choose(chosen) == 0) throw std::invalid_argument("the program has no generated quantities to write");
  return fitted;
}

std::vector<std::string> write_generated_draws(const generate_request& request, const stored_run& run,
                                               const fitted_model& fitted, const run_folder& folder) {
  std::vector<std::string> files;
  for (std::size_t id = 1; id <= fitted.chains(); ++id)
    files.push_back(folder / concat("chain_", id, '.', request.format));
  const run_record record(fitted.name());
  run_jobs(files.size(), jobs_at_once(), [&](std::size_t chain, const std::atomic<bool>& failed) {
    const core_claim claim;
    const stopwatch clock;
    const arguments settings(std::vector<std::string>{"generate_quantities", "fitted_params=" + run.files[chain],
                                                      concat("id=", chain + 1), "data", "file=" + run.data, "random",
                                                      concat("seed=", seed_to_generate(request, run)), "output",
                                                      "file=" + files[chain], concat("sig_figs=", request.sig_figs)});
    draw_maker maker = fitted.new_maker();
    const std::unique_ptr<draw_writer> file = open_draws(files[chain], request.sig_figs);
    file->comment(record.preamble(settings));
    file->header(maker.names());
    const auto write = [&](std::size_t /*draw*/, std::span<const double> made) { return file->row({made}), !failed; };
    if (!fitted.for_draws(chain * fitted.length(), fitted.length(), maker, write)) return;
    file->comment(concat("\n Elapsed Time: ", fixed_text(clock.seconds(), 6), " seconds (Generated Quantities)\n\n"));
    file->close();
  });
  return files;
}

std::vector<summary_row> summarise_generated(const fitted_model& fitted, int megabytes) {
  const std::vector<std::string> names = fitted.new_maker().names();
  const std::size_t draws = fitted.draws();
  const summariser summarise(fitted.chains(), fitted.length(),
                             {summary_probabilities.begin(), summary_probabilities.end()});
  std::vector<summary_row> rows(names.size());
  const std::size_t step = columns_in_a_pass(names.size(), draws * sizeof(double), megabytes);
  std::vector<double> columns(step * draws);
  for (std::size_t first = 0; first < names.size(); first += step) {
    const auto take = [&](std::size_t column, std::size_t first_draw, std::span<const double> values) {
      const std::span<double> all = std::span(columns).subspan(column * draws, draws);
      std::ranges::copy(values, &all[first_draw]);
      if (first_draw + values.size() == draws)
        rows[first + column] = {stan_spelling(names[first + column]), summarise(all)};
    };
    sweep_draws(fitted, first, std::min(step, names.size() - first), take);
  }
  return rows;
}

std::string generated_json(const run_folder& folder, const std::vector<std::string>& files) {
  json_writer json;
  json.member("format", "stanfuse-generated");
  json.member("version", generated_json_version);
  json.member("folder", folder.path().string());
  json.list("files", [&] {
    for (const std::string& file : files) json.member("", file);
  });
  return json.finish();
}

}  // namespace

void run_generate(const generate_request& request, std::ostream& out) {
  constexpr std::size_t rows_shown = 40;
  const evaluation_context context(request.settings());
  const context_scope entered(context);
  const stored_run run(request.run, request.inputs);
  const fitted_model fitted = fitted_to_generate(request, run);
  const std::filesystem::path beside = std::filesystem::path(run.files[0]).parent_path() / "generated";
  const run_folder folder = run_folder::claim(request.output.empty() ? beside.string() : request.output);
  std::vector<std::string> files;
  try {
    if (request.summary) {
      const std::vector<summary_row> rows = summarise_generated(fitted, request.megabytes);
      std::ostringstream table;
      print_summary_table(rows, true, table);
      write_text_file(files.emplace_back(folder / "summary.csv"), table.str());
      if (!request.json) print_summary_table(std::span(rows).first(std::min(rows_shown, rows.size())), false, out);
      if (!request.json && rows.size() > rows_shown) out << "... and " << rows.size() - rows_shown << " more.\n";
    } else {
      finish_writes_before_stopping();
      files = write_generated_draws(request, run, fitted, folder);
    }
  } catch (...) {
    folder.discard_if_unused();
    throw;
  }
  const std::string place =
      request.summary ? "\nThe summary is in " + files[0] : "The draws are in " + folder.path().string();
  out << (request.json ? generated_json(folder, files) : place + '\n');
}

}  // namespace stan_math_like::detail::cli
