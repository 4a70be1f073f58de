// What `stanfuse sample` and `stanfuse optimize` share: a folder for each run, and the built model as a child process.
#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "tools/cli/builder.hpp"

namespace stan_math_like::detail::cli {

struct run_request {
  program_source source;
  std::string data;
  /// Where runs make their folders. Empty: a folder named after the program.
  std::string output;
  long seed = -1;
  std::string init = "2";
  std::vector<std::string> keep;
  std::vector<std::string> drop;
  std::vector<std::string> marginalize;
  int sig_figs = 8;
  /// 0 for all.
  int threads = 0;
  /// These two are empty to leave it to the environment.
  std::string device;
  std::string schedule;
  bool profile = false;
};

/// The options that decide a run's results, each under its long name.
using run_options = std::map<std::string, std::string>;

/// With a seed picked if the request has none, and with absolute paths.
run_options shared_options(const run_request& request);

class run_folder {
 public:
  /// Makes the next `run-N` in `parent`. Two runs can never share one.
  static run_folder claim(const std::filesystem::path& parent);
  /// `path` itself if it is a run's folder, else the last `run-N` in it.
  static run_folder latest(const std::filesystem::path& path);

  const std::filesystem::path& path() const { return path_; }
  std::string operator/(const std::string& name) const { return path_ / name; }
  std::string record_path() const { return *this / "run.json"; }

  /// Takes a claimed folder away again if no results have reached it. Returns whether it is gone.
  bool discard_if_unused() const;

 private:
  std::filesystem::path path_;
  bool is_new_ = false;
  bool parent_is_new_ = false;
};

/// The request's output folder, or the program's name with `suffix`.
std::filesystem::path output_parent(const run_request& request, const std::string& suffix);

struct model_launch {
  std::string executable;
  /// The method and its own arguments.
  std::vector<std::string> method;
  std::string output_file;
  long refresh = 0;
  /// The most time between two reports of a chain's progress; 0 if the method has no chains.
  double pulse_seconds = 0;
  /// How many chains report their progress.
  int chains = 0;
  /// Said if the run stops with results in its folder.
  std::string after_failure;
};

/// Runs the model and shows its output. Returns false if it failed and has said why.
bool run_built_model(const model_launch& launch, const run_request& request, const run_options& options,
                     const run_folder& folder);

}  // namespace stan_math_like::detail::cli
