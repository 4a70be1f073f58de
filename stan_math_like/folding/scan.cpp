#include "stan_math_like/folding/scan.hpp"

#include "stan_math_like/folding/folded_loop.hpp"
#include "stan_math_like/rev/traced.hpp"
#include "stan_math_like/runtime/checks.hpp"

namespace stan_math_like::detail {
namespace {

/// Runs iterations until the rest should be folded, and returns how many it ran.
std::size_t run_until_folding(const void* site, lane_end end, std::size_t lanes, function_ref<void(std::size_t)> run) {
  const scoped_value in_loop(this_thread.is_in_scalar_loop, true);
  std::optional<loop_gauge> gauge;
  if (const recording* const into = this_thread.recorder; into != nullptr && !into->options.lessons->contains(site))
    gauge.emplace(*into);
  std::size_t lane = 0;
  for (; lane < lanes && !(gauge && gauge->folding_repays(end, lanes - lane)); ++lane) run(lane);
  if (lane < lanes) settle_checks();
  return lane;
}

}  // namespace

var add_up_lanes(const void* site, std::size_t lanes, function_ref<var(std::size_t)> term) {
  var total;
  std::size_t lane = run_until_folding(site, lane_end::term, lanes, [&](std::size_t i) { total += term(i); });
  if (lane == lanes) return total;
  folded_loop rest(recording::current(), site, lane_end::term);
  for (; lane < lanes; ++lane) {
    rest.add_lane([&] {
      const var result = term(lane);
      settle_checks();
      return to_recorded(result);
    });
  }
  return total + from_recorded(rest.sum_of_terms());
}

void update_lanes(const void* site, std::span<std::vector<var>> states, function_ref<void(std::size_t)> update) {
  std::size_t lane = run_until_folding(site, lane_end::outputs, states.size(), update);
  if (lane == states.size()) return;
  folded_loop rest(recording::current(), site, lane_end::outputs);
  std::vector<std::span<tape_id>> lists;
  for (; lane < states.size(); ++lane) {
    rest.add_lane([&] {
      update(lane);
      settle_checks();
      return recorded_value{};
    });
    for (var& x : states[lane]) lists.emplace_back(&x.vi_, 1);
  }
  rest.take_outputs(lists);
}

}  // namespace stan_math_like::detail
