// Spells names, types, strings and operators.
#include "tools/compiler/cpp/spelling.hpp"

#include <algorithm>

#include "stan_math_like/support/complex_names.hpp"

namespace stan_math_like::detail::compiler {

std::string cpp_name(const variable& v) {
  if (const std::optional<int> part = complex_part_in(v.name)) {
    variable whole = v;
    whole.name = without_complex_part(v.name);
    return cpp_name(whole) + (*part == 0 ? "re" : "im");
  }
  if (v.kept_as != storage::plain) return v.name + "_lanes";
  return v.name.ends_with("__") ? v.name.substr(0, v.name.size() - 2) : v.name + '_';
}

std::string cpp_type(const type& of, int outer_dims) {
  if (of.is_void()) return "void";
  if (of.base != base_type::tuple) return of.rank() + outer_dims > 0 ? "matrix_cl<var>" : of.is_int() ? "int" : "real";
  std::vector<std::string> parts;
  parts.reserve(of.parts.size());
  for (const type& part : of.parts) parts.push_back(cpp_type(part, outer_dims + of.dims));
  return concat("std::tuple<", join(parts), '>');
}

std::string stan_math_type(const type& of, std::string_view scalar) {
  if (of.dims > 0) return concat("std::vector<", stan_math_type(of.element(), scalar), '>');
  if (of.rank() > 0) {
    return concat("Eigen::Matrix<", scalar, of.is(base_type::row_vector) ? ", 1" : ", -1",
                  of.is(base_type::vector) ? ", 1>" : ", -1>");
  }
  if (!of.is_tuple()) return std::string(of.is_void() ? "void" : of.is_int() ? "int" : scalar);
  std::vector<std::string> parts;
  parts.reserve(of.parts.size());
  for (const type& part : of.parts) parts.push_back(stan_math_type(part, scalar));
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

bool is_operation(const expr& e) {
  if (!operator_of(e)) return false;
  if (e.lanes || std::ranges::all_of(e.args, [](const expr& a) { return a.of.is_scalar(); })) return true;
  if (e.calls(op::divide)) return e.args[1].of.is_scalar();
  return e.calls(op::add) || e.calls(op::subtract) || e.calls(op::minus) ||
         (e.calls(op::multiply) && !e.of.is_scalar());
}

int precedence_of(const expr& e) {
  if (e.kind == expr_kind::promote || e.calls(op::plus) || (e.lanes && e.calls(op::transpose))) {
    return precedence_of(e.args[0]);
  }
  return is_operation(e) ? operator_of(e)->precedence : tightest;
}

std::string grouped_for(int least, const expr& e, const std::string& code) {
  return precedence_of(e) < least ? concat('(', code, ')') : code;
}

std::string operation(const expr& e, const std::vector<std::string>& operands) {
  const auto [symbol, precedence] = *operator_of(e);
  if (operands.size() == 1) return concat(symbol, grouped_for(tightest, e.args[0], operands[0]));
  return concat(grouped_for(precedence, e.args[0], operands[0]), ' ', symbol, ' ',
                grouped_for(precedence + 1, e.args[1], operands[1]));
}

std::string primitive_for(const expr& call) { return concat("primitive_of<", row_type(*call.builtin), '>'); }

std::string kept_terms_of(const expr& density) {
  if (!density.kept) return "all_terms";
  std::string bits;
  for (std::size_t i = density.args.size(); i-- > 0;) bits += (*density.kept >> i & 1) != 0 ? '1' : '0';
  return concat("c.kept(0b", bits, ')');
}

}  // namespace stan_math_like::detail::compiler
