// What a replay will cost, in tenths of a nanosecond, judged from its recording alone.
#pragma once

#include "stan_math_like/plan/plan.hpp"
#include "stan_math_like/record/recording.hpp"
#include "stan_math_like/support/function_ref.hpp"

namespace stan_math_like::detail {

/// Visits each node that an effect depends on.
void for_each_scalar_cost(const scalar_graph& graph, function_ref<void(scalar_id node, std::size_t cost)> visit);

std::size_t cost_of_scalars(const scalar_graph& graph);
std::size_t cost_of_plan(const plan& whole);
std::size_t cost_of_replay(const recording& finished);

}  // namespace stan_math_like::detail
