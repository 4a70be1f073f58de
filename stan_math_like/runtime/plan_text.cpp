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

std::vector<std::string> plan_summary(const plan& whole) {
  std::vector<std::string> lines{whole.leaves.empty() ? "values only" : "value and gradient"};
  lines.insert(lines.end(), whole.notes.begin(), whole.notes.end());
  for (const plan_step& step : whole.steps) {
    for (const int routine : step.routines) {
      const instruction& call = whole.code[routine];
      lines.push_back(concat(call.routine->name, ": ", call.sides.rows, " by ", call.sides.cols));
    }
    const stage& sweep = step.sweep;
    if (sweep.length == 0) continue;
    lines.push_back(concat("sweep of ", length_text(sweep.length), " rows: ", sweep.nodes.size(), " operations, ",
                           sweep.totals_width, " totals, ", sweep.stores.size(), " arrays stored",
                           runs_on_device(whole, sweep) ? "" : "; always on the host"));
  }
  return lines;
}

std::string plan_text(const plan& whole) {
  std::string text;
  for (const std::string& line : plan_summary(whole)) text += concat(text.empty() ? "// plan: " : "// ", line, '\n');
  for (const plan_step& step : whole.steps) {
    if (step.sweep.length != 0 && runs_on_device(whole, step.sweep))
      text += concat('\n', write_kernel(whole, step.sweep, {.gpu = true}).source);
  }
  return text;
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
