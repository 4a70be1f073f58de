// The options of the commands that fit a model.
#pragma once

#include "tools/cli/optimize.hpp"
#include "tools/cli/options/common.hpp"
#include "tools/cli/sample.hpp"

namespace stan_math_like::detail::cli {

inline void add_run_inputs(CLI::App& command, run_request& request, const std::string& usual_output) {
  command.add_option("-d,--data", request.data, "The data, as JSON or an R dump")->type_name("FILE");
  command.add_option("-o,--output", request.output, "Where each run makes its own folder run-N [" + usual_output + ']')
      ->type_name("FOLDER");
  command.add_option("--seed", request.seed, "The random seed [a new one]")
      ->check(CLI::Range(0L, 4294967295L).description(""));
  command.add_option("--init", request.init, "The radius of random initial values, or a JSON file of values")
      ->capture_default_str();
  command
      .add_option("--marginalize", request.marginalize, "Integrate these parameters out, by a Laplace approximation")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("NAME,...");
}

inline void add_run_outputs(CLI::App& command, run_request& request) {
  const auto add_names = [&](const std::string& name, std::vector<std::string>& names, const std::string& help) {
    return command.add_option(name, names, help)->delimiter(',')->allow_extra_args(false)->type_name("NAME,...");
  };
  CLI::Option* keep = add_names("--keep", request.keep, "Write only these variables");
  add_names("--drop", request.drop, "Write all variables but these")->excludes(keep);
  add_count(command, "--sig-figs", request.sig_figs, "Significant digits in the files", 1, 18);
  add_threads(command, request.threads);
  command.add_option("--device", request.device, "auto, host, opencl, or PLATFORM:DEVICE to run all on that device")
      ->type_name("WHERE");
  command.add_option("--schedule", request.schedule, "Pin the side of each section with a schedule file")
      ->type_name("FILE");
  command.add_flag("--profile", request.profile, "Print the time of each section, and where it ran");
}

inline void add_sample_command(CLI::App& app, int& status) {
  static sample_request request;
  CLI::App& command = add_program_command(app, request.source, "sample", "Draw from the posterior and summarise it",
                                          "  stanfuse sample model.stan --data data.json\n"
                                          "  stanfuse sample model.stan --data data.json --seed 1 --adapt-delta 0.95\n"
                                          "  stanfuse sample model.stan --data data.json --drop log_lik,y_rep\n"
                                          "  stanfuse sample model.stan --data new.json --from --warmup 100\n"
                                          "  stanfuse sample model.stan --resume");
  add_run_inputs(command, request, "PROGRAM-draws");
  add_count(command, "--chains", request.chains, "Chains", 1, 4096);
  add_count(command, "--warmup", request.warmup, "Warm-up iterations of each chain", 0);
  add_count(command, "--draws", request.draws, "Iterations of each chain after the warm-up", 1);
  add_count(command, "--thin", request.thin, "Keep one draw in this many", 1);
  command.add_flag("--save-warmup", request.save_warmup, "Write the warm-up draws too");
  add_format(command, request.format);
  command.add_option("--adapt-delta", request.adapt_delta, "The target acceptance rate, between 0 and 1")
      ->check(CLI::Range(1e-9, 1 - 1e-9).description(""))
      ->capture_default_str();
  add_count(command, "--max-depth", request.max_depth, "The most doublings of a trajectory", 1, 30);
  command.add_option("--metric", request.metric, "The form of the metric [low-rank]")
      ->check(CLI::IsMember({"low-rank", "diag", "dense", "unit"}));
  command
      .add_option("--adaptation", request.adaptation,
                  "The warm-up: automatic, its metric alone, or Stan's [auto; stan for dense and unit]")
      ->check(CLI::IsMember({"auto", "fisher", "stan"}));
  command.add_option("--precision", request.precision, "Of the rows of long sweeps; auto measures the error [double]")
      ->check(CLI::IsMember({"double", "single", "auto"}));
  command.add_option("--from", request.from, "Start with the last draws and the tuning of a finished run [the latest]")
      ->expected(0, 1)
      ->excludes("--init")
      ->type_name("[RUN]");
  command.add_option("--checkpoint", request.checkpoint_seconds, "Seconds between checkpoints; 0 for none")
      ->check(CLI::Range(0.0, 1e9).description(""))
      ->capture_default_str();
  command.add_option("--resume", request.resume, "Go on with a stopped run, under its own options [the latest]")
      ->expected(0, 1)
      ->type_name("[RUN]");
  add_run_outputs(command, request);
  command.callback([&status, &command] {
    for (const CLI::Option* option : command.parse_order()) request.given.insert(option->get_single_name());
    status = run_sample(request);
  });
}

inline void add_optimize_command(CLI::App& app, int& status) {
  static optimize_request request;
  CLI::App& command = add_program_command(app, request.source, "optimize", "Find a mode and print it",
                                          "  stanfuse optimize model.stan --data data.json\n"
                                          "  stanfuse optimize model.stan --data data.json --jacobian --keep beta");
  add_run_inputs(command, request, "PROGRAM-modes");
  command.add_option("--algorithm", request.algorithm, "The optimiser")
      ->check(CLI::IsMember({"lbfgs", "bfgs", "newton"}))
      ->capture_default_str();
  add_count(command, "--iterations", request.iterations, "The most iterations", 1);
  command.add_flag("--jacobian", request.jacobian, "Find the mode on the unconstrained scale");
  add_run_outputs(command, request);
  command.callback([&status] { status = run_optimize(request); });
}

inline void add_fitting_commands(CLI::App& app, int& status) {
  add_sample_command(app, status);
  add_optimize_command(app, status);
}

}  // namespace stan_math_like::detail::cli
