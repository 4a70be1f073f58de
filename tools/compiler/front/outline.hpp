// Which tokens make up each construct of a program. The program form forgets parentheses, braces and spellings, so
// the formatter asks the parser for this instead.
#pragma once

#include <cstddef>
#include <vector>

namespace stan_math_like::detail::compiler {

enum class construct {
  token,
  file,
  function,
  block,    // Whatever ends in statements between braces: a block of the program, a profile, or the braces alone.
  control,  // `if`, `for` or `while`. Its last part is a body, and so is the one before an `else`.
  statement,
  declaration,
  type,

  conditional,
  binary,
  prefix,
  power,
  postfix,  // An operand, then indices, `'` or the number of a tuple's part.
  primary   // A name, a literal, a call or parentheses.
};

inline constexpr int additive_precedence = 5;

struct construct_span {
  construct kind;
  /// The first token, and the one after the last.
  std::size_t first, end;
  /// Of a binary operator: from 1 for `||`. Higher ones bind tighter.
  int precedence;
};

/// Each construct follows those inside it.
using outline = std::vector<construct_span>;

}  // namespace stan_math_like::detail::compiler
