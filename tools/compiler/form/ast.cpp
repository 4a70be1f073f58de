// Small questions about the program form, and builders of its nodes.
#include "tools/compiler/form/ast.hpp"

#include <algorithm>

namespace stan_math_like::detail::compiler {

const type_keyword* find_type_keyword(std::string_view name) {
  using enum base_type;
  static constexpr type_keyword keywords[] = {{"int", integer, 0, 0},
                                              {"real", real, 0, 0},
                                              {"vector", vector, 1, 1},
                                              {"row_vector", row_vector, 1, 1},
                                              {"matrix", matrix, 2, 2},
                                              {"tuple", tuple, 0, 0},
                                              {"simplex", vector, 1, 1},
                                              {"unit_vector", vector, 1, 1},
                                              {"ordered", vector, 1, 1},
                                              {"positive_ordered", vector, 1, 1},
                                              {"sum_to_zero_vector", vector, 1, 1},
                                              {"sum_to_zero_matrix", matrix, 2, 2},
                                              {"cholesky_factor_corr", matrix, 1, 1},
                                              {"cholesky_factor_cov", matrix, 1, 2},
                                              {"corr_matrix", matrix, 1, 1},
                                              {"cov_matrix", matrix, 1, 1},
                                              {"column_stochastic_matrix", matrix, 2, 2},
                                              {"row_stochastic_matrix", matrix, 2, 2},
                                              {"complex", complex, 0, 0},
                                              {"complex_vector", complex_vector, 1, 1},
                                              {"complex_row_vector", complex_row_vector, 1, 1},
                                              {"complex_matrix", complex_matrix, 2, 2}};
  for (const type_keyword& keyword : keywords) {
    if (keyword.name == name) return &keyword;
  }
  return nullptr;
}

type declared_type::unsized() const {
  type result{find_type_keyword(keyword)->base, static_cast<int>(array_sizes.size())};
  for (const declared_type& part : parts) result.parts.push_back(part.unsized());
  return result;
}

bool declared_type::constrained() const {
  return lower.given() || upper.given() || offset.given() || multiplier.given() ||
         keyword != type{find_type_keyword(keyword)->base}.name() ||
         std::any_of(parts.begin(), parts.end(), [](const declared_type& part) { return part.constrained(); });
}

std::vector<type> function::argument_types() const {
  std::vector<type> types;
  types.reserve(arguments.size());
  for (const variable& argument : arguments) types.push_back(argument.of);
  return types;
}

bool function::passes_complex() const {
  return result.holds_complex() || std::ranges::any_of(argument_types(), &type::holds_complex);
}

expr make_int(location at, int value) {
  return {.kind = expr_kind::integer, .at = at, .name = std::to_string(value), .number = value, .of = int_type};
}

expr make_name(location at, std::string name) { return {expr_kind::variable, at, std::move(name)}; }

expr make_call(location at, std::string name, std::vector<expr> args) {
  const bool bar = (traits_of_suffix(name) & trait::takes_bar) != 0;
  return {.kind = expr_kind::call, .at = at, .name = std::move(name), .args = std::move(args), .bar = bar};
}

statement make_block(location at, std::vector<statement> body) { return {.at = at, .body = std::move(body)}; }

expr library_call(std::string name, std::vector<expr> args, location at) {
  expr result = make_call(at, std::move(name), std::move(args));
  result.symbol = "library function";
  return result;
}

expr element_of(const expr& container, const std::string& index) {
  return {expr_kind::index, container.at, {}, {container, make_name(container.at, index)}};
}

statement count_up(location at, const std::string& name, expr last, std::vector<statement> body) {
  statement loop{statement_kind::for_range, at, name, {make_int(at, 1), std::move(last)}};
  loop.body.push_back(make_block(at, std::move(body)));
  return loop;
}

const expr& root_of(const expr& target) {
  const bool inner = target.kind == expr_kind::index || target.kind == expr_kind::tuple_part;
  return inner ? root_of(target.args[0]) : target;
}

std::vector<const variable*> variables_assigned_by(const statement& s) {
  std::vector<const variable*> result;
  std::vector<const expr*> targets{s.args.data()};
  for (std::size_t i = 0; i < targets.size(); ++i) {
    const expr& target = *targets[i];
    if (target.kind != expr_kind::tuple_literal) {
      result.push_back(root_of(target).var);
      continue;
    }
    for (const expr& part : target.args) targets.push_back(&part);
  }
  return result;
}

bool has_effect(const expr& e) {
  if (e.kind == expr_kind::target || (e.callee && e.callee->prints)) return true;
  return e.has(trait::needs_context);
}

bool draws_in(const statement& s) {
  return any_expression(s, [](const expr& e) { return e.has(trait::draws); });
}

bool same_expression(const expr& a, const expr& b) {
  if (a.has(trait::draws)) return &a == &b;
  return a.kind == b.kind && a.name == b.name && a.number == b.number && a.var == b.var && a.callee == b.callee &&
         std::equal(a.args.begin(), a.args.end(), b.args.begin(), b.args.end(), same_expression);
}

bool expr::has(trait::set traits) const {
  if (kind != expr_kind::call && kind != expr_kind::function_name) return false;
  return ((builtin ? builtin->traits : traits_of_suffix(name)) & traits) != 0;
}

const variable* program::add_variable(std::string_view stem, const type& of, location at) {
  return &variables.emplace_back(
      variable{concat(stem, variables.size(), "__"), of, at, block_kind::functions, variable_role::read_only, false});
}

expr read_of(const variable* v, location at) {
  return {.kind = expr_kind::variable,
          .at = at,
          .name = v->name,
          .of = v->of,
          .var = v,
          .lanes = v->kept_as != storage::plain};
}

function copy_of(const function& original) {
  function copy = original;
  copy.original = original.original ? original.original : &original;
  for_each_expression(copy.body, [&](expr& e) {
    if (e.var && e.var->role == variable_role::argument) e.var = &copy.arguments[e.var - original.arguments.data()];
  });
  return copy;
}

const scalar_operator* operator_of(const expr& e) {
  // C++'s division of integers traps on a zero.
  if (!e.builtin || e.builtin->written.symbol.empty() || (e.has(trait::divides) && e.of.is_int())) return nullptr;
  return &e.builtin->written;
}

bool measures(const expr& e) { return e.has(trait::reads_sizes_only) && e.of.is_int(); }

bool is_plain_number(const expr& e) {
  if (e.calls(op::minus)) return is_plain_number(e.args[0]);
  return !e.lanes && (e.kind == expr_kind::real || (e.kind == expr_kind::promote && e.of.is_real()));
}

}  // namespace stan_math_like::detail::compiler
