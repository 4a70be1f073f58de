// The scalar code that runs one thing or another: `if`, `?:`, `&&` and `||`.
#include "tools/runner/assembler.hpp"

namespace stan_math_like::detail::runner {

void assembler::add_branch(const statement& s) {
  const operand<int> test = integer(s.args[0]);
  block then = block_of(s.body[0]), otherwise = block_of(s.body[1]);
  emit([test, then = std::move(then), otherwise = std::move(otherwise)](frame& f) {
    return test.get(f) != 0 ? then.run(f) : otherwise.run(f);
  });
}

code assembler::conditional(const expr& e) {
  const operand<int> test = integer(e.args[0]);
  return with_type(kind_of(e.of), [&]<typename T> {
    return computed<T>([test, then = typed<T>(as_given(e.args[1])), otherwise = typed<T>(as_given(e.args[2]))](
                           frame& f) { return test.get(f) != 0 ? then.get(f) : otherwise.get(f); });
  });
}

code assembler::short_circuit(const expr& e) {
  const operand<int> a = integer(e.args[0]), b = integer(e.args[1]);
  if (e.kind == expr_kind::logical_and || e.calls(op::logical_and)) {
    return computed<int>([a, b](frame& f) { return a.get(f) != 0 && b.get(f) != 0; });
  }
  return computed<int>([a, b](frame& f) { return a.get(f) != 0 || b.get(f) != 0; });
}

}  // namespace stan_math_like::detail::runner
