// Writes expressions as scalar code.
//
// `value` gives C++ of the type that `cpp_type` names, except that arithmetic on reals gives a `var`; `exact` has no
// such exception; and `number` may also give a plain double.
#include <algorithm>

#include "tools/compiler/emitter.hpp"
#include "tools/compiler/signatures.hpp"

namespace stan_math_like::detail::compiler {
namespace {

bool is_test(const expr& e) {
  return e.kind == expr_kind::logical_and || e.kind == expr_kind::logical_or ||
         (e.kind == expr_kind::call && !e.callee && e.name.starts_with("logical_"));
}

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

bool all_single(const std::vector<const expr*>& indices) {
  return std::all_of(indices.begin(), indices.end(), [](const expr* index) { return index->of.is_int(); });
}

/// A library function on an array of tuples, which is a tuple of arrays.
std::string on_tuples(const expr& e, std::vector<std::string> arguments) {
  const std::string function = "lang::" + e.name;
  if (e.name == "size" || e.name == "dims") {
    return concat("lang::outer_", e.name, "(first_leaf(", arguments[0], "), ", e.args[0].of.dims, ')');
  }
  if (e.name == "num_elements") return call_of("elements_in_leaves", arguments);
  if (e.name == "append_array") {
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

std::vector<const expr*> arguments_of(const expr& e, std::size_t first) {
  std::vector<const expr*> result;
  for (std::size_t i = first; i < e.args.size(); ++i) result.push_back(&e.args[i]);
  return result;
}

std::string emitter::kept(const expr& density) {
  if (!density.unnormalized) return "all_terms";
  std::string bits;
  for (const expr& argument : density.args) bits.insert(bits.begin(), argument.on_parameters ? '1' : '0');
  return concat("c.kept(0b", bits, ')');
}

std::vector<std::string> emitter::values(const std::vector<expr>& list) {
  std::vector<std::string> result;
  result.reserve(list.size());
  for (const expr& e : list) result.push_back(exact(e));
  return result;
}

std::string emitter::name_in_errors(const expr& e) {
  return quoted(e.var ? e.name : e.kind == expr_kind::call ? e.name + "(...)" : "a value");
}

emitter::place emitter::place_of(const expr& e) {
  if ((e.kind != expr_kind::index && e.kind != expr_kind::tuple_part) || e.args[0].ragged) {
    return {value(e), name_in_errors(e)};
  }
  place inner = place_of(e.args[0]);
  if (!all_single(inner.indices)) inner = {read(inner, e.args[0].of), inner.name};
  if (e.kind == expr_kind::tuple_part) inner.code = concat("std::get<", e.number - 1, ">(", inner.code, ')');
  for (const expr* index : arguments_of(e, 1)) inner.indices.push_back(index);
  return inner;
}

std::string emitter::subscript(const expr& index) {
  if (index.kind != expr_kind::range) return value(index);
  const expr &first = index.args[0], &last = index.args[1];
  if (!last.given()) return first.given() ? call_of("from", {value(first)}) : "all";
  return first.given() ? call_of("range", {value(first), value(last)}) : call_of("up_to", {value(last)});
}

std::string emitter::subscripts(const place& from) {
  std::vector<std::string> items;
  items.reserve(from.indices.size());
  for (const expr* index : from.indices) items.push_back(subscript(*index));
  return braced(items);
}

std::string emitter::read(const place& from, const type& of) {
  if (from.indices.empty()) return from.code;
  if (!of.is_scalar()) {
    const std::string function = of.base == base_type::tuple ? concat("slice_as<", cpp_type(of), '>') : "slice";
    return call_of(function, {from.code, from.name, subscripts(from)});
  }
  std::vector<std::string> arguments{from.code, from.name};
  for (const expr* index : from.indices) arguments.push_back(value(*index));
  return call_of(of.is_int() ? "int_at" : "at", arguments);
}

std::string emitter::exact(const expr& e) {
  const bool gives_var = e.of.is_real() && !is_plain_number(e) && (find_cpp_operator(e) || e.calls("plus"));
  return gives_var ? call_of("real", {value(e)}) : value(e);
}

std::string emitter::number(const expr& e) {
  if (!is_plain_number(e)) return value(e);
  if (e.kind == expr_kind::real) return e.name;
  if (e.calls("minus")) return concat('-', grouped_for(tightest, e.args[0], number(e.args[0])));
  return e.args[0].kind == expr_kind::integer ? e.args[0].name + ".0" : call_of("double", {value(e.args[0])});
}

std::string emitter::arithmetic(const expr& e, const cpp_operator& op) {
  if (e.args.size() == 1) return operation(op, e, {value(e.args[0])});
  const bool both_plain = is_plain_number(e.args[0]) && is_plain_number(e.args[1]) && !is_test(e);
  return operation(op, e, {both_plain ? value(e.args[0]) : number(e.args[0]), number(e.args[1])});
}

std::string emitter::test(const expr& e) {
  if (!is_test(e)) return value(e);
  if (const cpp_operator* op = find_cpp_operator(e)) return arithmetic(e, *op);
  if (e.calls("logical_negation")) {
    return e.args[0].of.is_int() ? concat("!(", test(e.args[0]), ')') : concat(exact(e.args[0]), " == 0.0");
  }
  const bool both = e.kind == expr_kind::logical_and || e.calls("logical_and");
  std::vector<std::string> parts;
  for (const expr& part : e.args) {
    const bool needs_group =
        (part.kind == expr_kind::logical_or || part.kind == expr_kind::logical_and || part.calls("logical_or")) &&
        part.kind != e.kind;
    parts.push_back(needs_group ? concat('(', test(part), ')') : test(part));
  }
  return join(parts, both ? " && " : " || ");
}

std::string emitter::higher_order_call(const expr& e) {
  const expr& name = e.args[0];
  std::vector<std::string> arguments;
  const bool is_sum = e.name.starts_with("reduce_sum");
  for (const expr* argument : arguments_of(e, 1)) arguments.push_back(is_sum ? as_given(*argument) : exact(*argument));
  arguments.insert(arguments.begin(),
                   concat("[&](const auto&... x) { return ", call_function(name, {"x..."}, false), "; }"));
  return call_of(concat("lang::", e.name, is_sum ? slicing_of(e) : ""), arguments);
}

/// Not yet wrapped in its type, so a sum may be lazy.
std::string emitter::library_call(const expr& e) {
  if (!e.args.empty() && e.args[0].kind == expr_kind::function_name) return higher_order_call(e);
  if (frame_.lanes && measures(e) && (varies(e.args[0]))) return lane_measure(e);
  if (std::optional<std::string> code = ragged_call(e)) return *code;
  std::vector<std::string> arguments = values(e.args);
  if (e.name == "plus") return arguments[0];
  if (e.of.is_int() && is_one_of(e.name, "divide elt_divide int_divide")) return call_of("quotient", arguments);
  if (e.name == "multiply" && e.of.is_real()) return call_of("lang::dot_product", arguments);
  if (e.name == "divide" && e.args[0].of.is_scalar()) return call_of("lang::elt_divide", arguments);
  if (!e.args.empty() && e.args[0].of.base == base_type::tuple) return on_tuples(e, arguments);

  if (is_density(e.name)) arguments.insert(arguments.begin(), kept(e));
  if (e.name.ends_with("_rng")) arguments.insert(arguments.begin(), "*c.random");
  if (e.name.ends_with("_jacobian")) arguments.insert(arguments.begin(), "c");
  if (const auto family = as_family_call(e)) {
    return call_of(concat("lang::", family->form, '<', family->family, '>'), arguments);
  }
  if (find_cpp_operator(e) || !is_elementwise(e.name, e.args.size())) return call_of("lang::" + e.name, arguments);
  return call_of(concat("lang::call<", e.name, "_row>"), arguments);
}

std::string emitter::call(const expr& e) {
  if (e.callee) {
    std::string code = call_function(e, values_as_given(e.args), false);
    if (e.of.is_void() || frame_.location_number == 0) return code;
    return call_of("back_at", {std::to_string(frame_.location_number), code});
  }
  if (is_test(e)) return call_of("int", {test(e)});
  if (suits_formula(e)) return call_of("recorded", {formula(e)});
  const bool on_scalars = std::all_of(e.args.begin(), e.args.end(), [](const expr& a) { return a.of.is_scalar(); });
  if (const cpp_operator* op = find_cpp_operator(e); op && on_scalars) return arithmetic(e, *op);

  std::string code = library_call(e);
  const bool row = is_elementwise(e.name, e.args.size());
  if (e.of.is_real()) return row ? code : call_of("real", {code});
  if (e.of.is_int()) return measures(e) || code.starts_with("quotient(") ? code : call_of("as_int", {code});
  return row && e.of.base == base_type::integer ? call_of("as_ints", {code}) : code;
}

std::string emitter::remembered_call(const expr& e) {
  const auto found = frame_.remembered.find(&e);
  if (found == frame_.remembered.end()) return call(e);
  const std::string name = found->second;
  return concat('(', name, " ? *", name, " : ", name, ".emplace(", call(e), "))");
}

std::string emitter::literal(const expr& e) {
  if (e.kind == expr_kind::tuple_literal) return cpp_type(e.of) + braced(values(e.args));
  if (e.of.base == base_type::tuple) return call_of("array_of_tuples", values(e.args));
  std::vector<std::string> items;
  items.reserve(e.args.size());
  for (const expr& item : e.args) items.push_back(number(item));
  return call_of(e.kind == expr_kind::array_literal ? "array_of" : "row_of", {braced(items)});
}

std::string emitter::printed(const expr& e) {
  if (e.ragged) return concat("ragged::text(", as_given(e), ").c_str()");
  std::vector<std::string> ranks;
  add_tuple_ranks(e.of, ranks);
  return ranks.empty() ? exact(e) : concat("printed_tuple<", cpp_type(e.of), '>', braced({value(e), braced(ranks)}));
}

std::string emitter::value(const expr& e) {
  if (is_plain_number(e)) return call_of("real", {number(e)});
  if (e.ragged) return call_of("ragged::regular", {as_given(e)});
  if (e.kind == expr_kind::index && e.args[0].ragged) return ragged_index(e);
  switch (e.kind) {
    case expr_kind::string: return quoted(e.name);
    case expr_kind::variable: return cpp_name(*e.var);
    case expr_kind::call: return remembered_call(e);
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
