// A second spelling of a log density, for a huge concentration.
//
// The terms of such a density grow with the concentration while their sum does not, so the sum is noise. The second
// spelling has no such terms, but costs more and cannot be hoisted. So a caller that can bound the concentration takes
// `row_for` it, and pays nothing in the ordinary case; the full row chooses for each element.
#pragma once

#include <cstddef>

#include "stan_math_like/expr/primitive.hpp"

namespace stan_math_like::detail {

struct node;

/// Up to here, the plain terms leave an error of about 2e-10.
inline constexpr double sharp_concentration = 1e5;

/// `propto` keeps constants above this size where a density may be sharp, since dropping them would leave a sum of that
/// size, with too few digits behind the point.
inline constexpr double largest_dropped = 1e9;

struct sharp_form {
  unsigned concentrations;                        // Bit i is set if argument i is one.
  double from;                                    // The form is used where any of them is greater.
  sym (*inside)(const sym* arguments);            // Where else it needs the arguments to be.
  sym (*value)(sym where, const sym* arguments);  // With all terms. It need be right only `where`.
};

/// `row`, or its ordinary version. `bound(i)` is at least as great as each element of argument i.
const primitive& row_for(const primitive& row, auto bound) {
  if (row.ordinary == nullptr) return row;
  for (std::size_t i = 0; row.sharp->concentrations >> i != 0; ++i) {
    if ((row.sharp->concentrations >> i & 1) != 0 && bound(i) > row.sharp->from) return row;
  }
  return *row.ordinary;
}

/// No element is greater. It is infinity where nothing is known without a plan.
double bound_on(const node& x);

}  // namespace stan_math_like::detail
