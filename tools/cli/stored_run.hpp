// A run as `stanfuse loo` and `stanfuse generate` find it: its draws, and the program and data that gave them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "stan_math_like/platform/settings.hpp"
#include "tools/cli/model_run.hpp"
#include "tools/runner/attachment.hpp"

namespace stan_math_like::detail::cli {

/// Keeps the program and its includes with the run, so that later edits do not change what its draws mean.
void store_program(const program_source& source, const run_folder& folder);

/// What the user may give in place of a run's own inputs. An empty path is not given.
struct other_inputs {
  program_source source;
  std::string data;
};

/// The options that `loo` and `generate` share.
struct later_request {
  other_inputs inputs;
  /// 0 to leave it to the environment.
  int threads = 0;
  /// For what is kept of the draws in one pass over them.
  int megabytes = 640;
  bool json = false;

  evaluation_settings settings() const {
    return {.device = device_setting::host, .threads = threads > 0 ? threads : threads_of_environment()};
  }
};

struct stored_run {
  /// `path` is a run's folder, a folder of runs, which stands for the latest, or the file of one chain. Throws
  /// std::runtime_error if an input is neither known nor given, or if the run's data file has changed.
  stored_run(const std::string& path, const other_inputs& given);

  std::string name;
  /// One for each chain.
  std::vector<std::string> files;
  runner::attachment program;
  /// Empty for none.
  std::string data;
  /// That of the run's transformed data.
  std::uint64_t seed = 0;
};

}  // namespace stan_math_like::detail::cli
