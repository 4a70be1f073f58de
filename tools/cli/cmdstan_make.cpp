#include "tools/cli/cmdstan_make.hpp"

#include <charconv>
#include <filesystem>
#include <iostream>
#include <map>
#include <stdexcept>

#include "stan_math_like/platform/environment.hpp"
#include "stan_math_like/support/text.hpp"
#include "tools/cli/builder.hpp"
#include "tools/cli/inspect.hpp"
#include "tools/cli/r_sources.hpp"
#include "tools/cli/stanc.hpp"
#include "tools/compiler/form/source.hpp"

namespace stan_math_like::detail::cli {
namespace {

namespace fs = std::filesystem;
using compiler::is_one_of;
using make_settings = std::map<std::string, std::string, std::less<>>;

constexpr std::string_view makefile_rules = R"make(
MAKEFLAGS += --no-builtin-rules
MAKEOVERRIDES :=
.DEFAULT_GOAL := help
-include make/local

# The variables that the command line or make/local has set, and two that the environment may. A value from outside
# may hold a path, so it is not expanded.
given := $(filter-out MAKE% .% CURDIR SHELL GNUMAKEFLAGS CMDSTAN_VERSION -%,$(foreach v,$(.VARIABLES),\
  $(if $(filter command file override,$(firstword $(origin $v))),$v)))
given += $(foreach v,STANCFLAGS USER_HEADER,$(if $(filter environment,$(origin $v)),$v))
define line_end


endef
setting = $v=$(if $(filter command environment,$(origin $v)),$(value $v),$($v))$(line_end)
unexport $(given)
export STANFUSE_MAKE_SETTINGS = $(foreach v,$(given),$(setting))
export STANFUSE_MAKE_GOAL = $@

makefile Makefile make/local always: ;
%:: always
	@test -e bin/stanfuse || { echo "Error: stanfuse has moved. Run 'stanfuse cmdstan-home' on this folder again." >&2; exit 1; }
	@bin/stanfuse cmdstan-tool make
)make";

constexpr std::string_view make_usage =
    "This folder builds Stan programs with stanfuse.\n"
    "  make DIR/NAME             an executable, from DIR/NAME.stan\n"
    "  make DIR/NAME_model.so    a BridgeStan library, from the same\n";

/// What every model has, or what the build reads.
constexpr std::string_view honoured_settings =
    "STANCFLAGS USER_HEADER STAN_THREADS STAN_MPI STAN_OPENCL OPENCL_PLATFORM_ID OPENCL_DEVICE_ID";
/// These change only how fast CmdStan builds or runs a model, so a script that sets one still gets what it needs.
constexpr std::string_view tuning_settings =
    "O O_STANC STAN_CPP_OPTIMS STAN_NO_RANGE_CHECKS PRECOMPILED_HEADERS CXXFLAGS CXXFLAGS_OPTIM CXXFLAGS_OPTIM_TBB "
    "CXXFLAGS_OPTIM_SUNDIALS CXXFLAGS_FLTO LDFLAGS_FLTO";

make_settings given_settings() {
  make_settings settings;
  for (std::string_view line : compiler::split(environment("STANFUSE_MAKE_SETTINGS"), '\n')) {
    line.remove_prefix(std::min(line.size(), line.find_first_not_of(' ')));
    line = line.substr(0, line.find_last_not_of(" \t\r") + 1);
    const std::size_t equals = line.find('=');
    if (equals < line.size() - 1) settings.emplace(line.substr(0, equals), line.substr(equals + 1));
  }
  return settings;
}

void refuse_unsupported(const make_settings& settings) {
  // A client that runs under a make of the user's own passes on that one's variables too, and nothing tells them apart.
  const bool is_nested = environment("MAKELEVEL") != "1";
  for (const auto& [name, value] : settings) {
    if (is_one_of(name, honoured_settings)) continue;
    if (name.find('/') != std::string::npos) {
      throw std::invalid_argument(concat("make cannot build in a path with '=' in it: ", name, '=', value));
    }
    if (is_one_of(name, tuning_settings) || (is_nested && !is_one_of(name, "BRIDGESTAN_AD_HESSIAN"))) {
      std::cerr << "Warning: the make variable " << name << " has no effect with stanfuse.\n";
      continue;
    }
    throw std::invalid_argument(concat("the make variable ", name, " is not supported by stanfuse"));
  }
}

int opencl_number(const make_settings& settings, std::string_view name) {
  const auto found = settings.find(name);
  if (found == settings.end()) return 0;
  const std::string_view text = found->second;
  int number = -1;
  if (std::from_chars(text.begin(), text.end(), number).ptr == text.end() && number >= 0) return number;
  throw std::invalid_argument(concat(name, " is '", text, "', but must be a whole number from 0"));
}

bool is_among(char letter, std::string_view letters) { return letters.find(letter) != std::string_view::npos; }

/// CmdStanPy escapes spaces and leaves quotes alone, while CmdStanR quotes whole values. So a quote counts only if it
/// and its partner enclose a word, a value or an item of a list.
std::vector<std::string> split_stanc_flags(std::string_view text) {
  const auto closing_quote = [&](std::size_t open) {
    const bool opens = (text[open] == '\'' || text[open] == '"') && (open == 0 || is_among(text[open - 1], " =,"));
    std::size_t close = opens ? text.find(text[open], open + 1) : std::string_view::npos;
    while (close < text.size() - 1 && !is_among(text[close + 1], " ,")) close = text.find(text[open], close + 1);
    return close;
  };
  std::vector<std::string> words(1);
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (const std::size_t close = closing_quote(i); close != std::string_view::npos) {
      words.back() += text.substr(i + 1, close - i - 1);
      i = close;
    } else if (text.substr(i).starts_with("\\ ")) {
      words.back() += text[++i];
    } else if (text[i] == ' ' || text[i] == '\t') {
      words.emplace_back();
    } else {
      words.back() += text[i];
    }
  }
  std::erase(words, "");
  return words;
}

