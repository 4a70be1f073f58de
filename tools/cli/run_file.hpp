// A run's `run.json`: its options and marks of its inputs, by which `--resume` goes on with the same run or refuses.
#pragma once

#include <set>
#include <string>

#include "tools/cli/model_run.hpp"

namespace stan_math_like::detail::cli {

void write_run_file(const std::string& path, const std::string& program, const run_options& options);

/// The options that the run had. Files may have moved and the device may change: those `given` are taken from `asked`.
/// Throws std::runtime_error if another given option differs, or the content of an input does.
run_options options_to_resume(const std::string& path, const std::string& program, const run_options& asked,
                              const std::set<std::string>& given);

/// The run's data file, or nothing if it had none. Throws std::runtime_error if that is missing or has changed.
std::string unchanged_data_file(const std::string& path);

}  // namespace stan_math_like::detail::cli
