// Writes the expressions that make or take a ragged array (stan_math_like/builtins/ragged.hpp). All other code gets
// such an array through `value`, which refuses one whose entries do differ in size.
#include <algorithm>

#include "tools/compiler/emitter.hpp"
#include "tools/compiler/ragged.hpp"
#include "tools/compiler/signatures.hpp"

namespace stan_math_like::detail::compiler {

std::vector<std::string> emitter::values_as_given(const std::vector<expr>& list) {
  std::vector<std::string> result;
  result.reserve(list.size());
  for (const expr& e : list) result.push_back(as_given(e));
  return result;
}

std::string emitter::as_given(const expr& e) {
  if (!e.ragged) return exact(e);
  switch (e.kind) {
    case expr_kind::variable: return cpp_name(*e.var);
    case expr_kind::call: return remembered_call(e);
    case expr_kind::conditional:
      return concat('(', test(e.args[0]), " ? ", as_given(e.args[1]), " : ", as_given(e.args[2]), ')');
    case expr_kind::index: return ragged_index(e);
    case expr_kind::promote: return call_of("promote", {as_given(e.args[0])});
    default: return call_of("ragged::array_of", {braced(values_as_given(e.args))});
  }
}

std::string emitter::ragged_index(const expr& e) {
  const expr& whole = e.args[0];
  const place from{as_given(whole), name_in_errors(whole), arguments_of(e, 1)};
  if (!e.of.is_scalar()) return call_of("ragged::slice", {from.code, from.name, subscripts(from)});
  std::vector<std::string> arguments{from.code, from.name};
  for (const expr* index : from.indices) arguments.push_back(value(*index));
  const std::string element = call_of("ragged::at", arguments);
  return e.of.is_int() ? call_of("as_int", {element}) : element;
}

std::optional<std::string> emitter::ragged_call(const expr& e) {
  if (std::ranges::none_of(e.args, &expr::ragged)) return std::nullopt;
  if (is_elementwise(e.name, e.args.size())) {
    return call_of("ragged::map_row", {concat("primitive_of<", e.name, "_row>"), braced(values_as_given(e.args))});
  }
  if (e.name == "size") return call_of("lang::size", values_as_given(e.args));
  if (!passes_ragged_arrays(e) && !is_one_of(e.name, "dims num_elements to_array_1d")) return std::nullopt;
  return call_of("ragged::" + e.name, values_as_given(e.args));
}

}  // namespace stan_math_like::detail::compiler
