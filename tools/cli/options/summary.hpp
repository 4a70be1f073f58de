// The options of the commands that report on a run.
#pragma once

#include <iostream>
#include <utility>

#include "tools/cli/options/common.hpp"
#include "tools/cli/profile.hpp"
#include "tools/cli/summary.hpp"

namespace stan_math_like::detail::cli {

inline void add_profile_command(CLI::App& app) {
  static profile_request request;
  CLI::App& command =
      add_program_command(app, request.source, "profile", "Time each section on the host and on each device",
                          "  stanfuse profile model.stan --data data.json\n"
                          "  stanfuse profile model.stan --data data.json --device host --threads 1");
  command.add_option("-d,--data", request.data, "The data, as JSON or an R dump")->type_name("FILE");
  command.add_option("-o,--output", request.output, "Where the page, the trace and the schedule go [PROGRAM-profile]")
      ->type_name("FOLDER");
  add_count(command, "--iterations", request.iterations, "Iterations of the sampler, of up to 15 gradients each", 3);
  command.add_option("--init", request.init, "The radius of random initial values, or a JSON file of values")
      ->capture_default_str();
  add_threads(command, request.threads);
  command.add_option("--device", request.device, "host to try no device, or PLATFORM:DEVICE to try only that one")
      ->type_name("WHERE");
  command.callback([] { run_profile(request, std::cout); });
}

inline void add_report_commands(CLI::App& app) {
  add_profile_command(app);
  static summary_request request;
  CLI::App& command = add_command(app, "summary", "Summarise draws and diagnose the sampler",
                                  "  stanfuse summary model-draws/run-1\n"
                                  "  stanfuse summary output_*.csv --variable beta --csv\n"
                                  "  stanfuse summary model-draws/run-1 --html fit.html");
  command.add_option("files", request.files, "Stan CSV or Arrow files, one to a chain, or a folder of them")
      ->type_name("FILE");
  command.add_option("-v,--variable", request.variables, "List only this variable; may be repeated")
      ->allow_extra_args(false)
      ->type_name("NAME");
  command.add_flag("--csv", request.csv, "Print the table alone, as CSV with all its digits");
  const CLI::Option* const html =
      command.add_option("--html", request.html, "Also write a page with trace and density plots [summary.html]")
          ->expected(0, 1)
          ->type_name("[FILE.html]");
  command.callback([html] {
    // In `--html out_1.csv out_2.csv` the first file holds draws, and must not be overwritten.
    if (!request.html.empty() && !request.html.ends_with(".html") && !request.html.ends_with(".htm"))
      request.files.insert(request.files.begin(), std::exchange(request.html, {}));
    if (html->count() > 0 && request.html.empty()) request.html = "summary.html";
    if (request.files.empty()) throw CLI::RequiredError("files");
    print_summary(request, std::cout);
  });
}

}  // namespace stan_math_like::detail::cli
