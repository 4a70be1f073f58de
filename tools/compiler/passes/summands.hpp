// Writes a reduction of slices, or a loop that only adds, as one term for each position between two bounds. If the term
// is the same in all iterations of a lifted loop, they can share it (lift_running_sums.cpp).
#pragma once

#include <functional>

#include "tools/compiler/passes/linear_form.hpp"

namespace stan_math_like::detail::compiler {

/// Whether an expression names nothing that differs between iterations, and has no effect.
using steadiness_test = std::function<bool(const expr&)>;

struct summand {
  expr first, last;
  /// In terms of the position. It is steady but for that.
  expr term;
};

struct slice_reduction {
  summand each;
  step_kind how = step_kind::running_total;
  /// Integers that are negative where the slices would be an error.
  std::vector<expr> margins = {};
};

/// For a density, `sum`, `mean`, `dot_product`, `dot_self`, `prod` or `log_sum_exp` of element-wise work on slices
/// whose bounds move together. A mean is given as its sum. Nothing if the slices are sure to be short.
std::optional<slice_reduction> as_slice_reduction(const expr& call, const variable* position,
                                                  const steadiness_test& is_steady);

struct summed_loop {
  /// One of its statements, all of which add to the same place.
  const statement* sink;
  /// The loop's range, cut wherever a test in it compares its variable with a value that is not steady.
  std::vector<summand> parts;
};

/// Nothing if all iterations around the loop would get the same sum.
std::optional<summed_loop> as_summed_loop(const statement& loop, const steadiness_test& is_steady);

}  // namespace stan_math_like::detail::compiler
