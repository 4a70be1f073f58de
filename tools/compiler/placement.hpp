// Divides the log density into sections, each of which the scheduler may move to a device as a whole.
//
// A section starts at a heavy operation and grows through every statement that shares an array with it, be that its
// producer, its consumer or another reader of the same data. So only scalars cross its border, and terms that could
// share a sweep do. Statements keep their order, so sections that would interleave are one.
#pragma once

#include "tools/compiler/ast.hpp"

namespace stan_math_like::detail::compiler {

/// A statement at the top of the transformed parameters or the model block.
struct density_step {
  const statement* source;
  bool has_fused_loop;
};

struct placed_steps {
  /// Positions among the steps, both included.
  std::size_t first, last;
  /// The first heavy operation.
  const expr* seed;
};

/// In order. The work inside a `profile` block is that block's, and starts no section.
std::vector<placed_steps> place_sections(const program& checked, const std::vector<density_step>& steps);

/// The last line of `file` on which a part of `s` starts; 0 if there is none.
int last_line_of(const statement& s, int file);

}  // namespace stan_math_like::detail::compiler
