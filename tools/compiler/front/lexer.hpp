// Splits a program into tokens, with each `#include` replaced by its file's.
#pragma once

#include "tools/compiler/form/source.hpp"

namespace stan_math_like::detail::compiler {

enum class token_kind { word, integer, real, string, symbol, end };

struct token {
  token_kind kind;
  /// Points into the source. A string keeps its quotes.
  std::string_view text;
  location at;
};

/// A comment or an `#include`.
struct aside {
  std::string_view text;
  location at;
  std::size_t tokens_before;
  bool includes;
};

/// The tokens of file 0, closed by an `end`. Included files are added to `files`: read from
/// the disk, or if `included` is not empty, taken from there in order.
std::vector<token> tokenize(sources& files, const std::vector<std::string>& include_paths,
                            const std::vector<source_file>& included = {}, std::vector<aside>* asides = nullptr);

}  // namespace stan_math_like::detail::compiler
