// The options of `stanfuse format`.
#pragma once

#include "tools/cli/format.hpp"
#include "tools/cli/options/common.hpp"

namespace stan_math_like::detail::cli {

inline void add_format_command(CLI::App& app, int& status) {
  static format_request request;
  static program_source source;
  static bool keeps_old_syntax = false;
  CLI::App& command = add_command(app, "format", "Lay programs out anew, and bring old syntax up to date",
                                  "  stanfuse format model.stan\n"
                                  "  stanfuse format --in-place *.stan\n"
                                  "  stanfuse format --check *.stan");
  command.add_option("programs", request.programs, "The Stan programs")->required()->type_name("FILE");
  add_include_paths(command, source, "A folder in which #include looks");
  command.add_flag("--check", request.checks, "Write nothing, but name the files that would change, and exit with 1")
      ->excludes(command.add_flag("-i,--in-place", request.in_place, "Rewrite the files instead of printing them"));
  add_count(command, "--line-length", request.style.line_length, "The most characters on a line", 1);
  command.add_flag("--keep-old-syntax", keeps_old_syntax, "Leave old syntax as it is");
  command.add_flag("--add-braces", request.style.adds_braces, "Put braces around the body of each loop and branch");
  command.add_flag("--drop-parentheses", request.style.drops_parentheses, "Remove parentheses that change nothing");
  command.callback([&status] {
    request.include_paths = source.options.include_paths;
    request.style.updates_syntax = !keeps_old_syntax;
    status = format_programs(request);
  });
}

}  // namespace stan_math_like::detail::cli
