#include "tools/cli/profile.hpp"

#include <filesystem>
#include <iostream>
#include <stdexcept>

#include "stan_math_like/platform/files.hpp"
#include "stan_math_like/platform/process.hpp"
#include "stan_math_like/schedule/profile_file.hpp"
#include "stan_math_like/schedule/reports.hpp"
#include "stan_math_like/support/text.hpp"
#include "tools/cli/profile_page.hpp"

namespace stan_math_like::detail::cli {
namespace {

child_variables asking_for_reports(const profile_request& request, const scratch_folder& scratch) {
  child_variables variables{{"STANFUSE_TRIALS", "all"},
                            {"STANFUSE_SECTIONS", "all"},
                            {"STANFUSE_PROFILE_TO", scratch / "profile.json"},
                            {"STANFUSE_TRACE_TO", scratch / "trace.json"},
                            {"STANFUSE_SCHEDULE_TO", scratch / "schedule.json"}};
  if (request.device.empty()) return variables;
  variables["STANFUSE_DEVICE"] = request.device == "host" ? "host" : "auto";
  if (request.device != "host") variables["STANFUSE_OPENCL_DEVICE"] = request.device;
  return variables;
}

/// One chain, whose trajectories have at most 15 steps.
std::vector<std::string> short_run_words(const profile_request& request, const scratch_folder& scratch) {
  const int warmup = request.iterations / 3 * 2;
  std::vector<std::string> words{model_to_run(request.source, scratch),
                                 "sample",
                                 concat("num_warmup=", warmup),
                                 concat("num_samples=", request.iterations - warmup),
                                 "algorithm=hmc",
                                 "engine=nuts",
                                 "max_depth=4",
                                 "data",
                                 "file=" + request.data,
                                 "init=" + request.init,
                                 "random",
                                 "seed=1",
                                 "output",
                                 concat("file=", (scratch / "draws.csv").string()),
                                 concat("profile_file=", (scratch / "profile.csv").string())};
  if (request.threads > 0) words.push_back(concat("num_threads=", request.threads));
  return words;
}

void take_short_run(const profile_request& request, const scratch_folder& scratch) {
  std::string errors;
  const auto on_line = [&](std::string_view line) {
    if (line.starts_with("stanfuse: ")) std::cerr << line << '\n';
    if (line.starts_with("Error") || !errors.empty()) errors += concat("\n  ", line);
  };
  const process_result result =
      run_process(short_run_words(request, scratch), on_line, asking_for_reports(request, scratch));
  stop_if_interrupted();
  result.refuse_signal("the model");
  if (!result.succeeded()) throw std::runtime_error(concat("the model did not run", errors));
  if (!std::filesystem::exists(scratch / "profile.json"))
    throw std::runtime_error("there is nothing to profile: the program has no parameters and no profile block");
}

}  // namespace

void run_profile(const profile_request& request, std::ostream& out) {
  namespace fs = std::filesystem;
  const scratch_folder scratch;
  take_short_run(request, scratch);
  const profile_report report =
      make_profile_report(request.source.path, read_profile(scratch / "profile.json"),
                          compiler::translate(request.source.path, request.source.options).sections);
  print_profile_report(report, out);

  const fs::path folder =
      request.output.empty() ? fs::path(request.source.path).stem() += "-profile" : fs::path(request.output);
  std::error_code error;
  if (fs::create_directories(folder, error); error)
    throw std::runtime_error(concat("cannot make the folder '", folder.string(), "': ", error.message()));
  for (const char* name : {"profile.json", "profile.csv", "trace.json", "schedule.json"}) {
    if (fs::exists(scratch / name)) write_report(folder / name, file_content(scratch / name));
  }
  write_report(folder / "profile.html", profile_page(report));
  out << "\nThe page is " << (folder / "profile.html").string()
      << ". Beside it, trace.json opens in Perfetto, and schedule.json\nholds these choices for --schedule.\n";
}

}  // namespace stan_math_like::detail::cli
