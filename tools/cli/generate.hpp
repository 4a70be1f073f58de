// `stanfuse generate`: generated quantities from the draws of a run, as files or as a summary alone.
#pragma once

#include <iosfwd>
#include <string>
#include <vector>

#include "tools/cli/stored_run.hpp"

namespace stan_math_like::detail::cli {

struct generate_request : later_request {
  std::string run;
  /// Where the results make their folder. Empty: `generated`, beside the run's draws.
  std::string output;
  /// -1 for the run's.
  long seed = -1;
  std::vector<std::string> keep;
  std::vector<std::string> drop;
  /// The extension of the chains' files.
  std::string format = "csv";
  int sig_figs = 8;
  /// Write `summary.csv`, and no draws.
  bool summary = false;
};

void run_generate(const generate_request& request, std::ostream& out);

}  // namespace stan_math_like::detail::cli
