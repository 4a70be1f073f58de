#include "tools/cli/stanc.hpp"

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <iostream>
#include <stdexcept>

#include "stan_math_like/platform/output_file.hpp"
#include "stan_math_like/support/text.hpp"
#include "tools/cli/format.hpp"
#include "tools/cli/inspect.hpp"
#include "tools/cli/r_sources.hpp"
#include "tools/compiler/front_end.hpp"

namespace stan_math_like::detail::cli {
namespace {

using compiler::is_one_of;

constexpr std::string_view stanc_usage =
    "Usage: stanc [FLAGS] PROGRAM.stan\n"
    "Checks a program, and writes the C++ that stanfuse generates for it.\n"
    "  --o=FILE, --print-cpp     where the C++ goes [PROGRAM.hpp]\n"
    "  --info                    print the program's variables as JSON instead\n"
    "  --include-paths=A,B       folders in which #include looks\n"
    "  --name=NAME               what the model calls itself\n"
    "  --filename-in-msg=NAME    what messages call the program\n"
    "  --warn-pedantic           warn of likely mistakes\n"
    "  --warn-uninitialized      only of variables that may be read before they are set\n"
    "  --auto-format             print the program laid out anew instead, or write it to --o\n"
    "  --max-line-length=N       the most characters on a line of it [78]\n"
    "  --canonicalize=A,B        any of deprecations, parentheses, braces, includes, strip-comments\n"
    "  --print-canonical         --auto-format with all of those but the last\n";

struct stanc_request {
  std::string program;
  std::string output;
  compiler::options options;
  /// The flag that asks for something other than a file of C++.
  std::string action;
  compiler::format_style style{.line_length = 78};
  compiler::scrutiny checks = compiler::scrutiny::none;
};

void canonicalize(stanc_request& request, std::string_view changes) {
  request.action = "--auto-format";
  compiler::format_style& style = request.style;
  for (const std::string_view change : compiler::split(changes, ',')) {
    bool* flag = change == "deprecations"     ? &style.updates_syntax
                 : change == "parentheses"    ? &style.drops_parentheses
                 : change == "braces"         ? &style.adds_braces
                 : change == "includes"       ? &style.inlines_includes
                 : change == "strip-comments" ? &style.drops_comments
                                              : nullptr;
    if (!flag) {
      throw std::invalid_argument(concat(
          "--canonicalize takes deprecations, parentheses, braces, includes and strip-comments, not '", change, '\''));
    }
    *flag = true;
  }
}

int line_length_in(std::string_view text) {
  int length = 0;
  if (std::from_chars(text.begin(), text.end(), length).ptr != text.end() || length < 1) {
    throw std::invalid_argument(concat("--max-line-length takes a positive integer, not '", text, '\''));
  }
  return length;
}

void take_stanc_value(stanc_request& request, std::string_view flag, std::string_view value) {
  // CmdStanR quotes values for a shell even where none runs.
  const auto unquoted = [](std::string_view text) {
    const bool quoted = text.size() > 1 && text.front() == '\'' && text.back() == '\'';
    return std::string(quoted ? text.substr(1, text.size() - 2) : text);
  };
  if (flag == "--name") {
    request.options.model_name = unquoted(value);
  } else if (flag == "--filename-in-msg") {
    request.options.name_in_messages = unquoted(value);
  } else if (is_one_of(flag, "--o -o --output")) {
    request.output = value;
  } else if (is_one_of(flag, "--include-paths -I")) {
    for (const std::string_view path : compiler::split(value, ','))
      request.options.include_paths.push_back(unquoted(path));
  } else if (flag == "--canonicalize") {
    canonicalize(request, unquoted(value));
  } else {
    request.style.line_length = line_length_in(unquoted(value));
  }
}

stanc_request read_stanc_flags(const std::vector<std::string>& words) {
  stanc_request request;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    const std::string flag = word.substr(0, word.find('='));
    if (!word.starts_with('-')) {
      if (!request.program.empty()) {
        throw std::invalid_argument(concat("stanc takes one program, not '", request.program, "' and '", word, '\''));
      }
      request.program = word;
    } else if (is_one_of(
                   flag,
                   "--name --filename-in-msg --o -o --output --include-paths -I --canonicalize --max-line-length")) {
      if (flag == word && ++i == words.size()) throw std::invalid_argument(concat(flag, " needs a value"));
      take_stanc_value(request, flag, flag == word ? words[i] : word.substr(flag.size() + 1));
    } else if (is_one_of(flag, "--info --print-cpp --standalone-functions --auto-format --version --help")) {
      request.action = flag;
    } else if (word == "--print-canonical") {
      canonicalize(request, "deprecations,parentheses,braces,includes");
    } else if (is_one_of(word, "--warn-pedantic --warn-uninitialized")) {
      using enum compiler::scrutiny;
      request.checks = std::max(request.checks, word == "--warn-pedantic" ? pedantic : uninitialized);
    } else if (word == "--allow-undefined") {
      request.options.allow_undefined = true;
    } else if (!is_one_of(word, "--O --O0 --O1 --Oexperimental --use-opencl")) {
      // Those are granted: a model is always optimised, and may always use a device.
      throw std::invalid_argument(concat("the stanc flag ", flag, " is not supported by stanfuse"));
    }
  }
  return request;
}

std::string generated_cpp(const stanc_request& request) {
  const program_source source{request.program, request.options};
  if (request.action == "--standalone-functions") return functions_for_r(source);
  compiler::translation translated = compiler::translate(request.program, request.options);
  show_warnings(translated.warnings);
  return with_model_for_r(source, translated.cpp);
}

}  // namespace

build_flags options_from_stanc_flags(const std::vector<std::string>& words) {
  const stanc_request request = read_stanc_flags(words);
  for (const std::string& stray : {request.action, request.program, request.output.empty() ? "" : std::string("--o")}) {
    if (!stray.empty()) throw std::invalid_argument(concat('\'', stray, "' is not supported in STANCFLAGS"));
  }
  return {request.options, request.checks};
}

void run_stanc(const std::vector<std::string>& words) {
  namespace fs = std::filesystem;
  stanc_request request = read_stanc_flags(words);
  if (request.action == "--version" || request.action == "--help") {
    std::cout << "stanc3 v" << cmdstan_version << " (stanfuse)\n" << (request.action == "--help" ? stanc_usage : "");
    return;
  }
  if (request.program.empty()) throw std::invalid_argument("stanc needs a Stan program; see --help");
  show_likely_mistakes({request.program, request.options}, request.checks);
  if (request.action == "--info") {
    std::cout << compiler::describe(request.program, request.options);
    return;
  }
  const bool formats = request.action == "--auto-format";
  const std::string text = formats ? compiler::formatted(compiler::load(request.program, request.options),
                                                         request.options.include_paths, request.style)
                                   : generated_cpp(request);
  if (request.action == "--print-cpp" || (formats && request.output.empty())) std::cout << text;
  if (!formats && request.output.empty()) request.output = fs::path(request.program).replace_extension(".hpp");
  if (request.output.empty()) return;
  if (std::error_code missing; fs::equivalent(request.program, request.output, missing)) {
    if (formats) return replace_source(request.output, text);
    throw std::invalid_argument(concat("the output would replace the Stan program '", request.program, '\''));
  }
  write_text_file(request.output, text);
}

}  // namespace stan_math_like::detail::cli
