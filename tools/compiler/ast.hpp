// The syntax tree. Nodes are plain values, so a pass may copy and rewrite them.
//
// The parser fills in kinds, names and children. The checker adds types, binds names, and rewrites `~`, truncation,
// `for (x in xs)` and old spellings into the remaining forms, so that later passes never meet them.
#pragma once

#include <array>
#include <deque>

#include "tools/compiler/source.hpp"
#include "tools/compiler/types.hpp"

namespace stan_math_like::detail::compiler {

enum class block_kind {
  functions,
  data,
  transformed_data,
  parameters,
  transformed_parameters,
  model,
  generated_quantities
};

inline constexpr std::array<std::string_view, 7> block_names{
    "functions", "data", "transformed data", "parameters", "transformed parameters", "model", "generated quantities"};

enum class variable_role { block_level, local, argument, read_only };

struct variable {
  /// A name that ends in two underscores is the compiler's own.
  std::string name;
  type of;
  location at;
  block_kind block;
  variable_role role;
  /// Whether Stan's rules promise that it depends on no parameter.
  bool data_only;
};

struct function;

enum class expr_kind {
  omitted,  // A bound or a value that was not written.
  integer,
  real,
  string,
  variable,
  function_name,
  call,  // Operators too, by the name of their function: `a + b` is `add`.
  logical_and,
  logical_or,
  conditional,
  index,  // The indexed value, then the indices.
  range,  // As an index only: the lower and the upper bound.
  tuple_part,
  array_literal,
  row_literal,
  tuple_literal,
  target,
  promote  // Integers to reals, at any depth.
};

struct expr {
  expr_kind kind = expr_kind::omitted;
  location at = {};
  /// A literal's text, or the name of the variable or function.
  std::string name = {};
  std::vector<expr> args = {};
  /// An integer literal's value, or the number of a tuple's part.
  int number = 0;
  /// The operator, if the call was written as one.
  std::string_view symbol = {};
  /// Whether the call was written with `|`.
  bool bar = false;
  /// Whether the density may drop constants. Its name ends in `_lpdf` or `_lpmf` either way.
  bool unnormalized = false;
  int depth = 1;

  type of = {};
  const variable* var = nullptr;
  /// Null for a function of the library.
  const function* callee = nullptr;
  /// Whether a parameter may change the value: see dependence.hpp.
  bool on_parameters = true;
  /// Whether it is an array whose entries may differ in size: see ragged.hpp.
  bool ragged = false;

  bool given() const { return kind != expr_kind::omitted; }
  bool calls(std::string_view builtin) const { return kind == expr_kind::call && !callee && name == builtin; }
};

/// A type as a declaration spells it.
struct declared_type {
  /// `real`, `simplex`, `tuple`, ...
  std::string keyword;
  std::vector<expr> array_sizes;
  /// As written. The checker completes them to one for a vector and two for a matrix.
  std::vector<expr> sizes;
  expr lower, upper, offset, multiplier;
  std::vector<declared_type> parts;

  type unsized() const;
  /// Whether it, or a part of it, has more than a shape.
  bool constrained() const;
};

/// The shape that a declaration's keyword gives, and how many sizes it takes.
struct type_keyword {
  std::string_view name;
  base_type base;
  std::size_t least_sizes, most_sizes;
};
const type_keyword* find_type_keyword(std::string_view name);

enum class statement_kind {
  declare,       // args: the value, or omitted.
  let,           // Names a value that never changes. args: the value.
  assign,        // args: the target, the value. `name` is the function of a compound assignment.
  tilde,         // args: the call, then the two bounds if truncated.
  target_add,    // args: the term.
  jacobian_add,  // args: the term.
  call,
  print,
  reject,
  fatal_error,
  return_value,  // args: the value, or omitted.
  break_loop,
  continue_loop,
  block,
  profile,
  if_else,     // args: the test. body: both branches.
  while_loop,  // args: the test.
  for_range,   // args: the bounds.
  for_each     // args: the container.
};

struct statement {
  statement_kind kind = statement_kind::block;
  location at = {};
  /// Of the variable declared, the loop's variable, or the profile.
  std::string name = {};
  std::vector<expr> args = {};
  /// A loop's body is one block, and so is each branch.
  std::vector<statement> body = {};
  /// One element in a declaration, else empty.
  std::vector<declared_type> declared = {};
  const variable* var = nullptr;
};

struct function {
  std::string name;
  location at;
  type result;
  std::vector<variable> arguments;
  bool defined = false;
  statement body;
  /// Whether it, or a function that it calls, prints; or holds a `~`, an `_lupdf` or an `_lupmf`.
  bool prints = false;
  bool drops_constants = false;

