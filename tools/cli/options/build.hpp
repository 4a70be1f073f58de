// The options of the commands that build models.
#pragma once

#include <filesystem>

#include "tools/cli/options/common.hpp"

namespace stan_math_like::detail::cli {

inline void add_building_commands(CLI::App& app) {
  static program_source source;
  static std::string executable;
  CLI::App& command = add_program_command(app, source, "build", "Make an executable that takes CmdStan's arguments",
                                          "  stanfuse build model.stan -o model\n"
                                          "  ./model sample data file=data.json output file=draws.csv");
  command.add_option("-o,--output", executable, "The executable [the program's path without .stan]")->type_name("FILE");
  command.callback([] {
    if (executable.empty()) executable = std::filesystem::path(source.path).replace_extension();
    build_model(source, executable);
  });
}

}  // namespace stan_math_like::detail::cli