/// Clients build a copy in a temporary folder, whose path would tell the user nothing and defeat the cache. CmdStanR
/// also renames the copy to model-XXXX.stan, and gives the original's stem in the model's name.
std::string shown_name(const fs::path& program, std::string_view model_name) {
  std::string name = program.filename();
  if (!name.starts_with("model-") || !model_name.ends_with("_model")) return name;
  return concat(model_name.substr(0, model_name.rfind('_')), ".stan");
}

void build_goal(const std::string& goal, make_settings settings) {
  constexpr std::string_view library_ending = "_model.so";
  build_settings how;
  how.shared = goal.ends_with(library_ending);
  const std::string program = goal.substr(0, goal.size() - (how.shared ? library_ending.size() : 0)) + ".stan";
  if (!fs::exists(program)) {
    throw std::invalid_argument(concat("cannot make '", goal, "': there is no Stan program '", program, '\''));
  }
  refuse_unsupported(settings);
  if (settings.contains("OPENCL_PLATFORM_ID") || settings.contains("OPENCL_DEVICE_ID")) {
    how.device = {opencl_number(settings, "OPENCL_PLATFORM_ID"), opencl_number(settings, "OPENCL_DEVICE_ID")};
  }
  const build_flags flags = options_from_stanc_flags(split_stanc_flags(settings["STANCFLAGS"]));
  program_source source{program, flags.options};
  std::string& name = source.options.name_in_messages;
  if (name.empty()) name = shown_name(program, source.options.model_name);
  source.options.user_header = settings["USER_HEADER"];
  const fs::path usual_header = fs::path(program).replace_filename("user_header.hpp");
  if (source.options.user_header.empty() && source.options.allow_undefined && fs::exists(usual_header)) {
    source.options.user_header = usual_header;
  }
  source.options.allow_undefined = false;
  show_likely_mistakes(source, flags.checks);
  build_model(source, goal, how);
}

}  // namespace

std::string home_makefile() { return concat("CMDSTAN_VERSION := ", cmdstan_version, '\n', makefile_rules); }

void make_goal() {
  const std::string goal(environment("STANFUSE_MAKE_GOAL"));
  make_settings settings = given_settings();
  if (goal == "help") {
    refuse_unsupported(settings);
    std::cout << make_usage;
  } else if (goal == "print-STANCFLAGS") {
    std::cout << "STANCFLAGS = " << settings["STANCFLAGS"] << '\n';
  } else if (goal.starts_with("print-") && !fs::exists(goal + ".stan")) {
    if (!fs::exists("stan")) {
      throw std::runtime_error("this folder is from an earlier release. Run 'stanfuse cmdstan-home' on it again.");
    }
    std::cout << goal.substr(6) << " = " << flags_for_r(goal.substr(6)) << '\n';
  } else if (is_one_of(goal, "build clean clean-all bin/stanc bin/stansummary bin/diagnose")) {
    std::cout << "stanfuse keeps nothing here to build or clean.\n";
  } else {
    build_goal(goal, std::move(settings));
  }
}

}  // namespace stan_math_like::detail::cli