  std::vector<type> argument_types() const;
};

struct program {
  sources files;
  std::deque<function> functions;
  std::array<std::vector<statement>, block_names.size()> blocks;
  /// Owns what `var` points to, arguments apart.
  std::deque<variable> variables;

  std::vector<statement>& operator[](block_kind block) { return blocks[static_cast<int>(block)]; }
  const std::vector<statement>& operator[](block_kind block) const { return blocks[static_cast<int>(block)]; }
};

expr make_int(location at, int value);
expr make_name(location at, std::string name);
expr make_call(location at, std::string name, std::vector<expr> args);
/// A call that no function of the program can hide.
expr library_call(std::string name, std::vector<expr> args, location at);
expr element_of(const expr& container, const std::string& index);
statement make_block(location at, std::vector<statement> body);
/// `for (name in 1:last)`.
statement count_up(location at, const std::string& name, expr last, std::vector<statement> body);

/// The variable that an assignment to `target` writes.
const expr& root_of(const expr& target);

/// Of an assignment: one variable, or several if it unpacks a tuple.
std::vector<const variable*> variables_assigned_by(const statement& s);

/// Whether `wanted` holds for `e` or any expression inside it.
bool any_part(const expr& e, const auto& wanted) {
  if (wanted(e)) return true;
  for (const expr& part : e.args) {
    if (any_part(part, wanted)) return true;
  }
  return false;
}

/// Whether `wanted` holds for `s` or any statement inside it.
bool any_statement(const statement& s, const auto& wanted) {
  if (wanted(s)) return true;
  for (const statement& inner : s.body) {
    if (any_statement(inner, wanted)) return true;
  }
  return false;
}

/// Whether `wanted` holds for any expression in `s` or in a statement inside it.
bool any_expression(const statement& s, const auto& wanted) {
  const auto in = [&](const std::vector<expr>& list) {
    for (const expr& e : list) {
      if (any_part(e, wanted)) return true;
    }
    return false;
  };
  const auto in_type = [&](const declared_type& declared, const auto& self) -> bool {
    for (const declared_type& part : declared.parts) {
      if (self(part, self)) return true;
    }
    return in(declared.array_sizes) || in(declared.sizes);
  };
  return any_statement(s, [&](const statement& each) {
    return in(each.args) || (!each.declared.empty() && in_type(each.declared[0], in_type));
  });
}

/// Calls `visit` for `e` and all inside it, operands first.
void for_each_part(expr& e, const auto& visit) {
  for (expr& part : e.args) for_each_part(part, visit);
  visit(e);
}

void for_each_part(declared_type& declared, const auto& visit) {
  for (std::vector<expr>* sizes : {&declared.array_sizes, &declared.sizes}) {
    for (expr& size : *sizes) for_each_part(size, visit);
  }
  for (expr* bound : {&declared.lower, &declared.upper, &declared.offset, &declared.multiplier}) {
    for_each_part(*bound, visit);
  }
  for (declared_type& part : declared.parts) for_each_part(part, visit);
}

/// The same for each expression of `s`, but not for those of the statements inside it.
void for_each_own_expression(statement& s, const auto& visit) {
  for (declared_type& declared : s.declared) for_each_part(declared, visit);
  for (expr& e : s.args) for_each_part(e, visit);
}

void for_each_expression(statement& s, const auto& visit) {
  for_each_own_expression(s, visit);
  for (statement& inner : s.body) for_each_expression(inner, visit);
}

/// Whether evaluating this node, its operands apart, does more than give a value, or reads the target.
bool has_effect(const expr& e);

/// Whether the two are spelt alike and name the same variables.
bool same_expression(const expr& a, const expr& b);

bool is_density(std::string_view function_name);
/// Whether a call takes `|` after its first argument.
bool is_conditional(std::string_view function_name);

}  // namespace stan_math_like::detail::compiler
