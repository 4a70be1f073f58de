// Says what stands between a program's tokens: nothing, a space, a place to break, or a new line.
#include <span>

#include "tools/compiler/format/page.hpp"

namespace stan_math_like::detail::compiler {
namespace {

constexpr std::string_view openers = "( [ { <", closers = ") ] } >", assigners = "= += -= *= /= .*= ./= <- ~";

class typesetter {
 public:
  std::vector<page_mark> marks_of(const syntax& file) {
    put_items(file.parts);
    return std::move(marks_);
  }

 private:
  void put(mark_kind kind) { marks_.push_back({kind}); }
  void put_note(const comment& note) { marks_.push_back({.kind = mark_kind::note, .note = &note}); }

  /// The token without the comments before it.
  void put_text(const syntax& token, bool after_blank) {
    if (!token.hidden && !token.text.empty()) marks_.push_back({mark_kind::text, token.text, after_blank});
    for (const comment& note : token.after) put_note(note);
  }

  void put_token(const syntax& token) {
    const bool closes = token.is(") ] } , ;");
    for (const comment& note : token.before) {
      if (note.ends_line || token.text.empty()) {
        put_note(note);
        continue;
      }
      const bool opened = !marks_.empty() && marks_.back().kind == mark_kind::list;
      if (closes && !opened) put(mark_kind::space);
      marks_.push_back({mark_kind::text, note.text, note.after_blank});
      if (!closes) put(mark_kind::space);
    }
    put_text(token, token.after_blank);
  }

  void put_node(const syntax& node) {
    switch (node.kind) {
      case construct::token: return put_token(node);
      case construct::block: return put_block(node.parts);
      case construct::function:
      case construct::control: return put_control(node);
      case construct::statement:
      case construct::declaration: return put_statement(node, node.parts);
      case construct::conditional:
      case construct::binary:
      case construct::power:
        put(mark_kind::chain);
        put_operation(node);
        return put(mark_kind::close);
      default: return put_row(node, node.parts);
    }
  }

  void put_items(std::span<const syntax> items) {
    for (const syntax& item : items) {
      put(mark_kind::new_line);
      put_node(item);
    }
  }

  void put_block(std::span<const syntax> parts) {
    std::size_t brace = 0;
    for (; !parts[brace].is("{"); ++brace) {
      put_token(parts[brace]);
      if (!parts[brace].is("(") && !parts[brace + 1].is("( )")) put(mark_kind::space);
    }
    put_token(parts[brace]);
    put(mark_kind::indent);
    put_items(parts.subspan(brace + 1, parts.size() - brace - 2));
    for (const comment& note : parts.back().before) put_note(note);
    put(mark_kind::outdent);
    put(mark_kind::new_line);
    put_text(parts.back(), false);
  }

  /// Returns whether it has braces.
  bool put_body(const syntax& owner, std::size_t i) {
    const syntax& body = owner.parts[i];
    if (body.opens_with("{") || owner.continues_at(i)) {
      put(mark_kind::space);
      put_node(body);
      return true;
    }
    put(mark_kind::indent);
    put_items({&body, 1});
    put(mark_kind::outdent);
    return false;
  }

  void put_control(const syntax& node) {
    std::size_t body = 0;
    while (body < node.parts.size() && !node.has_body_at(body)) ++body;
    put_statement(node, std::span(node.parts).first(body));
    if (body == node.parts.size()) return;
    const bool braced = put_body(node, body);
    if (body + 1 == node.parts.size()) return;
    put(braced ? mark_kind::space : mark_kind::new_line);
    put_token(node.parts[body + 1]);
    put_body(node, body + 2);
  }

  void put_statement(const syntax& owner, std::span<const syntax> parts) {
    put(mark_kind::statement);
    put_row(owner, parts);
    put(mark_kind::close);
  }

  /// `a + b - c` is one chain, and so is `a ? b : c ? d : e`, which breaks before a `:` first.
  void put_operation(const syntax& node) {
    for (std::size_t i = 0; i < node.parts.size(); ++i) {
      const syntax& part = node.parts[i];
      const bool chooses = node.kind == construct::conditional, at_joint = i == (chooses ? 4 : 0);
      if (chooses && i % 3 == 0) put(i == 0 ? mark_kind::chain : mark_kind::close);
      if (i > 0) put(i % 2 == 1 ? mark_kind::gap : mark_kind::space);
      if (at_joint && part.kind == node.kind && part.precedence == node.precedence) {
        put_operation(part);
      } else {
        put_node(part);
      }
    }
  }

  void put_between(const syntax& owner, std::span<const syntax> parts, std::size_t i) {
    const syntax &left = parts[i - 1], &right = parts[i];
    if (left.is(openers) || right.is(closers) || right.is(", ; [ <")) return;
    if (left.is(", |")) return put(mark_kind::gap);
    if (right.is("(") && !left.is("if for while")) return;
    if (left.is(":") || right.is(":")) {
      const std::size_t colon = right.is(":") ? i : i - 1;
      if (!parts[colon - 1].is_operation() && !parts[colon + 1].is_operation()) return;
    } else if (owner.kind == construct::prefix || owner.kind == construct::postfix ||
               (owner.kind == construct::type && (left.is("=") || right.is("=")))) {
      return;
    }
    put(mark_kind::space);
  }

  /// Parts on one line, if they fit. Brackets never span two nodes, and hold no brackets but those of inner nodes.
  void put_row(const syntax& owner, std::span<const syntax> parts) {
    bool in_value = false;
    int brackets = 0;
    for (std::size_t i = 0; i < parts.size(); ++i) {
      const syntax& part = parts[i];
      if (i > 0) put_between(owner, parts, i);
      if (i > 0 && owner.kind != construct::type && parts[i - 1].is(assigners)) {
        put(mark_kind::value);
        in_value = true;
      }
      put_node(part);
      if (part.is(openers)) put(mark_kind::list);
      if (part.is(closers)) put(mark_kind::close);
      brackets += part.is(openers) - part.is(closers);
      if (in_value && brackets == 0 && part.is(", ;")) {
        put(mark_kind::close);
        in_value = false;
      }
    }
  }

  std::vector<page_mark> marks_;
};

}  // namespace

std::string lay_out(const syntax& file, int line_length) {
  return fill_lines(typesetter().marks_of(file), line_length);
}

}  // namespace stan_math_like::detail::compiler
