// Parses expressions, by precedence climbing.
#include <algorithm>
#include <charconv>
#include <climits>

#include "tools/compiler/front/parser.hpp"

namespace stan_math_like::detail::compiler {
namespace {

struct binary_operator {
  std::string_view symbol, function;
  int precedence;
};

/// All associate to the left. Powers bind tighter than unary operators, and are read in `unary`.
constexpr binary_operator binary_operators[] = {{"||", "", 1},
                                                {"&&", "", 2},
                                                {"==", "logical_eq", 3},
                                                {"!=", "logical_neq", 3},
                                                {"<", "logical_lt", 4},
                                                {">", "logical_gt", 4},
                                                {"<=", "logical_lte", 4},
                                                {">=", "logical_gte", 4},
                                                {"+", "add", 5},
                                                {"-", "subtract", 5},
                                                {"*", "multiply", 6},
                                                {"/", "divide", 6},
                                                {"%", "modulus", 6},
                                                {"./", "elt_divide", 6},
                                                {".*", "elt_multiply", 6},
                                                {"%/%", "int_divide", 7},
                                                {"\\", "mdivide_left", 7}};

}  // namespace

expr parser::node(expr_kind kind, location at, std::vector<expr> args) const {
  expr result{kind, at, {}, std::move(args)};
  for (const expr& part : result.args) result.depth = std::max(result.depth, part.depth + 1);
  if (result.depth > max_expression_depth) {
    files_.fail(at, concat("this expression is over the limit of ", max_expression_depth, " operations deep"),
                "Split it into several statements.");
  }
  return result;
}

expr parser::operator_call(const token& symbol, std::string_view function, std::vector<expr> args) const {
  expr result = node(expr_kind::call, symbol.at, std::move(args));
  result.name = function;
  result.symbol = symbol.text;
  return result;
}

expr parser::expression() {
  const std::size_t start = next_;
  expr test = binary(1);
  if (!sees("?")) return test;
  const nested level(*this);
  const location at = take().at;
  expr chosen = expression();
  expect(":", "between the two values");
  std::vector<expr> args = operands(std::move(test), std::move(chosen), expression());
  mark(construct::conditional, start);
  return node(expr_kind::conditional, at, std::move(args));
}

/// No comparison, since `>` closes the constraint.
expr parser::bound() { return binary(additive_precedence); }

expr parser::binary(int least_precedence) {
  const std::size_t start = next_;
  expr left = unary();
  while (true) {
    const auto* found = std::find_if(std::begin(binary_operators), std::end(binary_operators),
                                     [&](const binary_operator& each) { return sees(each.symbol); });
    if (found == std::end(binary_operators) || found->precedence < least_precedence) return left;
    const token& symbol = take();
    std::vector<expr> args = operands(std::move(left), binary(found->precedence + 1));
    mark(construct::binary, start, found->precedence);
    if (found->function.empty()) {
      left = node(symbol.text == "&&" ? expr_kind::logical_and : expr_kind::logical_or, symbol.at, std::move(args));
    } else {
      left = operator_call(symbol, found->function, std::move(args));
    }
  }
}

expr parser::unary() {
  const nested level(*this);
  const std::size_t start = next_;
  if (sees("-") || sees("+") || sees("!")) {
    const std::string_view function = sees("-") ? "minus" : sees("+") ? "plus" : "logical_negation";
    const token& symbol = take();
    std::vector<expr> args = operands(unary());
    mark(construct::prefix, start);
    return operator_call(symbol, function, std::move(args));
  }
  expr base = postfix();
  if (!sees("^") && !sees(".^")) return base;
  const token& symbol = take();
  std::vector<expr> args = operands(std::move(base), unary());
  mark(construct::power, start);
  return operator_call(symbol, "pow", std::move(args));
}

expr parser::index() {
  const location at = peek().at;
  const auto ends_here = [&] { return sees(",") || sees("]"); };
  if (ends_here()) return node(expr_kind::range, at, operands(expr{}, expr{}));
  expr first = sees(":") ? expr{} : expression();
  if (!accept(":")) return first;
  return node(expr_kind::range, at, operands(std::move(first), ends_here() ? expr{} : expression()));
}

expr parser::postfix() {
  const std::size_t start = next_;
  expr result = primary();
  mark(construct::primary, start);
  while (true) {
    const location at = result.at;
    if (sees("'")) {
      result = operator_call(take(), "transpose", operands(std::move(result)));
    } else if (accept("[")) {
      std::vector<expr> args = operands(std::move(result));
      do {
        args.push_back(index());
      } while (accept(","));
      expect("]", "after the indices");
      result = node(expr_kind::index, at, std::move(args));
    } else if (peek().kind == token_kind::real && peek().text.starts_with('.')) {
      const std::string_view digits = peek().text.substr(1);
      result = node(expr_kind::tuple_part, at, operands(std::move(result)));
      if (std::from_chars(digits.begin(), digits.end(), result.number).ptr != digits.end()) {
        unexpected("the number of a tuple's part");
      }
      take();
    } else {
      return result;
    }
    mark(construct::postfix, start);
  }
}

std::vector<expr> parser::list_until(std::string_view close) {
  std::vector<expr> result;
  if (accept(close)) return result;
  do {
    result.push_back(expression());
  } while (accept(","));
  if (!accept(close)) unexpected(concat("',' or '", close, '\''));
  return result;
}

expr parser::call(const token& name) {
  take();
  std::vector<expr> args;
  bool bar = false;
  if (!accept(")")) {
    args.push_back(expression());
    bar = accept("|");
    if (bar || accept(",")) {
      if (!bar && sees(")")) unexpected("an argument");
      for (expr& argument : list_until(")")) args.push_back(std::move(argument));
    } else if (!accept(")")) {
      unexpected("',' or ')'");
    }
  }
  expr result = node(expr_kind::call, name.at, std::move(args));
  result.name = name.text;
  result.bar = bar;
  return result;
}

expr parser::number() {
  const token& literal = take();
  std::string digits(literal.text);
  std::erase(digits, '_');
  const bool imaginary = std::erase(digits, 'i') > 0;
  if (imaginary && digits.find_first_of(".eE") == std::string::npos) digits += ".0";
  const char* end = digits.data() + digits.size();
  if (literal.kind == token_kind::real) {
    double value = 0;
    if (std::from_chars(digits.data(), end, value).ec != std::errc{}) {
      files_.fail(literal.at, "this number is outside the range of a real");
    }
    expr written{expr_kind::real, literal.at, digits};
    return imaginary ? library_call("to_complex", {make_int(literal.at, 0), written}, literal.at) : written;
  }
  int value = 0;
  if (std::from_chars(digits.data(), end, value).ec != std::errc{}) {
    files_.fail(literal.at, concat("an integer is at most ", INT_MAX), "Add '.0' to make it a real.");
  }
  return make_int(literal.at, value);
}

expr parser::primary() {
  const location at = peek().at;
  if (peek().kind == token_kind::integer || peek().kind == token_kind::real) return number();
  if (accept("[")) return node(expr_kind::row_literal, at, list_until("]"));
  if (accept("{")) {
    if (sees("}")) unexpected("an element of the array");
    return node(expr_kind::array_literal, at, list_until("}"));
  }
  if (accept("(")) {
    expr first = expression();
    if (accept(")")) return first;
    if (!accept(",")) unexpected("')'");
    std::vector<expr> parts = list_until(")");
    parts.insert(parts.begin(), std::move(first));
    return node(expr_kind::tuple_literal, at, std::move(parts));
  }
  if ((sees("target") || sees("get_lp")) && sees("(", 1)) {
    if (sees("get_lp")) warn_of_refusal(files_, at, "get_lp() is old syntax; write 'target()'");
    next_ += 2;
    expect(")", "after 'target('");
    return {expr_kind::target, at};
  }
  const token& name = peek();
  identifier("an expression");
  return sees("(") ? call(name) : make_name(at, std::string(name.text));
}

}  // namespace stan_math_like::detail::compiler
