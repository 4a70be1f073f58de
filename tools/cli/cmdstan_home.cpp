#include "tools/cli/cmdstan_home.hpp"

#include <array>
#include <stdexcept>

#include "stan_math_like/platform/files.hpp"
#include "stan_math_like/platform/output_file.hpp"
#include "stan_math_like/support/text.hpp"
#include "tools/cli/builder.hpp"
#include "tools/cli/cmdstan_make.hpp"
#include "tools/cli/stanc.hpp"
#include "tools/cli/stansummary.hpp"

namespace stan_math_like::detail::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view home_mark = "# Written by `stanfuse cmdstan-home`.";

/// The clients' tutorials start from these files.
constexpr std::array<std::pair<const char*, const char*>, 2> coin_example{{
    {"examples/bernoulli/bernoulli.stan",
     R"(// How often does a coin show heads? Any chance is as likely as another, until it is tossed.
data {
  int<lower=0> N;
  array[N] int<lower=0, upper=1> y;
}
parameters {
  real<lower=0, upper=1> theta;
}
model {
  y ~ bernoulli(theta);
}
)"},
    {"examples/bernoulli/bernoulli.data.json", "{\"N\": 10, \"y\": [0, 0, 1, 0, 0, 0, 1, 0, 0, 0]}\n"},
}};

void require_own_or_empty(const fs::path& folder) {
  if (!fs::exists(folder) || (fs::is_directory(folder) && fs::is_empty(folder))) return;
  if (file_content(folder / "makefile").starts_with(home_mark)) return;
  throw std::runtime_error(
      concat('\'', folder.string(), "' exists, and stanfuse did not write it. Name a new or empty folder."));
}

}  // namespace

void write_cmdstan_home(const fs::path& folder) {
  require_own_or_empty(folder);
  for (const char* part : {"", "bin", "make", "examples/bernoulli"}) {
    std::error_code error;
    fs::create_directories(folder / part, error);
    if (error) throw std::runtime_error(concat("cannot make '", folder.string(), "': ", error.message()));
  }
  // CmdStan's clients look for the first name, and BridgeStan's for the second.
  for (const char* name : {"makefile", "Makefile"}) {
    write_text_file(folder / name, concat(home_mark, " Settings of your own go in make/local.\n", home_makefile()));
  }
  for (const auto& [name, text] : coin_example) {
    if (!fs::exists(folder / name)) write_text_file(folder / name, text);
  }
  fs::remove(folder / "bin/stanfuse");
  fs::create_symlink(command_path(), folder / "bin/stanfuse");
  fs::remove(folder / "stan");
  fs::create_directory_symlink(installed("lib/stanfuse"), folder / "stan");
  for (const char* tool : {"stanc", "stansummary", "diagnose"}) {
    const fs::path script = folder / "bin" / tool;
    write_text_file(script, concat("#!/bin/sh\nexec \"${0%/*}/stanfuse\" ", cmdstan_tool_word, ' ', tool, " \"$@\"\n"));
    let_readers_run(script);
  }
}

void run_cmdstan_tool(std::string_view name, const std::vector<std::string>& words) {
  if (name == "make") return make_goal();
  if (name == "stanc") return run_stanc(words);
  if (name == "stansummary") return run_stansummary(words);
  if (name == "diagnose") return run_diagnose(words);
  throw std::invalid_argument(concat("CmdStan's program '", name, "' is not supported"));
}

}  // namespace stan_math_like::detail::cli
