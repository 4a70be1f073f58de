// Builds the tree of a program from its tokens, its comments and the parser's outline.
#include "tools/compiler/format/syntax.hpp"

#include <algorithm>
#include <utility>

#include "tools/compiler/front/parser.hpp"

namespace stan_math_like::detail::compiler {
namespace {

constexpr std::string_view in_line_space = " \t\f", any_space = " \t\f\r\n";

std::string with_plain_line_ends(std::string_view text) {
  std::string result;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '\r') {
      result += text[i];
    } else if (!text.substr(i).starts_with("\r\n")) {
      result += '\n';
    }
  }
  return result;
}

/// The white space that ends at `offset`.
std::string_view space_before(std::string_view text, std::size_t offset) {
  const std::string_view earlier = text.substr(0, offset);
  return earlier.substr(earlier.find_last_not_of(any_space) + 1);
}

std::ptrdiff_t line_ends_in(std::string_view space) { return std::ranges::count(with_plain_line_ends(space), '\n'); }

/// Takes `margin` off each further line, if all that are not empty have it.
bool take_margin(std::string& text, std::string_view margin) {
  std::string result;
  for (std::size_t i = 0; i < text.size(); ++i) {
    result += text[i];
    if (text[i] != '\n' || text[i + 1] == '\n') continue;
    if (text.compare(i + 1, margin.size(), margin) != 0) return false;
    i += margin.size();
  }
  text = std::move(result);
  return true;
}

comment comment_from(const aside& found, std::string_view source, bool updates_syntax) {
  comment result{.text = with_plain_line_ends(found.text), .includes = found.includes};
  result.text.erase(result.text.find_last_not_of(in_line_space) + 1);
  if (updates_syntax && !found.includes && result.text[0] == '#') result.text.replace(0, 1, "//");

  const std::string_view space = space_before(source, found.at.offset);
  const std::size_t next = source.find_first_not_of(in_line_space, found.at.offset + found.text.size());
  result.starts_line = found.includes || line_ends_in(space) > 0 || space.size() == found.at.offset;
  result.ends_line = found.includes || next == std::string_view::npos || line_ends_in(source.substr(next, 1)) > 0 ||
                     line_ends_in(result.text) > 0;
  result.after_blank = line_ends_in(space) > 1;
  result.movable = result.starts_line && take_margin(result.text, space.substr(space.find_last_of("\r\n") + 1));
  return result;
}

void attach(comment next, std::vector<comment>& before, syntax* previous) {
  if (!before.empty() && !before.back().ends_line) {
    comment& earlier = before.back();
    if (next.includes) {
      earlier.ends_line = true;
    } else {
      earlier.text += ' ' + next.text;
      earlier.ends_line = next.ends_line;
      earlier.movable = false;
      next = std::move(earlier);
      before.pop_back();
    }
  }
  const bool trails = previous && before.empty() && !next.starts_line && next.ends_line;
  (trails ? previous->after : before).push_back(std::move(next));
}

std::vector<syntax> leaves_of(const sources& files, const std::vector<token>& tokens, const std::vector<aside>& asides,
                              const format_style& style) {
  std::vector<syntax> leaves;
  auto next = asides.begin();
  for (const token& each : tokens) {
    syntax leaf{.text = std::string(each.text), .at = each.at, .hidden = each.at.file > 0 && !style.inlines_includes};
    bool blank_passed_on = false;
    for (; next != asides.end() && next->tokens_before == leaves.size(); ++next) {
      if (next->at.file > 0 && !style.inlines_includes) continue;
      comment found = comment_from(*next, files[next->at.file].text, style.updates_syntax);
      found.ends_line |= each.text == "}" && leaves.back().is("; {");
      found.after_blank |= std::exchange(blank_passed_on, false);
      if (found.includes ? style.inlines_includes : style.drops_comments) {
        blank_passed_on = found.after_blank;
      } else {
        attach(std::move(found), leaf.before, leaves.empty() ? nullptr : &leaves.back());
      }
    }
    leaf.after_blank = blank_passed_on || line_ends_in(space_before(files[each.at.file].text, each.at.offset)) > 1;
    leaves.push_back(std::move(leaf));
  }
  return leaves;
}

syntax tree_of(std::vector<syntax> leaves, const outline& spans) {
  std::vector<syntax> done;
  std::vector<std::size_t> firsts;
  std::size_t next = 0;
  for (const construct_span& span : spans) {
    for (; next < span.end; ++next) {
      done.push_back(std::move(leaves[next]));
      firsts.push_back(next);
    }
    const auto kept = std::ranges::lower_bound(firsts, span.first) - firsts.begin();
    syntax node{span.kind, {std::move_iterator(done.begin() + kept), std::move_iterator(done.end())}, span.precedence};
    if (node.kind == construct::statement && node.parts.size() > 2 && node.parts[1].is("<")) {
      node.parts[1].text = "<-";
      node.parts[1].after = std::move(node.parts[2].after);
      node.parts.erase(node.parts.begin() + 2);
    }
    done.resize(kept);
    firsts.resize(kept + 1);
    done.push_back(std::move(node));
  }
  return std::move(done[0]);
}

}  // namespace

bool syntax::has_body_at(std::size_t i) const {
  if (kind != construct::control && kind != construct::function) return false;
  return parts[i].kind != construct::token && (i + 1 == parts.size() || parts[i + 1].is("else"));
}

syntax read_syntax(program& parsed, const std::vector<std::string>& include_paths,
                   const std::vector<source_file>& included, const format_style& style) {
  std::vector<aside> asides;
  const std::vector<token> tokens = tokenize(parsed.files, include_paths, included, &asides);
  outline spans;
  if (parsed.files[0].path.ends_with(".stanfunctions")) {
    parser(parsed, tokens, &spans).parse_bare_functions();
  } else {
    parser(parsed, tokens, &spans).parse_program();
  }
  spans.push_back({construct::file, 0, tokens.size(), 0});
  return tree_of(leaves_of(parsed.files, tokens, asides, style), spans);
}

}  // namespace stan_math_like::detail::compiler
