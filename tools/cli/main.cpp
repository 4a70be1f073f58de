// The `stanfuse` command: its list of commands, and its exit status.
#include <iostream>

#include "stan_math_like/platform/process.hpp"
#include "tools/cli/cmdstan_home.hpp"
#include "tools/cli/options/build.hpp"
#include "tools/cli/options/format.hpp"
#include "tools/cli/options/inspect.hpp"
#include "tools/cli/options/later.hpp"
#include "tools/cli/options/sample.hpp"
#include "tools/cli/options/summary.hpp"
#include "tools/cli/version.hpp"

namespace stan_math_like::detail::cli {
namespace {

int run_command_line(int count, char** words) {
  // The programs of a CmdStan folder keep CmdStan's own flags.
  if (count > 2 && words[1] == cmdstan_tool_word) {
    run_cmdstan_tool(words[2], {words + 3, words + count});
    return 0;
  }
  CLI::App app("Fits Stan models through fused kernels.", "stanfuse");
  app.set_version_flag("--version", "stanfuse " STANFUSE_VERSION);
  app.require_subcommand(0, 1);
  app.footer(
      "Examples:\n"
      "  stanfuse sample model.stan --data data.json\n"
      "  stanfuse summary model-draws/run-1\n"
      "  stanfuse sample --help");
  int status = 0;
  add_fitting_commands(app, status);
  add_report_commands(app);
  add_later_commands(app);
  add_building_commands(app);
  add_inspecting_commands(app);
  add_format_command(app, status);
  try {
    app.parse(count, words);
  } catch (const CLI::ParseError& outcome) {
    return app.exit(outcome) == 0 ? 0 : 2;
  }
  if (!app.get_subcommands().empty()) return status;
  std::cerr << app.help();
  return 2;
}

}  // namespace
}  // namespace stan_math_like::detail::cli

int main(int count, char** words) {
  namespace detail = stan_math_like::detail;
  try {
    const int status = detail::cli::run_command_line(count, words);
    if (std::cout.flush()) return status;
    std::cerr << "Error: cannot write to standard output\n";
  } catch (const detail::interruption& stop) {
    detail::die_of(stop.signal);
  } catch (const detail::compiler::error& fault) {
    std::cerr << fault.what() << '\n';
  } catch (const std::exception& failure) {
    std::cerr << "Error: " << failure.what() << '\n';
  }
  return 1;
}
