// The type checker. It binds names, gives each expression its type, and makes every promotion a node of its own.
//
// A tree is checked once. Where a rewrite needs an expression twice, it copies the unchecked one.
#pragma once

#include <map>

#include "tools/compiler/form/ast.hpp"
#include "tools/compiler/front/refusals.hpp"

namespace stan_math_like::detail::compiler {

/// Turns `int k = a; while (k <= b) { ...; k += 1; }`, already checked, into a `for` loop, which can be lifted.
void rewrite_counted_loops(std::vector<statement>& block);

class checker {
 public:
  explicit checker(program& checked, bool allows_undefined = false)
      : program_(checked), files_(checked.files), allows_undefined_(allows_undefined) {}

  void check_program();

 private:
  /// Forgets, when it ends, the variables declared while it lived.
  class scope {
   public:
    explicit scope(checker& owner) : owner_(owner), outer_(owner.declared_.size()) {}
    ~scope();

   private:
    checker& owner_;
    std::size_t outer_;
  };

  // check_functions.cpp
  void check_functions();
  void declare_function(function& f);
  void check_function(function& f);
  void check_undefined(const function& f) const;
  void trace_effects();

  // check_statements.cpp
  void bind(const variable& v);
  const variable* declare(const statement& s, const type& of, variable_role role);
  void check_declared_type(declared_type& declared, bool block_level);
  void check_declaration(statement& s, bool block_level);
  void check_statement(statement& s);
  void check_body(statement& s);
  void check_assignable(const expr& target);
  void check_assignment(statement& s);
  void check_increment(statement& s);
  void check_return(statement& s);
  bool in_function(trait::set traits) const { return function_ && function_->has(traits); }
  bool may_add_to_target() const { return block_ == block_kind::model || in_function(trait::adds_to_target); }
  bool may_add_to_jacobian() const {
    return block_ == block_kind::transformed_parameters || in_function(trait::adds_to_jacobian);
  }

  // desugar.cpp
  void rewrite_tilde(statement& s);
  void rewrite_for_each(statement& s);
  void name_indices(expr& target, std::vector<statement>& into);
  void modernize(expr& call);
  std::string fresh_name(std::string_view stem) { return concat(stem, ++fresh_names_, "__"); }

  // truncation.cpp
  statement truncation(const statement& s, const std::string& family, const expr& checked);
  statement renormalize(const statement& s, const std::string& family, const expr& checked);
  statement subtract_mass(const statement& s, const std::string& family, bool discrete, const std::vector<expr>& given,
                          const expr& copies);

  // check_expressions.cpp
  void check(expr& e);
  void check_as(expr& e, const type& wanted, std::string_view what);
  void check_condition(expr& e);
  void convert(expr& e, const type& wanted, std::string_view what);
  void check_variable(expr& e);
  void check_index(expr& e);
  void check_literal(expr& e);
  type unify(expr* first, expr* last, std::string_view what);
  void require_data(const expr& e, std::string_view what);

  // check_calls.cpp
  void check_call(expr& e);
  void check_suffix(expr& e);
  void resolve_call(expr& e);
  void check_operator(expr& e);
  [[noreturn]] void fail_call(const expr& e, const std::vector<type>& given);
  bool can_call(const std::string& name, const std::vector<type>& given) const;
  bool is_function(std::string_view name) const;
  std::vector<std::string> function_names() const;
  void check_higher_order(expr& e);
  void bind_function_argument(expr& e, const std::vector<type>& given, const type& result, std::size_t first_shared);

  // check_laplace.cpp
  void check_laplace(expr& e);
  std::vector<expr> parts_of_tuple(expr whole, std::string_view what);
  expr call_with_tuple(const expr& name, std::vector<expr> leading, expr tuple, const type& result,
                       std::string_view role);

  program& program_;
  sources& files_;
  bool allows_undefined_;
  std::map<std::string, const variable*, std::less<>> visible_;
  std::vector<const variable*> declared_;
  std::map<std::string, std::vector<function*>, std::less<>> functions_;
  block_kind block_ = block_kind::functions;
  const function* function_ = nullptr;
  int loops_ = 0;
  int fresh_names_ = 0;
};

}  // namespace stan_math_like::detail::compiler
