// Small questions about the syntax tree, and builders of its nodes.
#include "tools/compiler/ast.hpp"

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
                                              {"row_stochastic_matrix", matrix, 2, 2}};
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
         !is_one_of(keyword, "int real vector row_vector matrix tuple") ||
         std::any_of(parts.begin(), parts.end(), [](const declared_type& part) { return part.constrained(); });
}

std::vector<type> function::argument_types() const {
  std::vector<type> types;
  types.reserve(arguments.size());
  for (const variable& argument : arguments) types.push_back(argument.of);
  return types;
}

expr make_int(location at, int value) {
  return {.kind = expr_kind::integer, .at = at, .name = std::to_string(value), .number = value, .of = int_type};
}

expr make_name(location at, std::string name) { return {expr_kind::variable, at, std::move(name)}; }

expr make_call(location at, std::string name, std::vector<expr> args) {
  const bool bar = is_conditional(name);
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
  return e.kind == expr_kind::call &&
         (e.name.ends_with("_rng") || e.name.ends_with("_lp") || e.name.ends_with("_jacobian"));
}

bool same_expression(const expr& a, const expr& b) {
  return a.kind == b.kind && a.name == b.name && a.number == b.number && a.var == b.var && a.callee == b.callee &&
         std::equal(a.args.begin(), a.args.end(), b.args.begin(), b.args.end(), same_expression);
}

bool is_density(std::string_view name) { return name.ends_with("_lpdf") || name.ends_with("_lpmf"); }

bool is_conditional(std::string_view name) {
  const std::size_t last = name.rfind('_');
  return last != std::string_view::npos && is_one_of(name.substr(last + 1), "lpdf lpmf lupdf lupmf cdf lcdf lccdf");
}

}  // namespace stan_math_like::detail::compiler
