// Prints expressions as scalar code.
//
// `value` gives C++ of the type that `cpp_type` names, except that arithmetic on reals gives a `var`; `exact` has no
// such exception; and `number` may also give a plain double.
#include <algorithm>

#include "tools/compiler/cpp/printer.hpp"

namespace stan_math_like::detail::compiler {
namespace {

/// `code`, of type `from`, with reals for integers wherever `to` has them.
std::string promoted(const std::string& code, const type& from, const type& to, int outer_dims) {
  if (from == to) return code;
  if (to.base != base_type::tuple) return call_of(to.dims + outer_dims > 0 ? "promote" : "real", {code});
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < to.parts.size(); ++i) {
    parts.push_back(promoted(concat("std::get<", i, ">(t)"), from.parts[i], to.parts[i], outer_dims + to.dims));
  }
  return concat("[](const auto& t) { return ", cpp_type(to, outer_dims), braced(parts), "; }(", code, ')');
}

void add_tuple_ranks(const type& of, std::vector<std::string>& ranks) {
  if (of.base != base_type::tuple) return;
  ranks.push_back(std::to_string(of.dims));
  for (const type& part : of.parts) add_tuple_ranks(part, ranks);
}

/// A library function on an array of tuples, which is a tuple of arrays.
std::string on_tuples(const expr& e, std::vector<std::string> arguments) {
  const std::string function = "lang::" + e.name;
  if (e.calls(op::size) || e.calls(op::dims)) {
    return concat("lang::outer_", e.name, "(first_leaf(", arguments[0], "), ", e.args[0].of.dims, ')');
  }
  if (e.calls(op::num_elements)) return call_of("elements_in_leaves", arguments);
  if (e.calls(op::append_array)) {
    return concat("each_leaf([](const auto&... leaf) { return ", function, "(leaf...); }, ", join(arguments), ')');
  }
  const std::string whole = std::exchange(arguments[0], "leaf");
  std::vector<std::string> captures;
  for (std::size_t i = 1; i < arguments.size(); ++i) {
    captures.push_back(concat('n', i, " = ", std::exchange(arguments[i], concat('n', i))));
  }
  return concat("each_leaf([", join(captures), "](const auto& leaf) { return ", call_of(function, arguments), "; }, ",
                whole, ')');
}

}  // namespace

std::vector<std::string> printer::values(const std::vector<expr>& list) {
  std::vector<std::string> result;
  result.reserve(list.size());
  for (const expr& e : list) result.push_back(exact(e));
  return result;
}

printer::place printer::place_of(const expr& e) {
  if ((e.kind != expr_kind::index && e.kind != expr_kind::tuple_part) || e.args[0].ragged) {
    return {value(e), quoted(name_in_errors(e))};
  }
  place inner = place_of(e.args[0]);
  if (!all_single(inner.indices)) inner = {read(inner, e.args[0].of), inner.name};
  if (e.kind == expr_kind::tuple_part) inner.code = concat("std::get<", e.number - 1, ">(", inner.code, ')');
  for (const expr& index : std::span(e.args).subspan(1)) inner.indices.push_back(&index);
  return inner;
}

std::string printer::subscript(const expr& index) {
  if (index.kind != expr_kind::range) return value(index);
  const expr &first = index.args[0], &last = index.args[1];
  if (!last.given()) return first.given() ? call_of("from", {value(first)}) : "all";
  return first.given() ? call_of("range", {value(first), value(last)}) : call_of("up_to", {value(last)});
}

std::string printer::subscripts(const place& from) {
  std::vector<std::string> items;
  items.reserve(from.indices.size());
  for (const expr* index : from.indices) items.push_back(subscript(*index));
  return braced(items);
}

std::string printer::read(const place& from, const type& of) {
  if (from.indices.empty()) return from.code;
  if (!of.is_scalar()) {
    const std::string function = of.base == base_type::tuple ? concat("slice_as<", cpp_type(of), '>') : "slice";
    return call_of(function, {from.code, from.name, subscripts(from)});
  }
  std::vector<std::string> arguments{from.code, from.name};
  for (const expr* index : from.indices) arguments.push_back(value(*index));
  return call_of(of.is_int() ? "int_at" : "at", arguments);
}

