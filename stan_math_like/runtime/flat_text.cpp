#include "stan_math_like/runtime/flat_text.hpp"

#include <set>

#include "stan_math_like/opencl/kernel_source.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

std::string step_text(const flat_step& step, const std::function<std::string(std::uint32_t)>& name,
                      const std::function<std::string(int)>& array) {
  std::vector<std::string> x;
  x.reserve(operand_count(step));
  for (int k = 0; k < operand_count(step); ++k) x.push_back(name(step.operands[k]));
  switch (step.code) {
    case op::copy: return concat(name(step.result), " = ", x[0], ';');
    case op::jump: return concat("goto at", step.offset, ';');
    case op::leave_unless: return concat("if (", x[0], " == 0) goto at", step.offset, ';');
    case op::require: return concat("if (!(", x[0], " <= ", x[1], ")) return 0;");
    case op::load: return concat(name(step.result), " = ", array(step.array), '[', step.offset, "];");
    case op::gather: return concat(name(step.result), " = ", array(step.array), "[(int)", x[0], "];");
    case op::store: return concat(array(step.array), '[', step.offset, "] += ", x[0], ';');
    case op::scatter: return concat(array(step.array), "[(int)", x[1], "] += ", x[0], ';');
    case op::each: {
      std::string text;
      for (std::uint32_t reg = step.result; reg < step.result + step.width; ++reg)
        text += concat(name(reg), " = ", operation_text(static_cast<op>(step.offset), nullptr, {name(reg)}), ';');
      return text;
    }
    default: return concat(name(step.result), " = ", operation_text(step.code, step.function, x), ';');
  }
}

}  // namespace

std::string flat_code_text(std::span<const flat_step> steps, const std::function<std::string(std::uint32_t)>& name,
                           const std::function<std::string(int)>& array) {
  std::set<std::size_t> labels;
  for (const flat_step& step : steps) {
    if (step.code == op::jump || step.code == op::leave_unless) labels.insert(step.offset);
  }
  std::string text;
  for (std::size_t at = 0; at <= steps.size(); ++at) {
    if (labels.contains(at)) text += concat("at", at, ":;\n");
    if (at < steps.size()) text += concat("  ", step_text(steps[at], name, array), '\n');
  }
  return text;
}

}  // namespace stan_math_like::detail
