// The passes that use the values of data, and the order in which a plan goes through them.
#pragma once

#include "stan_math_like/plan/known_data.hpp"
#include "stan_math_like/plan/plan.hpp"
#include "stan_math_like/plan/tangents.hpp"

namespace stan_math_like::detail {

/// Replaces a sum of squares of residuals that are linear in the parameters by one over the rows of a QR factor.
rooted_graph summarise_squares(rooted_graph program, const data_access& access);

/// Replaces a sum by one over its distinct rows, each with a count.
rooted_graph merge_rows(rooted_graph program, const data_access& access);

/// Computes now whatever depends on data alone, and lays the data out for the sweeps.
rooted_graph hoist_data(const rooted_graph& program, const data_access& access);

/// From a lowered request to its plan. Without `access`, nothing is derived from data.
plan make_plan(rooted_graph program, const data_access* access, const tangent_setup& tangents = {});

}  // namespace stan_math_like::detail
