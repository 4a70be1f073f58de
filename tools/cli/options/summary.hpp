// The options of the commands that report on a run.
#pragma once

#include <iostream>

#include "tools/cli/options/common.hpp"
#include "tools/cli/summary.hpp"

namespace stan_math_like::detail::cli {

inline void add_report_commands(CLI::App& app) {
  static summary_request request;
  CLI::App& command = add_command(app, "summary", "Summarise draws and diagnose the sampler",
                                  "  stanfuse summary model-draws/run-1\n"
                                  "  stanfuse summary output_*.csv --variable beta --csv");
  command.add_option("files", request.files, "Stan CSV files, one to a chain, or a folder of them")
      ->required()
      ->type_name("FILE");
  command.add_option("-v,--variable", request.variables, "List only this variable; may be repeated")
      ->allow_extra_args(false)
      ->type_name("NAME");
  command.add_flag("--csv", request.csv, "Print the table alone, as CSV with all its digits");
  command.callback([] { print_summary(request, std::cout); });
}

}  // namespace stan_math_like::detail::cli
