// What the commands' options share. Only main.cpp includes this folder, since CLI11 is slow to compile.
#pragma once

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <limits>
#include <string>

#include "tools/cli/builder.hpp"

namespace stan_math_like::detail::cli {

inline CLI::App& add_command(CLI::App& app, const std::string& name, const std::string& purpose,
                             const std::string& examples) {
  return *app.add_subcommand(name, purpose)->footer("Examples:\n" + examples);
}

inline void add_include_paths(CLI::App& command, program_source& source, const std::string& help) {
  command.add_option("-I,--include-path", source.options.include_paths, help)
      ->allow_extra_args(false)
      ->type_name("FOLDER");
}

/// A command that reads a Stan program.
inline CLI::App& add_program_command(CLI::App& app, program_source& source, const std::string& name,
                                     const std::string& purpose, const std::string& examples) {
  CLI::App& command = add_command(app, name, purpose, examples);
  command.add_option("program", source.path, "The Stan program")->required()->type_name("FILE");
  add_include_paths(command, source, "A folder in which #include looks");
  command
      .add_option("--user-header", source.options.user_header, "C++ for the functions that the program only declares")
      ->type_name("FILE");
  return command;
}

inline void add_format(CLI::App& command, std::string& format) {
  command.add_option("--format", format, "Stan CSV, or Arrow, which is exact and is read one variable at a time")
      ->check(CLI::IsMember({"csv", "arrow"}))
      ->capture_default_str();
}

inline void add_count(CLI::App& command, const std::string& name, int& value, const std::string& help, int least,
                      int most = std::numeric_limits<int>::max()) {
  command.add_option(name, value, help)->check(CLI::Range(least, most).description(""))->capture_default_str();
}

inline void add_threads(CLI::App& command, int& threads) {
  add_count(command, "--threads", threads, "The most cores to use; 0 for all", 0);
}

}  // namespace stan_math_like::detail::cli
