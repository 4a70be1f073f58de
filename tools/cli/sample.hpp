// `stanfuse sample`: builds the model, runs it as a child process, and summarises its files.
#pragma once

#include <string>
#include <vector>

#include "tools/cli/builder.hpp"

namespace stan_math_like::detail::cli {

struct sample_request {
  program_source source;
  std::string data;
  /// The folder for the draws. Empty: one named after the program.
  std::string output;
  int chains = 4;
  int warmup = 1000;
  int draws = 1000;
  int thin = 1;
  bool save_warmup = false;
  long seed = -1;
  std::string init = "2";
  double adapt_delta = 0.8;
  int max_depth = 10;
  std::string metric = "diag";
  int sig_figs = 8;
  /// 0 for all.
  int threads = 0;
  /// Empty to leave it to the environment.
  std::string device;
  bool profile = false;
};

/// Returns the exit status.
int run_sample(const sample_request& request);

}  // namespace stan_math_like::detail::cli
