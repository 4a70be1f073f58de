// The options of the commands that build models.
#pragma once

#include <filesystem>
#include <iostream>

#include "tools/cli/cmdstan_home.hpp"
#include "tools/cli/options/common.hpp"

namespace stan_math_like::detail::cli {

inline void add_building_commands(CLI::App& app) {
  static program_source source;
  static std::string output;
  static build_settings settings;
  CLI::App& command = add_program_command(app, source, "build", "Make an executable that takes CmdStan's arguments",
                                          "  stanfuse build model.stan -o model\n"
                                          "  ./model sample data file=data.json output file=draws.csv\n"
                                          "  stanfuse build model.stan --shared");
  command.add_option("-o,--output", output, "What to write [for NAME.stan: NAME, or NAME_model.so]")->type_name("FILE");
  command.add_flag("--shared", settings.shared, "Make a library with BridgeStan's C interface instead");
  command.add_flag("--cpp", settings.cpp, "Compile the program as C++, which needs a compiler");
  command.callback([] {
    if (output.empty()) {
      output = std::filesystem::path(source.path).replace_extension() += settings.shared ? "_model.so" : "";
    }
    build_model(source, output, settings);
  });

  static std::string folder;
  CLI::App& home = add_command(app, "cmdstan-home", "Make a folder that Stan's Python and R clients take for CmdStan",
                               "  stanfuse cmdstan-home ~/stanfuse-home\n"
                               "  CMDSTAN=~/stanfuse-home BRIDGESTAN=~/stanfuse-home python fit.py");
  home.add_option("folder", folder, "A new or empty folder, or an earlier one to renew")
      ->required()
      ->type_name("FOLDER");
  home.callback([] {
    write_cmdstan_home(folder);
    std::cout << "Wrote " << std::filesystem::canonical(folder).string()
              << "\nGive it to set_cmdstan_path(), or set CMDSTAN and BRIDGESTAN to it.\n";
  });
}

}  // namespace stan_math_like::detail::cli
