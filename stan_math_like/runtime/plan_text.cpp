#include "stan_math_like/runtime/plan_text.hpp"

#include <algorithm>
#include <filesystem>
#include <stdexcept>

#include "stan_math_like/opencl/kernel_source.hpp"
#include "stan_math_like/platform/context_state.hpp"
#include "stan_math_like/platform/environment.hpp"
#include "stan_math_like/runtime/plan_runner.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {

namespace {

std::string length_text(std::uint32_t length) { return is_open(length) ? "any" : concat(length); }

}  // namespace

std::string plan_text(const plan& whole) {
  std::string summary = concat("// plan: ", whole.leaves.empty() ? "values only" : "value and gradient", '\n');
  for (const std::string& note : whole.notes) summary += concat("// ", note, '\n');
  std::string kernels;
  for (const plan_step& step : whole.steps) {
    for (const int routine : step.routines) {
      const instruction& call = whole.code[routine];
      summary += concat("// ", call.routine->name, ": ", call.sides.rows, " by ", call.sides.cols, '\n');
    }
    const stage& sweep = step.sweep;
    if (sweep.length == 0) continue;
    const bool is_kernel = runs_on_device(whole, sweep);
    summary += concat("// sweep of ", length_text(sweep.length), " rows: ", sweep.nodes.size(), " operations, ",
                      sweep.totals_width, " totals, ", sweep.stores.size(), " arrays stored",
                      is_kernel ? "\n" : "; always on the host\n");
    if (is_kernel) kernels += concat('\n', write_kernel(whole, sweep, {.gpu = true}).source);
  }
  return summary + kernels;
}

void write_kernels_if_asked(const plan& whole) {
  const std::string& folder = current_settings().kernel_dir;
  if (folder.empty()) return;
  std::uint32_t longest = 0;
  for (const plan_step& step : whole.steps) longest = std::max(longest, step.sweep.length);
  if (longest == 0) return;
  const std::string text = plan_text(whole);
  std::filesystem::create_directories(folder);
  const std::string path = concat(folder, whole.leaves.empty() ? "/values-" : "/gradient-", length_text(longest),
                                  "-rows-", std::hash<std::string>{}(text) % 1000000, ".cl");
  if (!write_atomically(path, text))
    throw std::runtime_error(
        concat("cannot write ", path, " (", name_of_setting("STANFUSE_KERNEL_DIR", "kernel_dir", folder), ')'));
}

}  // namespace stan_math_like::detail
