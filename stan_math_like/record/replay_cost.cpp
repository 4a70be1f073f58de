#include "stan_math_like/record/replay_cost.hpp"

#include "stan_math_like/record/unroll.hpp"

namespace stan_math_like::detail {

void for_each_scalar_cost(const scalar_graph& graph, function_ref<void(scalar_id, std::size_t)> visit) {
  constexpr std::size_t usual_solver_steps = 6;
  std::vector<bool> is_used(graph.size());
  for (auto node = static_cast<scalar_id>(graph.size()); node-- > 0;) {
    if (!is_used[node] && !is_effect(graph[node].code)) continue;
    graph.for_each_operand(node, [&](scalar_id operand) { is_used[operand] = true; });
    const loop_code* const loop = graph[node].code == op::loop ? graph.loops[graph[node].a].code.get() : nullptr;
    const bool is_solver = loop != nullptr && !loop->source;
    visit(node,
          is_solver ? usual_solver_steps * loop->steps.size() * scalar_cost(op::add) : scalar_cost(graph[node].code));
  }
}

std::size_t cost_of_scalars(const scalar_graph& graph) {
  std::size_t total = 0;
  for_each_scalar_cost(graph, [&](scalar_id /*node*/, std::size_t cost) { total += cost; });
  return total;
}

std::size_t cost_of_plan(const plan& whole) {
  constexpr std::size_t unknown = 60000;
  const std::optional<unrolling_costs> costs = costs_of_unrolling(whole);
  if (!costs) return unknown;
  // A loop in a row's text gains nothing from vectors, as a tile goes on until its last row has ended.
  std::size_t total = costs->as_plan;
  for (const plan_step& step : whole.steps) {
    for (const int node : step.sweep.nodes)
      total += whole.code[node].code == op::loop ? step.sweep.length * (2 * scalar_cost(op::loop) / 3) : 0;
  }
  return total;
}

std::size_t cost_of_replay(const recording& finished) {
  std::size_t total = cost_of_scalars(finished.scalars);
  for (const std::unique_ptr<replay_step>& step : finished.steps) total += step ? step->cost() : 0;
  return total;
}

}  // namespace stan_math_like::detail
