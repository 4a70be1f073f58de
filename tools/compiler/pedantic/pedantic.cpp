#include "tools/compiler/pedantic/pedantic.hpp"

#include <algorithm>

#include "tools/compiler/front_end.hpp"
#include "tools/compiler/pedantic/findings.hpp"

namespace stan_math_like::detail::compiler {
namespace {

void find_steered_control(const value_flow& flow, std::vector<finding>& into) {
  for (const statement* s : flow.controls()) {
    for (const expr& test : s->args) {
      const variable* parameter = flow.parameter_behind(test);
      if (!parameter) continue;
      into.push_back({s->at, concat(is_loop(*s) ? "this loop" : "this branch", " depends on the parameter '",
                                    parameter->name, "', so the density may have a jump that no gradient shows")});
      break;
    }
  }
}

}  // namespace

std::vector<std::string> likely_mistakes(source_file main, const options& settings, scrutiny level) {
  program checked;
  analyze(checked, std::move(main), settings);
  std::vector<finding> found;
  if (level >= scrutiny::uninitialized) find_unset_reads(checked, found);
  if (level == scrutiny::pedantic) {
    const value_flow flow(checked);
    find_steered_control(flow, found);
    find_odd_priors(checked, flow, found);
    find_odd_densities(checked, flow, found);
  }
  std::ranges::stable_sort(found, {}, [](const finding& each) { return std::pair(each.at.file, each.at.offset); });

  // Sources of their own, so that the checker's warnings do not use up the limit.
  sources files;
  for (int i = 0; i < checked.files.size(); ++i) files.add(checked.files[i]);
  for (const finding& each : found) files.warn(each.at, each.text);
  return files.warnings();
}

}  // namespace stan_math_like::detail::compiler
