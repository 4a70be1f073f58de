// Forward mode as a transform of the graph. It comes before `differentiate`, which then finds second derivatives.
#pragma once

#include <cstdint>

#include "stan_math_like/plan/plan.hpp"
#include "stan_math_like/plan/tangent_kind.hpp"

namespace stan_math_like::detail {

struct tangent_setup {
  tangent_kind kind = tangent_kind::none;
  /// The tangent of input `k` is input `inputs + k`, and likewise for arguments.
  std::int32_t inputs = 0, arguments = 0;
};

/// Whether `tangent_kind::local` stops at this node.
bool is_long_sum(const instruction& what);

/// Takes a graph with its markers. With no outputs, the result's value is the tangent of the old one, its one output is
/// the old value, and the leaves are followed by their tangents. Otherwise the outputs are followed by theirs, and it
/// has no leaves. Throws `no_tangent`.
rooted_graph with_tangents(rooted_graph program, const tangent_setup& setup);

/// The derivative of `root` by one argument, in the current graph, which has markers and no arrays. It may be
/// differentiated again. Throws `no_tangent`.
sym slope_by_argument(sym root, std::int32_t argument);

}  // namespace stan_math_like::detail
