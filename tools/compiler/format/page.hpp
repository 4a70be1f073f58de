// Fills lines with text, and breaks them where they would be too long.
//
// Marks nest into groups. A group's further lines start under its first character, or where that is too far right, it
// *hangs*: it starts on a new line, a little further in. A gap breaks if what follows, up to the next gap that is not
// in an inner group, does not fit. So outer gaps break first, and each mark is looked at twice.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tools/compiler/format/syntax.hpp"

namespace stan_math_like::detail::compiler {

enum class mark_kind {
  text,
  /// A comment that ends its line.
  note,
  space,
  gap,
  new_line,
  indent,
  outdent,

  // The openings of groups.
  statement,  // Its further lines are indented, not aligned.
  chain,      // Operands and operators. It never hangs.
  list,       // What is in brackets.
  value,      // What is assigned. It also hangs if it then fits on one line.
  close
};

struct page_mark {
  mark_kind kind;
  std::string_view text = {};
  /// Whether the source has an empty line before it.
  bool after_blank = false;
  const comment* note = nullptr;
};

std::string fill_lines(const std::vector<page_mark>& marks, int line_length);

}  // namespace stan_math_like::detail::compiler
