#include "stan_math_like/folding/scan.hpp"

#include "stan_math_like/folding/folded_loop.hpp"
#include "stan_math_like/rev/traced.hpp"
#include "stan_math_like/runtime/checks.hpp"

namespace stan_math_like::detail {
namespace {

/// Runs iterations until the rest should be folded in that way, and returns how many it ran.
std::size_t run_until_folding(std::optional<lane_end> way, std::size_t lanes, function_ref<void(std::size_t)> run) {
  const inner_loop marked;
  std::optional<loop_gauge> gauge;
  if (way) gauge.emplace(recording::current());
  std::size_t lane = 0;
  for (; lane < lanes && !(gauge && gauge->folding_repays(*way, lanes - lane)); ++lane) {
    run(lane);
    marked.between_iterations(lanes);
  }
  if (lane < lanes) settle_checks();
  return lane;
}

std::optional<lane_end> way_to_fold(const loop_site& site, bool is_sum) {
  const recording* const into = this_thread.recorder;
  return into == nullptr || into->is_lane() ? std::nullopt : site.next_way(*into, is_sum);
}

}  // namespace

var add_up_lanes(const loop_site& site, std::size_t lanes, function_ref<var(std::size_t)> term) {
  const scoped_value in_loop(this_thread.is_in_scalar_loop, true);
  const std::optional<lane_end> way = way_to_fold(site, true);
  var total;
  std::size_t lane = run_until_folding(way, lanes, [&](std::size_t i) { total += term(i); });
  if (lane == lanes) return total;
  folded_loop rest(recording::current(), site, *way);
  std::vector<var> terms;
  for (; lane < lanes; ++lane) {
    rest.add_lane([&] {
      terms.push_back(term(lane));
      settle_checks();
      return to_recorded(terms.back());
    });
  }
  if (way == lane_end::term) return total + from_recorded(rest.sum_of_terms());
  rest.add_up(terms);
  rest.take_outputs({});
  for (const var next : terms) total += next;
  return total;
}

void scan_lanes(const loop_site& site, std::span<std::vector<var>> states,
                function_ref<bool(std::size_t, std::size_t)> step) {
  const scoped_value in_loop(this_thread.is_in_scalar_loop, true);
  const auto update = [&](std::size_t lane) {
    if (!step(lane, 0)) return;  // Loops inside a single step are the outermost.
    const inner_loop marked;
    for (std::size_t t = 1; step(lane, t); ++t) marked.between_iterations(t);
  };
  const std::optional<lane_end> way = way_to_fold(site, false);
  std::size_t lane = run_until_folding(way, states.size(), update);
  if (lane == states.size()) return;
  folded_loop rest(recording::current(), site, *way);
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
