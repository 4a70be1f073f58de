// The options of the commands that compute more from the draws of a run.
#pragma once

#include <iostream>

#include "tools/cli/generate.hpp"
#include "tools/cli/loo.hpp"
#include "tools/cli/options/common.hpp"

namespace stan_math_like::detail::cli {

inline void add_later_options(CLI::App& command, later_request& request, const std::string& data_help) {
  command.add_option("-d,--data", request.inputs.data, data_help)->type_name("FILE");
  command.add_option("--program", request.inputs.source.path, "A program with the same parameters [the run's]")
      ->type_name("FILE");
  add_include_paths(command, request.inputs.source, "A folder in which its #include looks");
  add_threads(command, request.threads);
  add_count(command, "--memory", request.megabytes,
            "Megabytes for one block of rows; each block is a pass over the draws", 1);
  command.add_flag("--json", request.json, "Print the result as JSON");
}

inline void add_loo_command(CLI::App& app) {
  static loo_request request;
  CLI::App& command = add_command(app, "loo", "Cross-validate a run, or compare several",
                                  "  stanfuse sample model.stan --data data.json --drop log_lik\n"
                                  "  stanfuse loo model-draws/run-1\n"
                                  "  stanfuse loo model-draws other-draws");
  command.add_option("runs", request.runs, "A run's folder, or a folder of runs for the latest")
      ->required()
      ->type_name("RUN");
  command
      .add_option("-v,--variable", request.variable, "The log likelihood of each row [log_lik, else the model's terms]")
      ->type_name("NAME");
  add_later_options(command, request, "Where the run's data is now");
  command.callback([] { run_loo(request, std::cout); });
}

inline void add_generate_command(CLI::App& app) {
  static generate_request request;
  CLI::App& command = add_command(app, "generate", "Make generated quantities from the draws of a run",
                                  "  stanfuse generate model-draws/run-1 --keep y_rep\n"
                                  "  stanfuse generate model-draws/run-1 --data new.json --summary");
  command.add_option("run", request.run, "A run's folder, or a folder of runs for the latest")
      ->required()
      ->type_name("RUN");
  command.add_option("-o,--output", request.output, "Where the results make their own folder run-N [RUN/generated]")
      ->type_name("FOLDER");
  command.add_option("--seed", request.seed, "The random seed [the run's]")
      ->check(CLI::Range(0L, 4294967295L).description(""));
  const auto add_names = [&](const std::string& name, std::vector<std::string>& names, const std::string& help) {
    return command.add_option(name, names, help)->delimiter(',')->allow_extra_args(false)->type_name("NAME,...");
  };
  CLI::Option* keep = add_names("--keep", request.keep, "Make only these generated quantities");
  add_names("--drop", request.drop, "Make all but these")->excludes(keep);
  add_format(command, request.format);
  add_count(command, "--sig-figs", request.sig_figs, "Significant digits in the files", 1, 18);
  command.add_flag("--summary", request.summary, "Write only the summary of each quantity, and no draws");
  add_later_options(command, request, "New data [the run's]");
  command.callback([] { run_generate(request, std::cout); });
}

inline void add_later_commands(CLI::App& app) {
  add_loo_command(app);
  add_generate_command(app);
}

}  // namespace stan_math_like::detail::cli
