// The program form: typed, structured, and with a place in the source for each operation. Nodes are plain values, so
// a pass may copy and rewrite them.
//
// The parser fills in kinds, names and children. The checker adds types, binds names, and rewrites `~`, truncation,
// `for (x in xs)` and old spellings into the remaining forms. The passes (passes/passes.hpp) then write each of their
// decisions into the form, so that a back end has none to make. verify.hpp says what holds after each.
#pragma once

#include <array>
#include <deque>
#include <optional>

#include "tools/compiler/form/explanation.hpp"
#include "tools/compiler/form/registry.hpp"
#include "tools/compiler/form/source.hpp"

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

/// A `temporary` names a part of an expression, and depends on a parameter only if that does.
enum class variable_role { block_level, local, argument, read_only, temporary };

/// In a lifted loop, a value that differs between iterations is a *lane*, which holds all of them.
enum class storage {
  plain,
  lane,
  scratch,  // A lane that stands for a container from outside, which each iteration writes before reading.
  output    // Stands for a container from outside, of which each iteration has elements of its own.
};

struct variable {
  /// A name that ends in two underscores is the compiler's own.
  std::string name;
  type of;
  location at;
  block_kind block;
  variable_role role;
  /// Whether Stan's rules promise that it depends on no parameter.
  bool data_only;
  storage kept_as = storage::plain;
  /// If it stands for one that holds complex numbers, or for its real or imaginary part: that one.
  const variable* written = nullptr;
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
  promote,  // Integers to reals, and either to complex numbers, at any depth.

  // Only passes make these.
  unset,           // What a scalar holds before it is assigned.
  remembered,      // The operand, computed at its first use and then kept in `var`.
  for_each_value,  // The second operand for each value `var` that the first takes in some lane.
  lane_step        // `step`, which no Stan function names.
};

/// As the library's functions of these names for lanes.
enum class step_kind {
  counter,
  write_to,
  write_checked,
  widen,
  scratch,
  repeat,
  sized,
  join,
  count_from,
  length,
  size_of,
  sum_between,
  row_times,
  matrix_times,
  times_matrix,
  shares_terms,
  running_total,  // The last operand of these three is computed on lanes of its own.
  running_product,
  running_log_sum_exp,
  give_up
};

inline constexpr std::array<std::string_view, 20> step_names{"counter",
                                                             "write_to",
                                                             "write_checked",
                                                             "widen",
                                                             "scratch",
                                                             "repeat",
                                                             "sized",
                                                             "join",
                                                             "count_from",
                                                             "length",
                                                             "size_of",
                                                             "sum_between",
                                                             "row_times",
                                                             "matrix_times",
                                                             "times_matrix",
                                                             "shares_terms",
                                                             "running_total",
                                                             "running_product",
                                                             "running_log_sum_exp",
                                                             "give_up"};

/// How a `reduce_sum` runs, as the library's `slicing`.
enum class slicing { whole, lifted, loops, solvers, halves };

