// Adds and drops parentheses and braces.
#include <cctype>
#include <utility>

#include "tools/compiler/format/edits.hpp"

namespace stan_math_like::detail::compiler {
namespace {

// These continue the precedences of the binary operators.
constexpr int sign_precedence = 8, power_precedence = 9, operand_precedence = 10;

int precedence_of(const syntax& node) {
  switch (node.kind) {
    case construct::conditional: return 0;
    case construct::binary: return node.precedence;
    case construct::prefix: return sign_precedence;
    case construct::power: return power_precedence;
    default: return operand_precedence;
  }
}

/// The least precedence that may stand as part `i` without parentheses.
int precedence_wanted(const syntax& owner, std::size_t i) {
  switch (owner.kind) {
    case construct::conditional: return i == 4 ? 0 : 1;
    case construct::binary:
      if (owner.parts[1].is("== != < > <= >=")) return additive_precedence;
      return owner.precedence + (i > 0);
    case construct::prefix: return power_precedence;
    case construct::power: return i == 0 ? operand_precedence : sign_precedence;
    default: break;
  }
  if (i == 0) return owner.kind == construct::postfix ? operand_precedence : 0;
  const bool in_range = owner.parts[i - 1].is(":") || owner.parts[i + 1].is(":");
  return in_range || (owner.kind == construct::type && owner.parts[i - 1].is("=")) ? sign_precedence : 0;
}

}  // namespace

void parenthesize(syntax& node) {
  syntax open = new_token("("), close = new_token(")");
  move_lead(node.first_token(), open);
  close.after = std::exchange(node.last_token().after, {});
  node = new_node(construct::primary, std::move(open), std::move(node), std::move(close));
}

void drop_parentheses(syntax& owner, std::size_t i) {
  syntax& node = owner.parts[i];
  if (!is_parenthesized(node)) return;
  syntax &open = node.parts[0], &inner = node.parts[1], &close = node.parts[2];
  if (open.hidden || close.hidden || !open.after.empty() || !close.before.empty()) return;
  if (has_comments(close) && (!inner.last_token().after.empty() || inner.last_token().hidden)) return;
  // After a number, `.1` would be read as its fraction.
  const bool takes_part = i == 0 && owner.kind == construct::postfix && owner.parts[1].text.starts_with('.');
  if (takes_part && std::isdigit(static_cast<unsigned char>(inner.last_token().text[0])) != 0) return;
  if (precedence_of(inner) < precedence_wanted(owner, i)) return;
  move_lead(open, inner.first_token());
  if (has_comments(close)) inner.last_token().after = std::move(close.after);
  node = syntax(std::move(inner));
}

void add_braces(syntax& body) {
  if (body.kind == construct::block && body.opens_with("{")) return;
  if (body.first_token().hidden || body.last_token().hidden) return;
  body = new_node(construct::block, new_token("{"), std::move(body), new_token("}"));
}

void rewrite(syntax& file, const program& parsed, const program* checked, const format_style& style) {
  if (style.updates_syntax) update_syntax(file, parsed, checked);
  for_each_node(file, [&](syntax& node) {
    for (std::size_t i = 0; i < node.parts.size(); ++i) {
      if (style.drops_parentheses) drop_parentheses(node, i);
      if (style.adds_braces && node.has_body_at(i) && !node.continues_at(i)) add_braces(node.parts[i]);
    }
    // A comment after a loop's or a branch's heading stays on that line, after the new brace.
    for (std::size_t i = 1; i < node.parts.size(); ++i) {
      if (!style.adds_braces || !node.has_body_at(i) || !node.parts[i].opens_with("{")) continue;
      syntax& brace = node.parts[i].parts[0];
      if (!has_comments(brace) && !brace.hidden && !node.parts[i - 1].hidden) {
        brace.after = std::exchange(node.parts[i - 1].after, {});
      }
    }
  });
}

}  // namespace stan_math_like::detail::compiler
