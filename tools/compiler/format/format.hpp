// Lays a program out anew, with all its comments. It needs to parse, but not to pass the type checker.
//
// syntax.hpp reads the text into a tree that holds every token; rewrites.cpp changes that tree where asked;
// layout.cpp says where its lines may break, and page.cpp where they do.
#pragma once

#include <string>
#include <vector>

#include "tools/compiler/form/source.hpp"

namespace stan_math_like::detail::compiler {

/// With none of the flags, only white space changes.
struct format_style {
  /// In characters. A comment, a string or a name that is too long is not broken.
  int line_length = 80;
  bool updates_syntax = false;
  bool adds_braces = false;
  bool drops_parentheses = false;
  bool inlines_includes = false;
  bool drops_comments = false;
};

/// Keeps the program's kind of line end, and its byte-order mark. Throws `error` if it does not parse.
std::string formatted(const source_file& main, const std::vector<std::string>& include_paths,
                      const format_style& style);

}  // namespace stan_math_like::detail::compiler
