// A work-item waits hundreds of cycles for each load, so each pass loads all that it needs first, and stores last.
#include "stan_math_like/runtime/scalar_passes.hpp"

#include <map>
#include <set>

#include "stan_math_like/runtime/flat_text.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

void note_elements(device_pass& user, const device_span& array, const std::set<std::size_t>& places,
                   device_pass::use how) {
  for (auto next = places.begin(); next != places.end();) {
    const std::size_t first = *next;
    std::size_t count = 0;
    for (; next != places.end() && *next == first + count; ++next) ++count;
    user.operands.push_back({"", array.part(first, count), how});
  }
}

}  // namespace

void scalar_passes::add_code(std::span<const flat_step> steps, const device_span& registers, std::uint32_t first_kept,
                             const std::function<device_span(int)>& array) {
  if (steps.empty()) return;
  std::set<std::size_t> named, written;
  std::map<int, device_pass::use> arrays;
  const std::string body = flat_code_text(
      steps, [&](std::uint32_t reg) { return named.insert(reg), concat('r', reg); },
      [&](int node) { return arrays.emplace(node, device_pass::reads), concat('a', node); });
  for (const flat_step& step : steps) {
    if (is_write(step.code)) arrays[step.array] = device_pass::writes;
    const std::size_t results = step.code == op::each ? step.width : has_result(step.code) ? 1 : 0;
    for (std::size_t reg = std::max(step.result, first_kept); reg < step.result + results; ++reg) written.insert(reg);
  }

  device_pass code{1, "", {{"r", registers, device_pass::points_to}, {"failed", failed_, device_pass::writes}}};
  const std::string name = concat("scalars", functions_++);
  std::string arguments = "r";
  code.functions = concat("\nint ", name, "(__global double* r");
  for (const auto& [node, how] : arrays) {
    code.operands.push_back({concat('a', node), array(node), how});
    code.functions += concat(", __global ", type_text(array(node)), "* a", node);
    arguments += concat(", a", node);
  }
  code.functions += ") {\n";
  for (const std::size_t reg : named)
    code.functions += concat("  double r", reg, " = ", reg < first_kept ? "0.0" : concat("r[", reg, ']'), ";\n");
  code.functions += body;
  for (const std::size_t reg : written) code.functions += concat("  r[", reg, "] = r", reg, ";\n");
  code.functions += "  return 1;\n}\n";
  code.text = concat("if (*failed == 0.0 && !", name, '(', arguments, ")) *failed = 1.0;");

  named.erase(named.begin(), named.lower_bound(first_kept));
  note_elements(code, registers, named, device_pass::reads);
  note_elements(code, registers, written, device_pass::writes);
  list_.add(std::move(code));
}

void scalar_passes::add_moves(const device_span& from, const device_span& to, std::span<const move> moves,
                              const device_span& weight) {
  if (moves.empty()) return;
  device_pass all{1, "", {{"from", from, device_pass::points_to}, {"to", to, device_pass::points_to}}};
  std::set<std::size_t> sources, targets;
  for (const move& next : moves) {
    if (sources.insert(next.from).second)
      all.text += concat("const double x", next.from, " = from[", next.from, "];\n");
    targets.insert(next.to);
  }
  if (weight.array) {
    all.operands.push_back({"weight", weight, device_pass::reads});
    all.text += "const double w = *weight;\nif (w == 0.0) continue;\n";
  }
  for (const move& next : moves)
    all.text += concat("to[", next.to, weight.array ? "] += w * x" : "] = x", next.from, ";\n");
  note_elements(all, from, sources, device_pass::reads);
  note_elements(all, to, targets, device_pass::writes);
  list_.add(std::move(all));
}

}  // namespace stan_math_like::detail
