#include "tools/compiler/passes/linear_form.hpp"

#include <algorithm>
#include <cstdlib>
#include <optional>

namespace stan_math_like::detail::compiler {
namespace {

/// An expression with a larger number in its form stays one part, so a sum of a few forms still fits an int.
constexpr std::int64_t largest_factor = 1 << 24;

std::optional<linear_form> taken_apart(const expr& e) {
  if (e.kind == expr_kind::integer) return linear_form(e.number);
  if (e.calls(op::minus)) return linear_form().minus(linear_form(e.args[0]));
  if (!e.calls(op::add) && !e.calls(op::subtract) && !e.calls(op::multiply)) return std::nullopt;
  const linear_form a(e.args[0]), b(e.args[1]);
  if (!e.calls(op::multiply)) return a.plus(b, e.calls(op::add) ? 1 : -1);
  if (a.is_constant()) return linear_form().plus(b, a.constant);
  return b.is_constant() ? std::optional(linear_form().plus(a, b.constant)) : std::nullopt;
}

}  // namespace

linear_form::linear_form(const expr& e) {
  std::optional<linear_form> form = taken_apart(e);
  const auto is_small = [](const auto& part) { return std::abs(part.second) <= largest_factor; };
  if (form && std::abs(form->constant) <= largest_factor && std::ranges::all_of(form->parts, is_small)) {
    *this = std::move(*form);
  } else {
    parts.emplace_back(e, 1);
  }
}

linear_form linear_form::plus(const linear_form& other, std::int64_t times) const {
  linear_form result = *this;
  result.constant += times * other.constant;
  for (const auto& added : other.parts) {
    const auto is_it = [&](const auto& own) { return same_expression(own.first, added.first); };
    auto found = std::ranges::find_if(result.parts, is_it);
    if (found == result.parts.end()) found = result.parts.emplace(found, added.first, 0);
    found->second += times * added.second;
    if (found->second == 0) result.parts.erase(found);
  }
  return result;
}

std::int64_t linear_form::take(const variable* v) {
  const auto found = std::ranges::find_if(parts, [&](const auto& part) { return part.first.var == v; });
  if (found == parts.end()) return 0;
  const std::int64_t factor = found->second;
  parts.erase(found);
  return factor;
}

expr linear_form::spelt(location at) const {
  expr sum;
  const auto add = [&](expr term, std::int64_t sign) {
    if (!sum.given() && sign < 0) sum = make_int(at, 0);
    sum = sum.given() ? make_typed_call(sign < 0 ? "subtract" : "add", int_type, at, {std::move(sum), std::move(term)})
                      : std::move(term);
  };
  const auto size_of = [&](std::int64_t number) { return make_int(at, static_cast<int>(std::abs(number))); };
  for (const auto& [part, factor] : parts)
    add(std::abs(factor) == 1 ? part : make_typed_call("multiply", int_type, at, {size_of(factor), part}), factor);
  if (constant != 0 || parts.empty()) add(size_of(constant), constant);
  return sum;
}

expr make_typed_call(std::string_view name, const type& of, location at, std::vector<expr> operands) {
  const bool lanes = std::ranges::any_of(operands, &expr::lanes);
  return {.kind = expr_kind::call,
          .at = at,
          .name = std::string(name),
          .args = std::move(operands),
          .of = of,
          .builtin = find_function(name),
          .lanes = lanes};
}

}  // namespace stan_math_like::detail::compiler
