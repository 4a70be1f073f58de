// A run's `run.json`: its options and marks of its inputs, by which `--resume` goes on with the same run or refuses;
// and the lines of its parameters, for the summary's advice.
#pragma once

#include <set>
#include <string>

#include "tools/cli/model_run.hpp"
#include "tools/cli/parameter_lines.hpp"

namespace stan_math_like::detail::cli {

void write_run_file(const std::string& path, const std::string& program, const run_options& options,
                    const parameter_lines& lines);

/// Of the run that wrote this file of draws. Empty if that has left no record of them.
parameter_lines lines_in_run_file(const std::string& draws);

/// The options that the run had. Files may have moved and the device may change: those `given` are taken from `asked`.
/// Throws std::runtime_error if another given option differs, or the content of an input does.
run_options options_to_resume(const std::string& path, const std::string& program, const run_options& asked,
                              const std::set<std::string>& given);

/// The run's data file, or nothing if it had none. Throws std::runtime_error if that is missing or has changed.
std::string unchanged_data_file(const std::string& path);

}  // namespace stan_math_like::detail::cli
