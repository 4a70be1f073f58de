#include "tools/compiler/format/format.hpp"

#include <algorithm>
#include <cctype>

#include "tools/compiler/format/syntax.hpp"
#include "tools/compiler/front_end.hpp"

namespace stan_math_like::detail::compiler {
namespace {

/// The tokens, and the comments without their white space.
std::pair<std::string, std::string> content_of(const syntax& file) {
  std::string tokens, comments;
  for_each_node(file, [&](const syntax& node) {
    if (node.kind == construct::token) tokens += node.text + '\n';
    for (const comment& each : node.before) comments += each.text;
    for (const comment& each : node.after) comments += each.text;
  });
  std::erase_if(comments, [](unsigned char c) { return std::isspace(c) != 0; });
  return {tokens, comments};
}

bool passes_checks(program& checked, const source_file& main, const std::vector<source_file>& included) {
  options settings;
  settings.allow_undefined = true;
  try {
    analyze(checked, main, settings, included);
    return true;
  } catch (const error&) {
    return false;
  }
}

std::string in_manner_of(std::string_view original, std::string_view text) {
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  const bool returns = original.substr(0, original.find('\n') + 1).ends_with("\r\n");
  std::string result(original.starts_with(byte_order_mark) ? byte_order_mark : "");
  for (const char c : text) {
    if (c == '\n' && returns) result += '\r';
    result += c;
  }
  return result;
}

}  // namespace

std::string formatted(const source_file& main, const std::vector<std::string>& include_paths,
                      const format_style& style) {
  program parsed, checked, again;
  parsed.files.add(main);
  syntax file = read_syntax(parsed, include_paths, {}, style);
  std::vector<source_file> included;
  for (int i = 1; i < parsed.files.size(); ++i) included.push_back(parsed.files[i]);
  rewrite(file, parsed, style.updates_syntax && passes_checks(checked, main, included) ? &checked : nullptr, style);

  // The result may replace the only copy of a program, so it is read back first. That also settles the comments of
  // tokens that a rewrite has moved, which a second run would otherwise do.
  again.files.add({main.path, main.name + " as formatted", lay_out(file, style.line_length)});
  const auto meant = content_of(file);
  file = read_syntax(again, include_paths, included, {});
  if (content_of(file) != meant) {
    throw error(concat(main.name, ": error: formatting would change this program, so it is left as it is"));
  }
  return in_manner_of(main.text, lay_out(file, style.line_length));
}

}  // namespace stan_math_like::detail::compiler
