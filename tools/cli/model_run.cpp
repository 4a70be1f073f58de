#include "tools/cli/model_run.hpp"

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <random>
#include <stdexcept>

#include "stan_math_like/cmdstan/arguments.hpp"
#include "stan_math_like/draws/draw_reader.hpp"
#include "stan_math_like/platform/environment.hpp"
#include "stan_math_like/platform/process.hpp"
#include "stan_math_like/support/text.hpp"
#include "tools/cli/console.hpp"

namespace stan_math_like::detail::cli {
namespace {

namespace fs = std::filesystem;

long last_run_number(const fs::path& parent, std::error_code& error) {
  long number = 0;
  for (const auto& entry : fs::directory_iterator(parent, error)) {
    const std::string name = entry.path().filename();
    if (name.starts_with("run-") && name.size() < 16) number = std::max(number, std::atol(name.c_str() + 4));
  }
  return number;
}

std::string between_commas(const std::vector<std::string>& names) {
  std::string list;
  for (const std::string& name : names) list += concat(list.empty() ? "" : ",", name);
  return list;
}

std::size_t bars_for(int chains) {
  constexpr int most_bars = 16;
  return errors_go_to_a_terminal() && environment("TERM") != "dumb" ? std::min(chains, most_bars) : 0;
}

child_variables model_variables(const run_request& request, const run_options& options, const run_folder& folder) {
  child_variables variables{{"STANFUSE_STOP_WITH_PARENT", "1"}};
  const std::string& device = options.at("device");
  const bool names_a_device = device.find(':') != std::string::npos;
  if (names_a_device) variables["STANFUSE_OPENCL_DEVICE"] = device;
  if (!device.empty()) variables["STANFUSE_DEVICE"] = names_a_device ? "opencl" : device;
  if (!options.at("schedule").empty()) variables["STANFUSE_SCHEDULE"] = options.at("schedule");
  if (environment("STANFUSE_SCHEDULE_TO").empty()) variables["STANFUSE_SCHEDULE_TO"] = folder / "schedule.json";
  if (request.profile) variables["STANFUSE_PROFILE"] = "1";
  return variables;
}

}  // namespace

run_options shared_options(const run_request& request) {
  const auto absolute = [](const std::string& path) { return path.empty() ? path : fs::absolute(path).string(); };
  // R reads a seed back as a signed integer.
  return {{"seed", concat(request.seed < 0 ? long{std::random_device()() >> 1} : request.seed)},
          {"data", absolute(request.data)},
          {"init", parse_number(request.init) ? request.init : absolute(request.init)},
          {"keep", between_commas(request.keep)},
          {"drop", between_commas(request.drop)},
          {"marginalize", between_commas(request.marginalize)},
          {"device", request.device},
          {"schedule", absolute(request.schedule)},
          {"sig-figs", concat(request.sig_figs)}};
}

run_folder run_folder::claim(const fs::path& parent) {
  run_folder folder;
  std::error_code error;
  folder.is_new_ = true;
  folder.parent_is_new_ = fs::create_directories(parent, error);
  // Making a folder either succeeds or finds it there.
  for (long number = error ? 0 : last_run_number(parent, error); !error;) {
    folder.path_ = parent / concat("run-", ++number);
    if (fs::create_directory(folder.path_, error)) return folder;
  }
  throw std::runtime_error(concat("cannot make a folder for the run in '", parent.string(), "': ", error.message()));
}

run_folder run_folder::latest(const fs::path& path) {
  run_folder folder;
  folder.path_ = path;
  std::error_code ignored;
  if (const long number = last_run_number(path, ignored); number > 0) folder.path_ /= concat("run-", number);
  return folder;
}

bool run_folder::discard_if_unused() const {
  std::error_code ignored;
  const auto is_result = [](const fs::directory_entry& entry) { return is_table_name(entry.path().native()); };
  if (!is_new_ || std::any_of(fs::directory_iterator(path_, ignored), {}, is_result)) return false;
  fs::remove_all(path_, ignored);
  if (parent_is_new_) fs::remove(path_.parent_path(), ignored);
  return true;
}

fs::path output_parent(const run_request& request, const std::string& suffix) {
  return request.output.empty() ? fs::path(request.source.path).stem() += suffix : fs::path(request.output);
}

bool run_built_model(const model_launch& launch, const run_request& request, const run_options& options,
                     const run_folder& folder) {
  if (environment("STANFUSE_STOP_WITH_PARENT") == "1") stop_with_parent();
  std::vector<std::string> words = launch.method;
  words.insert(words.begin(), launch.executable);
  words.insert(words.end(), {"data", "file=" + options.at("data"), "init=" + options.at("init"), "random",
                             "seed=" + options.at("seed"), "output", "file=" + launch.output_file,
                             "profile_file=" + folder / "profile.csv", concat("refresh=", launch.refresh),
                             "sig_figs=" + options.at("sig-figs"), "save_cmdstan_config=1"});
  if (launch.pulse_seconds > 0) words.push_back(concat("pulse=", launch.pulse_seconds));
  for (const char* choice : {"keep", "drop", "marginalize"}) {
    if (!options.at(choice).empty()) words.push_back(concat(choice, '=', options.at(choice)));
  }
  if (request.threads > 0) words.push_back(concat("num_threads=", request.threads));

  run_console console(std::cout, std::cerr, bars_for(launch.chains));
  const process_result result = run_process(
      words, [&](std::string_view line) { console.take_line(line); }, model_variables(request, options, folder));
  console.finish();
  if (result.succeeded()) return true;
  if (!folder.discard_if_unused()) std::cerr << launch.after_failure << '\n';
  stop_if_interrupted();
  result.refuse_signal("the model");
  return false;
}

}  // namespace stan_math_like::detail::cli
