// Prints the expressions that make or take a ragged array (stan_math_like/builtins/ragged.hpp). All other code gets
// such an array through `value`, which refuses one whose entries do differ in size.
#include <algorithm>

#include "tools/compiler/cpp/printer.hpp"

namespace stan_math_like::detail::compiler {

std::vector<std::string> printer::values_as_given(const std::vector<expr>& list) {
  std::vector<std::string> result;
  result.reserve(list.size());
  for (const expr& e : list) result.push_back(as_given(e));
  return result;
}

std::string printer::as_given(const expr& e) {
  if (!e.ragged) return exact(e);
  switch (e.kind) {
    case expr_kind::variable: return cpp_name(*e.var);
    case expr_kind::call: return call(e);
    case expr_kind::remembered: return remembered(e);
    case expr_kind::conditional:
      return concat('(', test(e.args[0]), " ? ", as_given(e.args[1]), " : ", as_given(e.args[2]), ')');
    case expr_kind::index: return ragged_index(e);
    case expr_kind::promote: return call_of("promote", {as_given(e.args[0])});
    default: return call_of("ragged::array_of", {braced(values_as_given(e.args))});
  }
}

std::string printer::ragged_index(const expr& e) {
  const expr& whole = e.args[0];
  place from{as_given(whole), quoted(name_in_errors(whole))};
  for (const expr& index : std::span(e.args).subspan(1)) from.indices.push_back(&index);
  if (!e.of.is_scalar()) return call_of("ragged::slice", {from.code, from.name, subscripts(from)});
  std::vector<std::string> arguments{from.code, from.name};
  for (const expr* index : from.indices) arguments.push_back(value(*index));
  const std::string element = call_of("ragged::at", arguments);
  return e.of.is_int() ? call_of("as_int", {element}) : element;
}

std::optional<std::string> printer::ragged_call(const expr& e) {
  if (std::ranges::none_of(e.args, &expr::ragged)) return std::nullopt;
  if (e.is_elementwise()) return call_of("ragged::map_row", {primitive_for(e), braced(values_as_given(e.args))});
  if (!e.has(trait::takes_ragged)) return std::nullopt;
  return call_of((e.calls(op::size) ? "lang::" : "ragged::") + e.name, values_as_given(e.args));
}

}  // namespace stan_math_like::detail::compiler
