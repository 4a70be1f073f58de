// A recursive-descent parser for Stan. It stops at the first fault.
//
// parse_program.cpp reads blocks, functions and types; parse_statements.cpp and parse_expressions.cpp the rest.
#pragma once

#include "tools/compiler/form/ast.hpp"
#include "tools/compiler/front/lexer.hpp"
#include "tools/compiler/front/outline.hpp"
#include "tools/compiler/front/refusals.hpp"

namespace stan_math_like::detail::compiler {

class parser {
 public:
  parser(program& result, std::vector<token> tokens, outline* spans = nullptr)
      : program_(result), files_(result.files), tokens_(std::move(tokens)), outline_(spans) {}

  void parse_program();
  /// The content of a functions block, as a `.stanfunctions` file holds it.
  void parse_bare_functions();

 private:
  /// Counts one level of nesting while it lives.
  class nested {
   public:
    explicit nested(parser& owner);
    ~nested() { --owner_.nesting_; }

   private:
    parser& owner_;
  };

  const token& peek(std::size_t ahead = 0) const { return tokens_[std::min(next_ + ahead, tokens_.size() - 1)]; }
  bool sees(std::string_view text, std::size_t ahead = 0) const { return peek(ahead).text == text; }
  const token& take();
  bool accept(std::string_view text);
  void expect(std::string_view text, std::string_view where);
  [[noreturn]] void unexpected(std::string_view wanted, std::string_view hint = {}) const;
  std::string identifier(std::string_view wanted);
  /// Notes that the tokens taken since `first` are one construct.
  void mark(construct kind, std::size_t first, int precedence = 0);

  void parse_block(block_kind block);
  void parse_function();
  bool sees_type() const;
  type unsized_type();
  int unsized_dimensions();
  declared_type sized_type();
  void bounds(declared_type& result);
  std::vector<expr> sizes();
  void declaration(std::vector<statement>& into);

  std::vector<statement> statements();
  statement parse_statement();
  void local_declaration(std::vector<statement>& into);
  bool sees_array_literal() const;
  statement body();
  statement for_loop();
  statement message();
  statement simple_statement();
  statement tilde(expr variate);
  expr parenthesized(std::string_view keyword);

  expr node(expr_kind kind, location at, std::vector<expr> args) const;
  expr operator_call(const token& symbol, std::string_view function, std::vector<expr> args) const;
  expr expression();
  expr binary(int least_precedence);
  expr bound();
  expr unary();
  expr postfix();
  expr index();
  expr primary();
  expr number();
  expr call(const token& name);
  std::vector<expr> list_until(std::string_view close);

  program& program_;
  sources& files_;
  std::vector<token> tokens_;
  outline* outline_;
  std::size_t next_ = 0;
  int nesting_ = 0;
};

/// Builds a vector by moving, where a braced list would copy whole trees.
template <typename... More>
std::vector<expr> operands(expr first, More... more) {
  std::vector<expr> result;
  result.push_back(std::move(first));
  (result.push_back(std::move(more)), ...);
  return result;
}

}  // namespace stan_math_like::detail::compiler
