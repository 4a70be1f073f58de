// The options of the commands that fit a model.
#pragma once

#include "tools/cli/options/common.hpp"
#include "tools/cli/sample.hpp"

namespace stan_math_like::detail::cli {

inline void add_fitting_commands(CLI::App& app, int& status) {
  static sample_request request;
  CLI::App& command = add_program_command(app, request.source, "sample", "Draw from the posterior and summarise it",
                                          "  stanfuse sample model.stan --data data.json\n"
                                          "  stanfuse sample model.stan --data data.json --seed 1 --adapt-delta 0.95");
  command.add_option("-d,--data", request.data, "The data, as JSON")->type_name("FILE");
  command.add_option("-o,--output", request.output, "Where each run makes its own folder run-N [PROGRAM-draws]")
      ->type_name("FOLDER");
  add_count(command, "--chains", request.chains, "Chains", 1, 4096);
  add_count(command, "--warmup", request.warmup, "Warm-up iterations of each chain", 0);
  add_count(command, "--draws", request.draws, "Iterations of each chain after the warm-up", 1);
  add_count(command, "--thin", request.thin, "Keep one draw in this many", 1);
  command.add_flag("--save-warmup", request.save_warmup, "Write the warm-up draws too");
  command.add_option("--seed", request.seed, "The random seed [a new one]")
      ->check(CLI::Range(0L, 4294967295L).description(""));
  command.add_option("--init", request.init, "The radius of random initial values, or a JSON file of values")
      ->capture_default_str();
  command.add_option("--adapt-delta", request.adapt_delta, "The target acceptance rate, between 0 and 1")
      ->capture_default_str();
  add_count(command, "--max-depth", request.max_depth, "The most doublings of a trajectory", 1, 30);
  command.add_option("--metric", request.metric, "The form of the metric")
      ->check(CLI::IsMember({"unit", "diag", "dense"}))
      ->capture_default_str();
  add_count(command, "--sig-figs", request.sig_figs, "Significant digits in the files", 1, 18);
  add_count(command, "--threads", request.threads, "The most cores to use; 0 for all", 0);
  command.add_option("--device", request.device, "auto, host, opencl, or PLATFORM:DEVICE to run all on that device")
      ->type_name("WHERE");
  command.add_flag("--profile", request.profile, "Print the time of each section, and where it ran");
  command.callback([&status] { status = run_sample(request); });
}

}  // namespace stan_math_like::detail::cli
