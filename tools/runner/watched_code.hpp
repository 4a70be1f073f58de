// What the assembler adds to a program that it makes under a watch (record/run_watch.hpp).
#pragma once

#include "stan_math_like/record/run_watch.hpp"
#include "tools/runner/assembler.hpp"

namespace stan_math_like::detail::runner {

/// Runs a body that was made outside any other, watched or not.
void run_watched(const assembler& tree, const block& body, context& c);

/// The same steps, each of which tells the watch its line.
std::vector<block::step> watched_steps(assembler& tree, const std::vector<block::step>& steps, bool is_in_function);

/// After a statement: claims for its line the lazy arrays that it has assigned.
void emit_claims(assembler& tree, const statement& s);

/// Makes a loop's body count its iterations in a recording.
void count_iterations(assembler& tree, block& body);

}  // namespace stan_math_like::detail::runner
