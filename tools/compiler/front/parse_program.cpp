// Parses a program's blocks, its functions, and declarations with their types.
#include <algorithm>

#include "tools/compiler/front/parser.hpp"

namespace stan_math_like::detail::compiler {
namespace {

constexpr std::string_view reserved_words =
    "for in while if else return break continue void target print reject fatal_error profile array "
    "functions data parameters model transformed generated quantities";

}  // namespace

parser::nested::nested(parser& owner) : owner_(owner) {
  if (++owner.nesting_ > max_nesting) {
    owner.files_.fail(owner.peek().at, concat("this is nested over the limit of ", max_nesting, " levels"));
  }
}

const token& parser::take() {
  const token& taken = peek();
  ++next_;
  return taken;
}

bool parser::accept(std::string_view text) {
  if (!sees(text)) return false;
  ++next_;
  return true;
}

void parser::expect(std::string_view text, std::string_view where) {
  if (accept(text)) return;
  if (text != ";") unexpected(concat('\'', text, "' ", where));
  // The next token may be lines away from where the semicolon belongs.
  const token& last = tokens_[next_ - 1];
  files_.fail({last.at.file, last.at.line, last.at.offset + last.text.size()}, concat("expected ';' ", where));
}

void parser::unexpected(std::string_view wanted, std::string_view hint) const {
  const std::string found =
      peek().kind == token_kind::end ? "the end of the file" : concat('\'', peek().text.substr(0, 40), '\'');
  files_.fail(peek().at, concat("expected ", wanted, ", but found ", found), hint);
}

std::string parser::identifier(std::string_view wanted) {
  if (peek().kind != token_kind::word) unexpected(wanted);
  if (is_one_of(peek().text, reserved_words) || sees_type()) unexpected(wanted, "That word is reserved.");
  if (peek().text.ends_with("__")) files_.fail(peek().at, "a name may not end in two underscores");
  return std::string(take().text);
}

void parser::mark(construct kind, std::size_t first, int precedence) {
  if (outline_) outline_->push_back({kind, first, next_, precedence});
}

void parser::parse_bare_functions() {
  while (peek().kind != token_kind::end) parse_function();
}

void parser::parse_program() {
  std::size_t earliest = 0;
  while (peek().kind != token_kind::end) {
    const bool two_words = (sees("transformed") || sees("generated")) && peek(1).kind == token_kind::word;
    const std::string name = two_words ? concat(peek().text, ' ', peek(1).text) : std::string(peek().text);
    const std::size_t block = std::find(block_names.begin(), block_names.end(), name) - block_names.begin();
    const std::vector<std::string> names(block_names.begin(), block_names.end());
    if (block == block_names.size()) unexpected("the name of a block", suggestion(name, names));
    if (block < earliest) {
      files_.fail(peek().at, concat("the '", name, "' block is repeated or out of order"),
                  "The order is: " + join(names));
    }
    const std::size_t start = next_;
    next_ += two_words ? 2 : 1;
    expect("{", "after the block's name");
    parse_block(static_cast<block_kind>(block));
    mark(construct::block, start);
    earliest = block + 1;
  }
}

void parser::parse_block(block_kind block) {
  if (block == block_kind::functions) {
    while (!accept("}")) parse_function();
  } else if (block == block_kind::data || block == block_kind::parameters) {
    while (!accept("}")) {
      if (accept(";")) continue;
      if (!sees_type()) {
        unexpected("a declaration", suggestion(peek().text, {"int", "real", "vector", "row_vector", "matrix", "array",
                                                             "simplex", "ordered"}));
      }
      declaration(program_[block]);
    }
  } else {
    program_[block] = statements();
  }
}

void parser::parse_function() {
  const std::size_t start = next_;
  function& result = program_.functions.emplace_back();
  if (!accept("void")) result.result = unsized_type();
  result.at = peek().at;
  result.name = identifier("the function's name");
  expect("(", "after the function's name");
  while (!accept(")")) {
    if (!result.arguments.empty()) expect(",", "between arguments");
    const bool data_only = accept("data");
    const type of = unsized_type();
    const location at = peek().at;
    result.arguments.push_back(
        {identifier("the argument's name"), of, at, block_kind::functions, variable_role::argument, data_only});
  }
  result.defined = !accept(";");
  if (result.defined && !sees("{")) warn_of_refusal(files_, peek().at, "a function's body needs braces");
  if (result.defined) result.body = body();
  mark(construct::function, start);
}

bool parser::sees_type() const { return sees("array") || find_type_keyword(peek().text); }

int parser::unsized_dimensions() {
  expect("[", "after 'array'");
  int count = 1;
  while (accept(",")) ++count;
  if (count > max_dimensions) files_.fail(peek().at, concat("an array has at most ", max_dimensions, " dimensions"));
  if (!accept("]")) unexpected("']'", "The types in a function's signature have no sizes.");
  return count;
}

type parser::unsized_type() {
  const nested level(*this);
  const std::size_t start = next_;
  type result;
  if (accept("array")) result.dims = unsized_dimensions();
  const type_keyword* const keyword = find_type_keyword(peek().text);
  if (!keyword || keyword->name != type{keyword->base}.name()) {
    unexpected("int, real, vector, row_vector, matrix, a complex type, array or tuple");
  }
  result.base = find_type_keyword(take().text)->base;
  if (result.base == base_type::tuple) {
    expect("(", "after 'tuple'");
    result.parts.push_back(unsized_type());
    expect(",", "after a tuple's first type");
    while (!accept(")")) {
      result.parts.push_back(unsized_type());
      if (!sees(")")) expect(",", "between a tuple's types");
    }
  }
  if (result.dims == 0 && sees("[")) {
    warn_of_refusal(files_, peek().at, "brackets after a type are old syntax; write 'array[] real x'");
    result.dims = unsized_dimensions();
  }
  mark(construct::type, start);
  return result;
}

std::vector<expr> parser::sizes() {
  const location at = peek().at;
  expect("[", "and a size");
  if (sees("]")) unexpected("a size");
  std::vector<expr> result = list_until("]");
  if (result.size() > max_dimensions) files_.fail(at, concat("an array has at most ", max_dimensions, " dimensions"));
  return result;
}

void parser::bounds(declared_type& result) {
  do {
    const location at = peek().at;
    expr* slot = sees("lower")        ? &result.lower
                 : sees("upper")      ? &result.upper
                 : sees("offset")     ? &result.offset
                 : sees("multiplier") ? &result.multiplier
                                      : nullptr;
    if (!slot) unexpected("lower, upper, offset or multiplier");
    if (slot->given()) files_.fail(at, concat('\'', peek().text, "' is given twice"));
    take();
    expect("=", "before the value");
    *slot = bound();
    const bool affine = result.offset.given() || result.multiplier.given();
    if (affine && (result.lower.given() || result.upper.given())) {
      files_.fail(at, "bounds cannot be combined with an offset or a multiplier");
    }
    if (affine && result.keyword == "int") files_.fail(at, "an integer takes no offset or multiplier");
  } while (accept(","));
  expect(">", "to close the constraint");
}

declared_type parser::sized_type() {
  const nested level(*this);
  const std::size_t start = next_;
  declared_type result;
  if (accept("array")) result.array_sizes = sizes();
  if (!sees_type() || sees("array")) unexpected("a type");
  const type_keyword& keyword = *find_type_keyword(take().text);
  result.keyword = keyword.name;

  if (keyword.base == base_type::tuple) {
    expect("(", "after 'tuple'");
    result.parts.push_back(sized_type());
    expect(",", "after a tuple's first type");
    while (!accept(")")) {
      result.parts.push_back(sized_type());
      if (!sees(")")) expect(",", "between a tuple's types");
    }
    mark(construct::type, start);
    return result;
  }
  if (!result.constrained() && accept("<")) bounds(result);
  if (keyword.most_sizes > 0) {
    const location at = peek().at;
    result.sizes = sizes();
    if (result.sizes.size() < keyword.least_sizes || result.sizes.size() > keyword.most_sizes) {
      files_.fail(at, concat(keyword.name, " takes ", keyword.most_sizes == 1 ? "one size" : "two sizes"));
    }
  }
  mark(construct::type, start);
  return result;
}

void parser::declaration(std::vector<statement>& into) {
  const std::size_t start = next_;
  const declared_type declared = sized_type();
  do {
    statement result{statement_kind::declare, peek().at};
    result.name = identifier("a variable's name");
    result.declared = {declared};
    if (sees("[") && declared.array_sizes.empty()) {
      warn_of_refusal(
          files_, peek().at,
          concat("sizes after a name are old syntax; write 'array[...] ", declared.keyword, ' ', result.name, '\''));
      result.declared[0].array_sizes = sizes();
    }
    result.args.push_back(accept("=") ? expression() : expr{});
    into.push_back(std::move(result));
  } while (accept(","));
  expect(";", "after the declaration");
  mark(construct::declaration, start);
}

}  // namespace stan_math_like::detail::compiler
