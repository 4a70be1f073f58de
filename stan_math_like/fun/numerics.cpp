// Asks the graph being built what kind of value a `sym` is.
#include "stan_math_like/fun/numerics.hpp"

#include "stan_math_like/expr/ir.hpp"

namespace stan_math_like::detail {

bool is_uniform(sym x) {
  const graph& code = current_graph();
  if (code[x.node()].length != 0) return false;
  // The state of a loop has no length yet, and may differ between elements.
  const std::vector<bool> below = code.reachable({x.node()});
  for (int node = 0; node < x.node() + 1; ++node) {
    if (below[node] && code[node].code == op::placeholder) return false;
  }
  return true;
}

}  // namespace stan_math_like::detail