std::string printer::exact(const expr& e) {
  const bool gives_var = e.of.is_real() && !is_plain_number(e) && (operator_of(e) || e.calls(op::plus));
  return gives_var ? call_of("real", {value(e)}) : value(e);
}

std::string printer::number(const expr& e) {
  if (!is_plain_number(e)) return value(e);
  if (e.kind == expr_kind::real) return e.name;
  if (e.calls(op::minus)) return concat('-', grouped_for(tightest, e.args[0], number(e.args[0])));
  return e.args[0].kind == expr_kind::integer ? e.args[0].name + ".0" : call_of("double", {value(e.args[0])});
}

std::string printer::arithmetic(const expr& e) {
  if (e.args.size() == 1) return operation(e, {value(e.args[0])});
  const bool both_plain = is_plain_number(e.args[0]) && is_plain_number(e.args[1]) && !is_test(e);
  return operation(e, {both_plain ? value(e.args[0]) : number(e.args[0]), number(e.args[1])});
}

std::string printer::test(const expr& e) {
  if (!is_test(e)) return value(e);
  if (operator_of(e)) return arithmetic(e);
  if (e.calls(op::logical_negation)) {
    return e.args[0].of.is_int() ? concat("!(", test(e.args[0]), ')') : concat(exact(e.args[0]), " == 0.0");
  }
  const bool both = e.kind == expr_kind::logical_and || e.calls(op::logical_and);
  std::vector<std::string> parts;
  for (const expr& part : e.args) {
    const bool needs_group =
        (part.kind == expr_kind::logical_or || part.kind == expr_kind::logical_and || part.calls(op::logical_or)) &&
        part.kind != e.kind;
    parts.push_back(needs_group ? concat('(', test(part), ')') : test(part));
  }
  return join(parts, both ? " && " : " || ");
}

std::string printer::higher_order_call(const expr& e) {
  std::vector<std::string> arguments{
      concat("[&](const auto&... x) { return ", call_function(*e.args[0].callee, {"x..."}), "; }")};
  if (solves_pure_function(e)) arguments[0] = call_of("lang::pure", arguments);
  for (const expr& argument : std::span(e.args).subspan(1)) {
    arguments.push_back(e.has(trait::takes_ragged) ? as_given(argument) : exact(argument));
  }
  if (e.has(trait::draws)) arguments.insert(arguments.begin(), "*c.random");
  const std::string how = concat("<slicing::", slicing_names[static_cast<int>(e.sliced)], '>');
  return call_of(concat("lang::", e.name, e.has(trait::sums_slices) ? how : ""), arguments);
}

/// The name of an element-wise function or of a part of a family, which the model declares before its first use.
std::string printer::name_for_row(const expr& e) {
  std::string name = e.builtin->name, meaning = concat("call<", name, "_row>");
  if (e.calls_family()) {
    const bool density = e.has(trait::density);
    if (density && e.kept) name.insert(name.size() - 3, "u");
    meaning = concat(density && !e.kept ? "whole_" : "", e.builtin->part_of_family, '<', e.builtin->family, "_family>");
  }
  row_names_[name] = meaning;
  return name;
}

