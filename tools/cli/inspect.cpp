#include "tools/cli/inspect.hpp"

#include <fstream>
#include <iostream>
#include <set>
#include <stdexcept>

#include "stan_math_like/opencl/device_list.hpp"
#include "stan_math_like/opencl/device_stage.hpp"
#include "stan_math_like/platform/cores.hpp"
#include "stan_math_like/platform/files.hpp"
#include "stan_math_like/platform/process.hpp"
#include "stan_math_like/support/text.hpp"
#include "tools/compiler/front_end.hpp"
#include "tools/runner/explain_run.hpp"

namespace stan_math_like::detail::cli {

void print_devices(std::ostream& out) {
  out << "host  " << thread_limit() << " threads\n";
  try {
    for (const device_entry& entry : list_devices()) {
      out << entry.address() << "   " << entry.name << " (" << (entry.gpu ? "GPU, " : "") << entry.platform_name << ", "
          << (entry.memory_bytes >> 20) << " MB" << (entry.doubles ? ")" : ", single precision only)")
          << (entry.why_unusable.empty() ? "" : ": not usable, as ") << entry.why_unusable << '\n';
    }
    std::string used;
    for (const device_kind& kind : device_kinds()) {
      for (const int device : kind)
        used += concat(used.empty() ? "" : device == kind[0] ? " or " : " and ", list_devices()[device].address());
    }
    out << "\nSections that leave the host run on " << used
        << (device_kinds().size() > 1 ? ", whichever is faster" : "") << ".\n";
  } catch (const device_error& error) {
    out << "\nEverything runs on the host: " << error.what() << ".\n";
  }
}

void show_warnings(const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings) std::cerr << warning << '\n';
}

void show_likely_mistakes(const program_source& source, compiler::scrutiny level) {
  if (level == compiler::scrutiny::none) return;
  show_warnings(compiler::likely_mistakes(compiler::load(source.path, source.options), source.options, level));
}

void print_explanation(const program_source& source, const std::string& data, std::ostream& out) {
  const compiler::translation translated = compiler::translate(source.path, source.options);
  show_warnings(translated.warnings);
  if (!data.empty()) {
    out << runner::explain_run(compiler::load(source.path, source.options), source.options,
                               data_source::from_file(data));
    return;
  }
  out << translated.explanation
      << "\nThe notes marked 'fused' depend on sizes. Such a loop runs as a scalar one if it has few iterations or "
         "long inner\n"
         "loops or vectors, or if that is estimated to be faster. Small arrays and scalar loops are unrolled into "
         "machine\n"
         "code, and long scalar loops may be folded. With --data, the notes say what really runs, and where the time "
         "goes.\n";
}

void print_kernels(program_source source, const std::string& data, std::ostream& out) {
  const scratch_folder scratch;
  source.options.stand_in_data = data.empty();
  const std::string model = model_to_run(source, scratch);
  std::string errors;
  const process_result result = run_process(
      {model, "sample", "num_warmup=0", "num_samples=1", "adapt", "engaged=0", "algorithm=hmc", "engine=nuts",
       "max_depth=2", "data", "file=" + data, "random", "seed=1", "output",
       concat("file=", (scratch / "draws.csv").string()), concat("profile_file=", (scratch / "profile.csv").string())},
      [&](std::string_view line) {
        if (line.starts_with("Error") || !errors.empty()) errors += concat("\n  ", line);
      },
      {{"STANFUSE_KERNEL_DIR", scratch / "plans"}, {"STANFUSE_DEVICE", "host"}});
  stop_if_interrupted();

  std::error_code ignored;
  std::set<std::filesystem::path> plans;
  for (const auto& entry : std::filesystem::directory_iterator(scratch / "plans", ignored)) plans.insert(entry.path());
  // Made-up data may break a rule that no declaration states. The plans that ran until then are still the program's.
  if (!result.succeeded() && (plans.empty() || !data.empty())) {
    throw std::runtime_error(
        concat("the model did not run", data.empty() ? " on stand-in data, so give --data" : "", errors));
  }
  if (data.empty()) {
    out << "// Made for stand-in data that meets the declarations. Kernels depend on the data: --data shows yours.\n";
  }
  if (!result.succeeded()) out << "// The model rejected that data, so some kernels only look for the error.\n";
  if (plans.empty()) out << "// No kernel: at these sizes all the work is scalar code.\n";
  for (const std::filesystem::path& plan : plans) out << '\n' << std::ifstream(plan).rdbuf();
}

}  // namespace stan_math_like::detail::cli
