// Spells names, types, strings and operators.
#include "tools/compiler/spelling.hpp"

#include "tools/compiler/signatures.hpp"

namespace stan_math_like::detail::compiler {

std::string cpp_name(const variable& v) {
  return v.name.ends_with("__") ? v.name.substr(0, v.name.size() - 2) : v.name + '_';
}

std::string lane_name(const variable& v) { return v.name + "_lanes"; }

std::string cpp_type(const type& of, int outer_dims) {
  if (of.is_void()) return "void";
  if (of.base != base_type::tuple) return of.rank() + outer_dims > 0 ? "tensor" : of.is_int() ? "int" : "real";
  std::vector<std::string> parts;
  parts.reserve(of.parts.size());
  for (const type& part : of.parts) parts.push_back(cpp_type(part, outer_dims + of.dims));
  return concat("std::tuple<", join(parts), '>');
}

std::string quoted(std::string_view text) {
  std::string result = "\"";
  for (const unsigned char byte : text) {
    if (byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\' && byte != '?') {
      result += static_cast<char>(byte);
    } else {
      result += concat('\\', byte >> 6, (byte >> 3) & 7, byte & 7);
    }
  }
  return result + '"';
}

std::string call_of(std::string_view function, const std::vector<std::string>& arguments) {
  return concat(function, '(', join(arguments), ')');
}

std::string braced(const std::vector<std::string>& items) { return concat('{', join(items), '}'); }

const cpp_operator* find_cpp_operator(const expr& e) {
  static constexpr cpp_operator operators[] = {
      {"logical_eq", "==", 3}, {"logical_neq", "!=", 3}, {"logical_lt", "<", 4}, {"logical_lte", "<=", 4},
      {"logical_gt", ">", 4},  {"logical_gte", ">=", 4}, {"add", "+", 5},        {"subtract", "-", 5},
      {"multiply", "*", 6},    {"elt_multiply", "*", 6}, {"divide", "/", 6},     {"elt_divide", "/", 6},
      {"minus", "-", 7}};
  for (const cpp_operator& each : operators) {
    // C++'s division of integers traps on a zero.
    if (e.calls(each.function)) return each.symbol == "/" && e.of.is_int() ? nullptr : &each;
  }
  return nullptr;
}

int precedence_of(const expr& e) {
  if (e.kind == expr_kind::promote || e.calls("plus") || e.calls("transpose")) return precedence_of(e.args[0]);
  const cpp_operator* found = find_cpp_operator(e);
  return found ? found->precedence : tightest;
}

std::string grouped_for(int least, const expr& e, const std::string& code) {
  return precedence_of(e) < least ? concat('(', code, ')') : code;
}

std::string operation(const cpp_operator& op, const expr& e, const std::vector<std::string>& operands) {
  if (operands.size() == 1) return concat(op.symbol, grouped_for(tightest, e.args[0], operands[0]));
  return concat(grouped_for(op.precedence, e.args[0], operands[0]), ' ', op.symbol, ' ',
                grouped_for(op.precedence + 1, e.args[1], operands[1]));
}

bool is_plain_number(const expr& e) {
  if (e.calls("minus")) return is_plain_number(e.args[0]);
  return e.kind == expr_kind::real || (e.kind == expr_kind::promote && e.of.is_real());
}

std::optional<family_call> as_family_call(const expr& e) {
  const bool draws = e.name.ends_with("_rng");
  if (e.kind != expr_kind::call || e.callee || !(draws || is_conditional(e.name))) return std::nullopt;
  // The Wiener density takes any of several numbers of arguments, so it is no family.
  if (!is_univariate(e.name, e.args.size()) || e.name.starts_with("wiener_")) return std::nullopt;
  const std::size_t last = e.name.rfind('_');
  return family_call{e.name.substr(0, last) + "_family", draws                ? "random"
                                                         : is_density(e.name) ? "density"
                                                                              : e.name.substr(last + 1)};
}

}  // namespace stan_math_like::detail::compiler