/// Not yet wrapped in its type, so a sum may be lazy.
std::string printer::library_call(const expr& e) {
  if (e.passes_function()) return higher_order_call(e);
  if (std::optional<std::string> code = ragged_call(e)) return *code;
  if (is_operation(e)) return arithmetic(e);
  std::vector<std::string> arguments = values(e.args);
  if (e.calls(op::plus)) return arguments[0];
  if (e.has(trait::divides) && e.of.is_int()) return call_of("quotient", arguments);
  if (!e.args.empty() && e.args[0].of.base == base_type::tuple) return on_tuples(e, arguments);

  if (e.has(trait::density) && (e.kept || !e.calls_family())) arguments.insert(arguments.begin(), kept_terms_of(e));
  if (e.has(trait::draws) && e.builtin->lifted == on_lanes::same && !e.of.is_scalar()) {
    arguments.insert(arguments.begin(), "c");
    return call_of(concat("lanes::draw_all<", e.builtin->family, "_family>"), arguments);
  }
  if (e.has(trait::draws)) arguments.insert(arguments.begin(), "*c.random");
  if (e.has(trait::adds_to_jacobian)) arguments.insert(arguments.begin(), "c");
  if (e.calls_family() || (e.is_elementwise() && !operator_of(e))) return call_of(name_for_row(e), arguments);
  return call_of(concat("lang::", library_name(e)), arguments);
}

std::string printer::call(const expr& e) {
  if (e.callee) {
    std::string code = e.callee->defined ? call_function(*e.callee, values_as_given(e.args))
                                         : call_user(*e.callee, values(e.args), &e);
    if (e.of.is_void() || frame_.location_number == 0) return code;
    return call_of("back_at", {std::to_string(frame_.location_number), code});
  }
  if (is_test(e)) return call_of("int", {test(e)});
  if (is_operation(e) && e.of.is_scalar()) return arithmetic(e);

  std::string code = library_call(e);
  const bool row = e.is_elementwise();
  if (e.of.is_real()) return row ? code : call_of("real", {code});
  if (e.of.is_int()) return measures(e) || e.has(trait::divides) ? code : call_of("as_int", {code});
  return row && e.of.base == base_type::integer ? call_of("as_ints", {code}) : code;
}

std::string printer::remembered(const expr& e) {
  const std::string name = cpp_name(*e.var);
  return concat('(', name, " ? *", name, " : ", name, ".emplace(", as_given(e.args[0]), "))");
}

std::string printer::literal(const expr& e) {
  if (e.kind == expr_kind::tuple_literal) return cpp_type(e.of) + braced(values(e.args));
  if (e.of.base == base_type::tuple) return call_of("array_of_tuples", values(e.args));
  std::vector<std::string> items;
  items.reserve(e.args.size());
  for (const expr& item : e.args) items.push_back(number(item));
  return call_of(e.kind == expr_kind::array_literal ? "array_of" : "row_of", {braced(items)});
}

std::string printer::printed(const expr& e) {
  if (e.ragged) return concat("ragged::text(", as_given(e), ").c_str()");
  std::vector<std::string> ranks;
  add_tuple_ranks(e.of, ranks);
  return ranks.empty() ? exact(e) : concat("printed_tuple<", cpp_type(e.of), '>', braced({value(e), braced(ranks)}));
}

std::string printer::value(const expr& e) {
  if (is_plain_number(e)) return call_of("real", {number(e)});
  if (e.ragged) return call_of("ragged::regular", {as_given(e)});
  if (e.kind == expr_kind::index && e.args[0].ragged) return ragged_index(e);
  switch (e.kind) {
    case expr_kind::string: return quoted(e.name);
    case expr_kind::variable: return cpp_name(*e.var);
    case expr_kind::call: return call(e);
    case expr_kind::remembered: return remembered(e);
    case expr_kind::lane_step: return lane(e);
    case expr_kind::unset: return e.of.is_int() ? "unset_int" : "unset_real";
    case expr_kind::logical_and:
    case expr_kind::logical_or: return call_of("int", {test(e)});
    case expr_kind::conditional:
      return concat('(', test(e.args[0]), " ? ", exact(e.args[1]), " : ", exact(e.args[2]), ')');
    case expr_kind::index:
    case expr_kind::tuple_part: return read(place_of(e), e.of);
    case expr_kind::array_literal:
    case expr_kind::row_literal:
    case expr_kind::tuple_literal: return literal(e);
    case expr_kind::target: return "real(c.target.total())";
    case expr_kind::promote: return promoted(value(e.args[0]), e.args[0].of, e.of, 0);
    default: return e.name;
  }
}

}  // namespace stan_math_like::detail::compiler
