// Arithmetic of about 78 bits in a plan's graph, on pairs of doubles.
//
// Every product that must be exact is of two halves of 26 bits, so it is the same whether or not a device fuses it.
#pragma once

#include <map>

#include "stan_math_like/expr/ir.hpp"

namespace stan_math_like::detail {

/// The sum of the two. Not finite from about 1e300 on.
struct twofold {
  sym high;
  sym low = 0.0;

  sym rounded() const { return high + low; }
};

twofold operator+(const twofold& a, const twofold& b);
twofold operator*(const twofold& a, const twofold& b);

/// Repeats the additions, products and quotients that lead to a node, without their rounding.
class twofold_values {
 public:
  explicit twofold_values(const graph& code) : code_(code) {}

  twofold of(int node);

 private:
  const graph& code_;
  std::map<int, twofold> values_;
};

}  // namespace stan_math_like::detail
