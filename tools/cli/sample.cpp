#include "tools/cli/sample.hpp"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <stdexcept>

#include "stan_math_like/infer/number_text.hpp"
#include "stan_math_like/support/environment.hpp"
#include "stan_math_like/support/text.hpp"
#include "tools/cli/console.hpp"
#include "tools/cli/model_cache.hpp"
#include "tools/cli/process.hpp"
#include "tools/cli/summary.hpp"

namespace stan_math_like::detail::cli {
namespace {

namespace fs = std::filesystem;

constexpr int most_bars = 16;
constexpr std::size_t summary_rows = 40;

/// Making a folder either succeeds or finds it there, so two runs can never share one.
fs::path claim_run_folder(const fs::path& parent) {
  std::error_code error;
  fs::create_directories(parent, error);
  long number = 0;
  for (const auto& entry : fs::directory_iterator(parent, error)) {
    const std::string name = entry.path().filename();
    if (name.starts_with("run-") && name.size() < 16) number = std::max(number, std::atol(name.c_str() + 4));
  }
  while (!error) {
    fs::path folder = parent / concat("run-", ++number);
    if (fs::create_directory(folder, error)) return folder;
  }
  throw std::runtime_error(concat("cannot make a folder for the draws in '", parent.string(), "': ", error.message()));
}

std::vector<std::string> sampler_words(const sample_request& request, const std::string& files,
                                       const fs::path& folder) {
  const long iterations = long{request.warmup} + request.draws;
  std::vector<std::string> words{"sample",
                                 concat("num_chains=", request.chains),
                                 concat("num_warmup=", request.warmup),
                                 concat("num_samples=", request.draws),
                                 concat("thin=", request.thin),
                                 concat("save_warmup=", int{request.save_warmup}),
                                 "adapt",
                                 concat("engaged=", int{request.warmup > 0}),
                                 concat("delta=", request.adapt_delta),
                                 "algorithm=hmc",
                                 "engine=nuts",
                                 concat("max_depth=", request.max_depth),
                                 concat("metric=", request.metric, "_e"),
                                 "data",
                                 concat("file=", request.data),
                                 concat("init=", request.init),
                                 "random",
                                 concat("seed=", request.seed),
                                 "output",
                                 concat("file=", files),
                                 concat("profile_file=", (folder / "profile.csv").string()),
                                 concat("refresh=", std::max(1L, iterations / 100)),
                                 concat("sig_figs=", request.sig_figs)};
  if (request.threads > 0) words.push_back(concat("num_threads=", request.threads));
  return words;
}

bool shows_bars() { return ::isatty(STDERR_FILENO) != 0 && environment("TERM") != "dumb"; }

}  // namespace

int run_sample(const sample_request& request) {
  const scratch_folder scratch;
  build_model(request.source, scratch / "model");

  const fs::path parent =
      request.output.empty() ? fs::path(request.source.path).stem() += "-draws" : fs::path(request.output);
  const bool parent_is_ours = !fs::exists(parent);
  const fs::path folder = claim_run_folder(parent);
  std::vector<std::string> files;
  for (int chain = 1; chain <= request.chains; ++chain) files.push_back(folder / concat("chain_", chain, ".csv"));

  std::vector<std::string> words =
      sampler_words(request, request.chains == 1 ? files[0] : (folder / "chain.csv").string(), folder);
  words.insert(words.begin(), scratch / "model");
  const bool names_a_device = request.device.find(':') != std::string::npos;
  if (names_a_device) ::setenv("STANFUSE_OPENCL_DEVICE", request.device.c_str(), 1);
  if (!request.device.empty()) ::setenv("STANFUSE_DEVICE", names_a_device ? "opencl" : request.device.c_str(), 1);
  if (request.profile) ::setenv("STANFUSE_PROFILE", "1", 1);

  const auto began = std::chrono::steady_clock::now();
  run_console console(std::cout, std::cerr, shows_bars() ? std::min(request.chains, most_bars) : 0);
  const process_result result = run_process(words, [&](std::string_view line) { console.take_line(line); });
  console.finish();
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - began;

  if (!result.succeeded()) {
    // Only an empty folder can be removed this way.
    if (::rmdir(folder.c_str()) != 0) std::cerr << "The draws so far are in " << folder.string() << '\n';
    if (parent_is_ours) ::rmdir(parent.c_str());
    stop_if_interrupted();
    if (result.signal != 0)
      throw std::runtime_error(concat("the model was stopped by a signal: ", ::strsignal(result.signal)));
    return 1;
  }
  std::cout << "\nSampled in " << fixed_text(took.count(), 2) << " s. The draws are in " << folder.string() << "\n\n";
  print_summary({.files = files, .variables = {}, .most_rows = summary_rows}, std::cout);
  return 0;
}

}  // namespace stan_math_like::detail::cli
