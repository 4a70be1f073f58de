// What the rewrites of a program's syntax share.
#pragma once

#include <algorithm>

#include "tools/compiler/format/syntax.hpp"

namespace stan_math_like::detail::compiler {

inline syntax new_token(std::string text) { return {.text = std::move(text)}; }

template <typename... Parts>
syntax new_node(construct kind, Parts... parts) {
  syntax node{kind};
  (node.parts.push_back(std::move(parts)), ...);
  return node;
}

/// Whether an included file holds any of it. Such a node is never rewritten.
inline bool has_hidden(const syntax& node) { return node.hidden || std::ranges::any_of(node.parts, has_hidden); }

inline bool has_comments(const syntax& token) { return !token.before.empty() || !token.after.empty(); }

inline bool is_parenthesized(const syntax& node) {
  return node.kind == construct::primary && node.parts.size() == 3 && node.opens_with("(");
}

/// Gives `to` what stands before `from`.
inline void move_lead(syntax& from, syntax& to) {
  to.before.insert(to.before.begin(), from.before.begin(), from.before.end());
  to.after_blank = from.after_blank;
  from.before.clear();
  from.after_blank = false;
}

/// Puts parentheses around an expression, inside its comments.
void parenthesize(syntax& node);
/// Takes them away again, unless part `i` of `owner` needs them, reads better with them, or has comments at them.
void drop_parentheses(syntax& owner, std::size_t i);
void add_braces(syntax& body);

void update_syntax(syntax& file, const program& parsed, const program* checked);

}  // namespace stan_math_like::detail::compiler