inline constexpr std::array<std::string_view, 5> slicing_names{"whole", "lifted", "loops", "solvers", "halves"};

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
  /// A call has one of these two.
  const function* callee = nullptr;
  const library_function* builtin = nullptr;

  // What the passes find.
  /// Whether it is an array whose entries may differ in size.
  bool ragged = false;
  /// Whether a parameter may change the value.
  bool on_parameters = true;
  /// Of a density that drops constants: bit i keeps the terms that depend on argument i.
  std::optional<unsigned> kept = {};
  /// Whether the value is a lane. A family's density or cdf is then one for each element, not their sum.
  bool lanes = false;
  step_kind step = {};
  slicing sliced = {};
  /// Of a term of the target: whether it may wait, to be summed in one pass with others.
  bool lazy = false;

  bool given() const { return kind != expr_kind::omitted; }
  bool calls(op role) const { return builtin && builtin->role == role; }
  /// Whether it calls or names a function that has one of these traits.
  bool has(trait::set traits) const;
  bool is_elementwise() const { return builtin && builtin->is_elementwise(args.size()); }
  bool calls_family() const { return builtin && !builtin->family.empty(); }
  bool passes_function() const { return !args.empty() && args[0].kind == expr_kind::function_name; }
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
  /// Of a tuple: whether its parts are the real and the imaginary one of what was declared as complex.
  bool is_pair = false;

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
  for_each,    // args: the container.

  // Only passes make these.
  lifted_loop,    // args: the bounds of one loop or two. body: all iterations at once; what runs if that is given up.
  split_loop,     // args: the bounds. body: a scalar loop and then a lifted one; what runs if the loop is short.
  stand_in,       // A block that runs only when a lifted loop does not, and never returns.
  unrolled_loop,  // A `for_range` inside a lifted loop.
  flat_loop,      // args: its bounds. body: all its iterations in all lanes at once; what runs if that does not repay.
  accumulate,     // Adds the terms of all lanes to a plain variable. args: the target, the term.
  if_any_left,    // A block that is skipped where every lane has certainly left.
  reserve,        // Declares the variable of a `remembered`.
  start_section,  // `name` is the section's.
  end_section,
  guard_stack,  // Fails if the stack is nearly full. `name` is the function's.
  blame         // If the term that makes the density infinite is sought, looks for it. args: the open loops' variables.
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
  /// Of an assignment to a lane: whether only some of the lanes that see the variable may reach it.
  bool masked = false;
  /// Of a lifted loop: whether it lies inside a scalar one.
  bool repeated = false;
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
  /// Whether it runs inside a lifted loop, and returns a lane.
  bool lanes = false;
  /// Of a copy that a pass made: the function in the source.
  const function* original = nullptr;

  bool has(trait::set traits) const { return (traits_of_suffix(name) & traits) != 0; }
  std::vector<type> argument_types() const;
  /// Whether it takes or returns complex numbers.
  bool passes_complex() const;
};

struct program {
  sources files;
  std::deque<function> functions;
  std::array<std::vector<statement>, block_names.size()> blocks;
  /// Owns what `var` points to, arguments apart.
  std::deque<variable> variables;
  /// The functions that the blocks can reach, once the last pass has run.
  std::vector<const function*> called;
  /// What the passes have decided, for `explain`.
  explanation notes;
  std::vector<section_source> sections;

  /// A variable of the compiler's own.
  const variable* add_variable(std::string_view stem, const type& of, location at);

  std::vector<statement>& operator[](block_kind block) { return blocks[static_cast<int>(block)]; }
  const std::vector<statement>& operator[](block_kind block) const { return blocks[static_cast<int>(block)]; }
};

expr make_int(location at, int value);
expr make_name(location at, std::string name);
expr read_of(const variable* v, location at);
expr make_call(location at, std::string name, std::vector<expr> args);
/// A call that no function of the program can hide.
expr library_call(std::string name, std::vector<expr> args, location at);
expr element_of(const expr& container, const std::string& index);
statement make_block(location at, std::vector<statement> body);
/// `for (name in 1:last)`.
statement count_up(location at, const std::string& name, expr last, std::vector<statement> body);

/// Whether it is a loop of scalar code.
inline bool is_loop(const statement& s) {
  return s.kind == statement_kind::for_range || s.kind == statement_kind::while_loop;
}

/// Whether `inner`, a part of `s`, is code on lanes.
inline bool is_lifted_body(const statement& s, const statement& inner) {
  return s.kind == statement_kind::lifted_loop && &inner == s.body.data();
}

/// The variable that an assignment to `target` writes.
const expr& root_of(const expr& target);

/// Of an assignment: one variable, or several if it unpacks a tuple.
std::vector<const variable*> variables_assigned_by(const statement& s);

/// A copy whose body names its own arguments.
function copy_of(const function& original);

/// The operator, if C++'s own does the work of this call on scalars.
const scalar_operator* operator_of(const expr& e);

/// `size(x)` and its kin, which read no element and give an int.
bool measures(const expr& e);

/// Whether `e` is a literal or a promoted integer.
bool is_plain_number(const expr& e);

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

/// Calls `visit` for the list of statements of each block and of each function.
void for_each_body(program& whole, const auto& visit) {
  for (std::vector<statement>& block : whole.blocks) visit(block, static_cast<function*>(nullptr));
  for (function& f : whole.functions) visit(f.body.body, &f);
}

/// Whether evaluating this node, its operands apart, does more than give a value, or reads the target.
bool has_effect(const expr& e);
/// Whether it calls an `_rng`.
bool draws_in(const statement& s);

/// Whether the two are spelt alike and name the same variables.
bool same_expression(const expr& a, const expr& b);

}  // namespace stan_math_like::detail::compiler
