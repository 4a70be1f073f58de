// A long scalar loop over plain numbers, as in transformed data, run as machine code.
//
// It may hold ints, reals, single elements, element-wise functions, control flow, and calls of functions that hold no
// more. It words no error: where a check fails, or an int overflows, the run starts again without it.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "tools/runner/nodes.hpp"

namespace stan_math_like::detail::runner {

class plain_loop {
 public:
  using variable_slots = std::map<const compiler::variable*, slot>;

  /// `outer` has the variables from outside the loop. Nothing is compiled until it first runs.
  plain_loop(const statement& loop, variable_slots outer);
  ~plain_loop();

  /// Runs the rest of the loop, from the counter's value `first`. False, with nothing done, if it holds anything else,
  /// if it meets a variable that has a gradient, or if there is no machine code.
  bool run(frame& f, int first) const;

  /// How many have run on any thread.
  static std::size_t runs();

 private:
  struct compiled;

  const statement& loop_;
  variable_slots outer_;
  mutable std::once_flag once_;
  mutable std::unique_ptr<compiled> code_;
};

}  // namespace stan_math_like::detail::runner
