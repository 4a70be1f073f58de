// The options of the commands that look at a program or the machine.
#pragma once

#include <iostream>

#include "tools/cli/inspect.hpp"
#include "tools/cli/options/common.hpp"

namespace stan_math_like::detail::cli {

inline void add_inspecting_commands(CLI::App& app) {
  static program_source source;
  static std::string data;
  static std::string emit;
  static bool pedantic = false;
  CLI::App& check = add_program_command(app, source, "check", "Check a program's syntax and types",
                                        "  stanfuse check model.stan\n"
                                        "  stanfuse check --pedantic model.stan");
  check.add_flag("--pedantic", pedantic, "Also warn of likely mistakes, such as a parameter without a prior");
  check.callback([] {
    show_warnings(compiler::check(source.path, source.options));
    show_likely_mistakes(source, pedantic ? compiler::scrutiny::pedantic : compiler::scrutiny::none);
    std::cout << source.path << ": no errors\n";
  });

  CLI::App& command =
      add_program_command(app, source, "explain", "Show what each line becomes, and where the time goes",
                          "  stanfuse explain model.stan\n"
                          "  stanfuse explain model.stan --emit ir\n"
                          "  stanfuse explain model.stan --emit cpp\n"
                          "  stanfuse explain model.stan --emit opencl\n"
                          "  stanfuse explain model.stan --data data.json");
  command.add_option("-d,--data", data, "Run on this data, and show what each line becomes and costs")
      ->type_name("FILE");
  command.add_option("--emit", emit, "Print the generated code instead; without --data, kernels are for stand-in data")
      ->check(CLI::IsMember({"ir", "cpp", "opencl"}));
  command.callback([] {
    if (emit.empty()) return print_explanation(source, data, std::cout);
    if (emit == "opencl") return print_kernels(source, data, std::cout);
    if (emit == "ir") {
      std::cout << compiler::list_form(source.path, source.options);
      return;
    }
    const compiler::translation translated = compiler::translate(source.path, source.options);
    show_warnings(translated.warnings);
    std::cout << translated.cpp;
  });

  add_command(app, "devices", "List the OpenCL devices, and say which is used", "  stanfuse devices").callback([] {
    print_devices(std::cout);
  });
}

}  // namespace stan_math_like::detail::cli
