// Parses statements.
#include <utility>

#include "tools/compiler/front/parser.hpp"

namespace stan_math_like::detail::compiler {
namespace {

struct assignment_operator {
  std::string_view symbol, function;
};

constexpr assignment_operator assignment_operators[] = {
    {"=", ""},        {"+=", "add"},           {"-=", "subtract"},   {"*=", "multiply"},
    {"/=", "divide"}, {".*=", "elt_multiply"}, {"./=", "elt_divide"}};

}  // namespace

std::vector<statement> parser::statements() {
  std::vector<statement> result;
  while (!accept("}")) {
    if (peek().kind == token_kind::end) unexpected("'}'");
    if (sees_type()) {
      local_declaration(result);
    } else if (!accept(";")) {
      result.push_back(parse_statement());
    }
  }
  return result;
}

/// In `real x = x`, the value reads the new variable, still unset.
void parser::local_declaration(std::vector<statement>& into) {
  std::vector<statement> declared;
  declaration(declared);
  for (statement& s : declared) {
    const auto is_itself = [&](const expr& e) { return e.kind == expr_kind::variable && e.name == s.name; };
    if (!any_part(s.args[0], is_itself)) {
      into.push_back(std::move(s));
      continue;
    }
    files_.warn(s.at, concat("the first value of '", s.name, "' names '", s.name, "' itself"));
    statement assignment{
        statement_kind::assign, s.at, {}, operands(make_name(s.at, s.name), std::exchange(s.args[0], {}))};
    into.push_back(std::move(s));
    into.push_back(std::move(assignment));
  }
}

/// Whether the `{` ahead starts an expression, as in `{a, b} ~ normal(0, 1)`. Every block holds a `;` or a `{}`.
bool parser::sees_array_literal() const {
  std::size_t ahead = 1;
  for (int open = 1; open > 0; ++ahead) {
    const bool empty = sees("}", ahead) && sees("{", ahead - 1);
    if (empty || sees(";", ahead) || peek(ahead).kind == token_kind::end) return false;
    open += sees("{", ahead) - sees("}", ahead);
  }
  return peek(ahead).kind == token_kind::symbol && !is_one_of(peek(ahead).text, "{ } ; (");
}

statement parser::body() {
  if (sees_type()) {
    statement result{statement_kind::block, peek().at};
    local_declaration(result.body);
    return result;
  }
  statement inner = parse_statement();
  if (inner.kind == statement_kind::block) return inner;
  statement result{statement_kind::block, inner.at};
  result.body.push_back(std::move(inner));
  return result;
}

expr parser::parenthesized(std::string_view keyword) {
  expect("(", concat("after '", keyword, '\''));
  expr result = expression();
  expect(")", "after the expression");
  return result;
}

statement parser::parse_statement() {
  const nested level(*this);
  statement result{statement_kind::block, peek().at};
  const std::size_t start = next_;
  construct kind = construct::control;
  if (accept(";")) {
    kind = construct::statement;
  } else if (sees("for")) {
    result = for_loop();
  } else if (sees("{") && !sees_array_literal()) {
    kind = construct::block;
    take();
    result.body = statements();
  } else if (accept("if")) {
    result.kind = statement_kind::if_else;
    result.args.push_back(parenthesized("if"));
    result.body.push_back(body());
    result.body.push_back(accept("else") ? body() : make_block(result.at, {}));
  } else if (accept("while")) {
    result.kind = statement_kind::while_loop;
    result.args.push_back(parenthesized("while"));
    result.body.push_back(body());
  } else if (accept("profile")) {
    kind = construct::block;
    result.kind = statement_kind::profile;
    expect("(", "after 'profile'");
    if (peek().kind != token_kind::string) unexpected("the profile's name, in quotes");
    result.name = peek().text.substr(1, peek().text.size() - 2);
    take();
    expect(")", "after the profile's name");
    expect("{", "to open the profile");
    result.body = statements();
  } else {
    kind = construct::statement;
    result = simple_statement();
    expect(";", "after the statement");
  }
  mark(kind, start);
  return result;
}

statement parser::for_loop() {
  statement result{statement_kind::for_each, take().at};
  expect("(", "after 'for'");
  result.name = identifier("the loop's variable");
  expect("in", "after the loop's variable");
  result.args.push_back(expression());
  if (accept(":")) {
    result.kind = statement_kind::for_range;
    result.args.push_back(expression());
  }
  expect(")", "after the loop's range");
  result.body.push_back(body());
  return result;
}

statement parser::message() {
  const statement_kind kind = sees("print")    ? statement_kind::print
                              : sees("reject") ? statement_kind::reject
                                               : statement_kind::fatal_error;
  statement result{kind, take().at};
  expect("(", "before the message");
  do {
    if (peek().kind == token_kind::string) {
      const token& text = take();
      result.args.push_back({expr_kind::string, text.at, std::string(text.text.substr(1, text.text.size() - 2))});
    } else {
      result.args.push_back(expression());
    }
  } while (accept(","));
  expect(")", "after the message");
  return result;
}

statement parser::tilde(expr variate) {
  statement result{statement_kind::tilde, variate.at};
  if (peek().kind != token_kind::word || !sees("(", 1)) unexpected("a distribution, such as normal(0, 1)");
  expr density = call(take());
  if (density.bar) files_.fail(density.at, "'|' is not used after '~'");
  density.args.insert(density.args.begin(), std::move(variate));
  result.args.push_back(std::move(density));
  if (sees("T") && sees("[", 1)) {
    next_ += 2;
    result.args.push_back(sees(",") ? expr{} : expression());
    expect(",", "between the bounds of the truncation");
    result.args.push_back(sees("]") ? expr{} : expression());
    expect("]", "to close the truncation");
  }
  return result;
}

statement parser::simple_statement() {
  const location at = peek().at;
  if (accept("break")) return {statement_kind::break_loop, at};
  if (accept("continue")) return {statement_kind::continue_loop, at};
  if (accept("return")) return {statement_kind::return_value, at, {}, operands(sees(";") ? expr{} : expression())};
  if (sees("print") || sees("reject") || sees("fatal_error")) return message();
  if (sees("target") && !sees("(", 1)) {
    take();
    expect("+=", "after 'target'");
    return {statement_kind::target_add, at, {}, operands(expression())};
  }
  if (accept("increment_log_prob")) {
    warn_of_refusal(files_, at, "increment_log_prob is old syntax; write 'target += ...'");
    return {statement_kind::target_add, at, {}, operands(parenthesized("increment_log_prob"))};
  }
  if (peek().kind == token_kind::word && peek(1).kind == token_kind::word && peek(1).at.line == at.line) {
    unexpected("a statement or a type", suggestion(peek().text, {"int", "real", "vector", "matrix", "return"}));
  }

  const std::size_t start = next_;
  if (peek().kind == token_kind::word || sees("(")) {
    expr target = postfix();
    if (sees("<") && sees("-", 1) && peek(1).at.offset == peek().at.offset + 1) {
      warn_of_refusal(files_, peek().at, "'<-' is old syntax; write '='");
      next_ += 2;
      return {statement_kind::assign, at, {}, operands(std::move(target), expression())};
    }
    for (const assignment_operator& each : assignment_operators) {
      if (!accept(each.symbol)) continue;
      return {statement_kind::assign, at, std::string(each.function), operands(std::move(target), expression())};
    }
  }
  next_ = start;
  while (outline_ && !outline_->empty() && outline_->back().first >= start) outline_->pop_back();
  expr value = expression();
  if (accept("~")) {
    statement result = tilde(std::move(value));
    result.at = at;
    return result;
  }
  if (value.kind != expr_kind::call || !value.symbol.empty()) unexpected("'=' or '~' after the expression");
  return {statement_kind::call, at, {}, operands(std::move(value))};
}

}  // namespace stan_math_like::detail::compiler
