// `stanfuse sample`: builds the model, runs it as a child process, and summarises its files.
#pragma once

#include <set>
#include <string>

#include "tools/cli/model_run.hpp"

namespace stan_math_like::detail::cli {

struct sample_request : run_request {
  int chains = 4;
  int warmup = 1000;
  int draws = 1000;
  int thin = 1;
  bool save_warmup = false;
  /// The extension of the chains' files.
  std::string format = "csv";
  double adapt_delta = 0.8;
  int max_depth = 10;
  /// These two are empty for the best that suits the other.
  std::string metric;
  std::string adaptation;
  /// Empty for that of the environment.
  std::string precision;
  /// The run whose last draws and tuning this one starts with, if `given` has "from". Empty: the latest.
  std::string from;
  double checkpoint_seconds = 5;
  /// The run to go on with, if `given` has "resume". Empty: the latest in the output folder.
  std::string resume;
  /// The long names of the options on the command line.
  std::set<std::string> given;
};

/// Returns the exit status.
int run_sample(const sample_request& request);

}  // namespace stan_math_like::detail::cli
