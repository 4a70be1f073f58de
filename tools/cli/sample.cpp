#include "tools/cli/sample.hpp"

#include <algorithm>
#include <iostream>
#include <stdexcept>

#include "stan_math_like/cmdstan/arguments.hpp"
#include "stan_math_like/platform/files.hpp"
#include "stan_math_like/platform/process.hpp"
#include "stan_math_like/platform/stopwatch.hpp"
#include "stan_math_like/samplers/precision_sampler.hpp"
#include "stan_math_like/support/number_text.hpp"
#include "stan_math_like/support/text.hpp"
#include "tools/cli/client_files.hpp"
#include "tools/cli/console.hpp"
#include "tools/cli/run_file.hpp"
#include "tools/cli/stored_run.hpp"
#include "tools/cli/summary.hpp"

namespace stan_math_like::detail::cli {
namespace {

constexpr std::size_t summary_rows = 40;
/// Past this, as with a `log_lik` for each row, the summary could take longer than the sampling.
constexpr std::size_t summary_columns = 5000;

/// A folder of runs stands for its latest, so this comes before a new one is made.
std::string earlier_run(const sample_request& request) {
  const std::filesystem::path named = request.from.empty() ? output_parent(request, "-draws").string() : request.from;
  if (!std::filesystem::exists(named)) {
    throw std::invalid_argument(concat("cannot start from '", named.string(), "': there is no such run"));
  }
  return std::filesystem::absolute(run_folder::latest(named).path());
}

run_options sampling_options(const sample_request& request) {
  const bool needs_stan = request.metric == "unit" || request.metric == "dense";
  const std::string adaptation = !request.adaptation.empty() ? request.adaptation : needs_stan ? "stan" : "auto";
  const std::string metric = !request.metric.empty() ? request.metric : adaptation == "stan" ? "diag" : "low-rank";
  if (adaptation == "stan" ? metric == "low-rank" : needs_stan) {
    throw std::invalid_argument(concat("--adaptation ", adaptation, " does not estimate --metric ", metric));
  }
  run_options options = shared_options(request);
  options.insert(
      {{"chains", concat(request.chains)},
       {"warmup", concat(request.warmup)},
       {"draws", concat(request.draws)},
       {"thin", concat(request.thin)},
       {"format", request.format},
       {"save-warmup", request.save_warmup ? "true" : "false"},
       {"adapt-delta", concat(request.adapt_delta)},
       {"max-depth", concat(request.max_depth)},
       {"metric", metric},
       {"adaptation", adaptation},
       {"precision", request.precision.empty() ? std::string(name_of(precision_of_environment())) : request.precision},
       {"from", request.given.contains("from") ? earlier_run(request) : ""}});
  return options;
}

std::vector<std::string> sampler_words(const run_options& options, double checkpoint_seconds, bool resumes) {
  const bool low_rank = options.at("metric") == "low-rank";
  std::vector<std::string> words{"sample",
                                 "num_chains=" + options.at("chains"),
                                 "num_warmup=" + options.at("warmup"),
                                 "num_samples=" + options.at("draws"),
                                 "thin=" + options.at("thin"),
                                 "save_warmup=" + options.at("save-warmup"),
                                 concat("checkpoint=", checkpoint_seconds),
                                 concat("resume=", int{resumes}),
                                 "algorithm=hmc",
                                 "engine=nuts",
                                 "max_depth=" + options.at("max-depth"),
                                 concat("metric=", low_rank ? "diag" : options.at("metric"), "_e"),
                                 "adapt",
                                 concat("engaged=", int{options.at("warmup") != "0"}),
                                 "save_metric=1",
                                 "delta=" + options.at("adapt-delta"),
                                 "scheme=" + options.at("adaptation")};
  if (low_rank || options.at("adaptation") == "auto") words.push_back(concat("low_rank=", int{low_rank}));
  if (!options.at("from").empty()) words.push_back("from=" + options.at("from"));
  // Clients meet no new line in the files unasked.
  if (options.at("precision") != "double" || precision_of_environment() != precision_setting::doubles)
    words.push_back("precision=" + options.at("precision"));
  return words;
}

}  // namespace

int run_sample(const sample_request& request) {
  run_options options = sampling_options(request);
  const std::filesystem::path parent = output_parent(request, "-draws");
  const bool resumes = request.given.contains("resume");
  const scratch_folder scratch;
  const std::string model = model_to_run(request.source, scratch);

  const run_folder folder = !resumes                 ? run_folder::claim(parent)
                            : request.resume.empty() ? run_folder::latest(parent)
                                                     : run_folder::latest(request.resume);
  if (resumes) {
    options = options_to_resume(folder.record_path(), request.source.path, options, request.given);
  } else {
    write_run_file(folder.record_path(), request.source.path, options, lines_of_parameters(request.source));
  }
  if (!resumes) store_program(request.source, folder);

  const std::vector<std::string> words = sampler_words(options, request.checkpoint_seconds, resumes);
  const arguments settings(words);
  const int chains = settings.integer("method.sample.num_chains");
  const long iterations =
      long{settings.integer("method.sample.num_warmup")} + settings.integer("method.sample.num_samples");
  std::vector<std::string> files;
  for (int chain = 1; chain <= chains; ++chain)
    files.push_back(folder / concat("chain_", chain, '.', options.at("format")));

  const stopwatch clock;
  const model_launch launch{
      .executable = model,
      .method = words,
      .output_file = chains == 1 ? files[0] : folder / ("chain." + options.at("format")),
      // Each line wakes this process, and only a terminal shows more than ten.
      .refresh = std::max(1L, iterations / (errors_go_to_a_terminal() ? 100 : 10)),
      .pulse_seconds = errors_go_to_a_terminal() ? 0.5 : run_console::seconds_between_lines,
      .chains = chains,
      .after_failure = concat("The draws so far are in ", folder.path().string(), ". Add --resume to go on.")};
  if (!run_built_model(launch, request, options, folder)) return 1;
  arrange_client_files(launch.output_file, files);
  std::cout << "\nSampled in " << fixed_text(clock.seconds(), 2) << " s. The draws are in " << folder.path().string()
            << "\n\n";
  print_summary({.files = files, .variables = {}, .most_rows = summary_rows, .most_columns = summary_columns},
                std::cout);
  return 0;
}

}  // namespace stan_math_like::detail::cli
