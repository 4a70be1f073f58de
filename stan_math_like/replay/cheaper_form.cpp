#include "stan_math_like/replay/cheaper_form.hpp"

#include "stan_math_like/record/replay_cost.hpp"

namespace stan_math_like::detail {
namespace {

constexpr std::size_t most_iterations_tried = 4096;
/// A node takes about as long to record as a thousand take to replay. So a try costs at most some thousand gradients.
constexpr std::size_t cost_for_each_node_tried = 6, most_nodes_tried = 32768;

}  // namespace

std::unique_ptr<replay> trace_cheaper_form(recording_options options, tracer trace) {
  const bool may_try = options.wants_gradient && options.unrolls_plans && options.wants_machine_code;
  std::size_t cost = 0, decisions = 0;
  std::unique_ptr<replay> lifted = trace(options, [&](const recording& finished) {
    const bool is_small = finished.lifted_iterations <= most_iterations_tried && finished.folded_loops == 0;
    if (may_try && is_small && finished.lifted_iterations > 0) cost = cost_of_replay(finished);
    decisions = finished.decisions;
    return true;
  });
  if (cost == 0) return lifted;

  std::set<const void*> own_lessons;
  options.lessons = &own_lessons;
  options.lifts_loops = false;
  options.most_nodes = std::min(cost / cost_for_each_node_tried, most_nodes_tried);
  try {
    // A lifted loop runs both sides of each branch, and so may hold at points where the scalar one would not.
    std::unique_ptr<replay> scalar = trace(options, [&](const recording& finished) {
      return finished.decisions <= decisions && 5 * cost_of_replay(finished) < 4 * cost;
    });
    if (scalar) return scalar;
  } catch (const cannot_record&) {  // It has grown too large.
  }
  return lifted;
}

}  // namespace stan_math_like::detail
