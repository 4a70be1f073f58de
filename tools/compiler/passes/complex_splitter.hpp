// Turns complex values into reals.
//
// A complex variable or argument becomes two, and an expression becomes one for each part, so that its loop can be
// lifted like any other. An operand that both parts need is first named, in a `let` before its statement. Where no
// statement can stand, as in an arm of `?:` or a loop's test, those steps and the expression become a function.
//
// Where one value is needed, the parts are *packed* as a tuple of two: in a function's result, inside a tuple, and in
// the arguments of a function that is passed to another.
//
// In a program that calls a function with a branch cut, sums and products of elements give each zero the sign that it
// has in CmdStan.
//
// Start at `rewrite` in complex_statements.cpp.
#pragma once

#include <map>
#include <set>

#include "tools/compiler/form/ast.hpp"
#include "tools/compiler/form/complex_rows.hpp"

namespace stan_math_like::detail::compiler {

/// `im` is omitted where a real was promoted. A value that is not complex is `re` alone.
struct complex_parts {
  expr re, im = {};
};

/// With a tuple of two for each complex type in it.
type packed_type(const type& of);
/// Part `i` of a tuple; of an array of tuples, that part of all of them.
expr tuple_part_of(const expr& tuple, std::size_t i);
expr real_zero(location at);
/// The operands have the types that the function takes.
expr call_on_reals(const library_function& f, std::vector<expr> operands, location at);

class complex_splitter {
 public:
  explicit complex_splitter(program& form);

 private:
  // complex_statements.cpp
  void split_arguments(function& f);
  variable part_variable(const variable& whole, int part) const;
  void rewrite(std::vector<statement>& statements);
  void rewrite(statement s);
  void rewrite_sizes(declared_type& declared, bool block_level);
  void rewrite_declaration(statement s);
  void rewrite_assignment(statement s);
  expr printable(expr e);

  // complex_expressions.cpp
  /// Of any type: the value on reals, packed if it is complex.
  expr lowered(expr e);
  /// The same, with no statement before it.
  expr isolated(expr e);
  expr outlined(std::vector<statement> steps, expr result);
  complex_parts split(expr e);
  expr with_lowered_operands(expr e);
  complex_parts read(const expr& e) const;
  complex_parts promoted(expr e);
  expr promoted_tuple(const expr& x, const type& from, const type& to);
  /// What may be evaluated twice: `e` if that is cheap, else a variable that holds it.
  expr shared(expr e);
  complex_parts shared(complex_parts z);
  expr named(expr e);
  /// Keeps the effects of a part that is not used.
  void discard(expr e);
  /// With zeros for an omitted part.
  complex_parts filled(complex_parts z);
  expr packed(complex_parts z);
  complex_parts unpacked(expr pair);

  // complex_calls.cpp
  struct call_parts;
  /// A sum that `accumulates` stays a plain one, which a lifted loop can take apart.
  complex_parts apply(const complex_overload& how, expr call, bool accumulates = false);
  void keep_signs_of_zeros(call_parts& call);
  complex_parts linear(call_parts& call);
  complex_parts sum(call_parts& call);
  complex_parts product(call_parts& call, bool conjugates);
  complex_parts rows(call_parts& call);
  complex_parts routine(call_parts& call, int skipped);
  complex_parts result_from(const expr& tuple, const type& of, std::size_t& next);
  complex_parts joined(call_parts& call);

  program& form_;
  /// What stands for each variable that holds complex numbers.
  std::map<const variable*, complex_parts> replaced_;
  std::set<const function*> passed_;
  /// The functions' arguments as written, whose addresses their bodies still hold.
  std::vector<std::vector<variable>> former_arguments_;
  bool meets_cuts_ = false;
  int loops_ = 0;
  /// Where statements go.
  std::vector<statement>* into_ = nullptr;
};

/// The overload that a checked call uses; null if it is a call on reals or on tuples.
const complex_overload* complex_overload_for(const expr& call);

}  // namespace stan_math_like::detail::compiler
