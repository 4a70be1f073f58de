// A program as it is written: a tree whose leaves are all its tokens, with the comments attached to them.
#pragma once

#include <string>
#include <vector>

#include "tools/compiler/form/ast.hpp"
#include "tools/compiler/format/format.hpp"
#include "tools/compiler/front/outline.hpp"

namespace stan_math_like::detail::compiler {

/// The comments that stand side by side on one line, or an `#include`.
struct comment {
  /// With "\n" between its lines.
  std::string text;
  bool starts_line = false;
  bool ends_line = false;
  bool after_blank = false;
  /// Whether its further lines have lost the first one's indentation, and so move with it.
  bool movable = false;
  bool includes = false;
};

struct syntax {
  construct kind = construct::token;
  std::vector<syntax> parts = {};
  int precedence = 0;

  // Of a token. The old `<-` is one, and the end of the file is an empty one.
  std::string text = {};
  location at = {};
  /// Whether it comes from an included file that stays as it is.
  bool hidden = false;
  bool after_blank = false;
  /// Those `after` end the token's line.
  std::vector<comment> before = {}, after = {};

  /// Whether it is one of these space-separated tokens.
  bool is(std::string_view tokens) const { return kind == construct::token && is_one_of(text, tokens); }
  bool is_expression() const { return kind >= construct::conditional; }
  /// Whether it binds less tightly than a sign does.
  bool is_operation() const { return kind == construct::conditional || kind == construct::binary; }
  /// Whether part `i` is the body of a function, a loop or a branch.
  bool has_body_at(std::size_t i) const;
  /// Whether part `i` is the `if` of an `else if`.
  bool continues_at(std::size_t i) const { return i > 0 && parts[i - 1].is("else") && parts[i].opens_with("if"); }
  bool opens_with(std::string_view tokens) const { return !parts.empty() && parts[0].is(tokens); }
  syntax& first_token() { return parts.empty() ? *this : parts.front().first_token(); }
  syntax& last_token() { return parts.empty() ? *this : parts.back().last_token(); }
};

/// Calls `visit` for `node` and all inside it, parts first.
template <typename Syntax>
void for_each_node(Syntax& node, const auto& visit) {
  for (Syntax& part : node.parts) for_each_node<Syntax>(part, visit);
  visit(node);
}

/// Parses the one file of `parsed` into it, and gives the tree. `included` is as for `tokenize`. Throws `error`.
syntax read_syntax(program& parsed, const std::vector<std::string>& include_paths,
                   const std::vector<source_file>& included, const format_style& style);

/// Makes the changes that `style` asks for. `checked` is the same program, or null if it has faults.
void rewrite(syntax& file, const program& parsed, const program* checked, const format_style& style);

/// With "\n" for line ends.
std::string lay_out(const syntax& file, int line_length);

}  // namespace stan_math_like::detail::compiler
