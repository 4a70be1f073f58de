// Independent recursions, one for each subject. In a `recorded_function` they run side by side as lanes: in the
// processor's vectors on all free cores, or as work-items of a device. Elsewhere they are plain loops.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "stan_math_like/folding/loop_site.hpp"
#include "stan_math_like/rev/var.hpp"
#include "stan_math_like/support/function_ref.hpp"

namespace stan_math_like {
namespace detail {

var add_up_lanes(const loop_site& site, std::size_t lanes, function_ref<var(std::size_t)> term);
void scan_lanes(const loop_site& site, std::span<std::vector<var>> states,
                function_ref<bool(std::size_t, std::size_t)> step);

}  // namespace detail

/// The sum of `term(lane)` over `lane < lanes`. A term may hold any loop, and may read what an earlier one has
/// made, as in one long recursion; those two then run one after the other.
template <typename Term>
var sum_over_lanes(std::size_t lanes, const Term& term) {
  static const detail::loop_site site;
  return detail::add_up_lanes(site, lanes, term);
}

/// For each lane, calls `step(states[lane], lane, t)` with t from 0 until it returns false; and returns the states. A
/// step may change the size of its state, as by appending a result for each t.
template <typename Step>
std::vector<std::vector<var>> scan(std::vector<std::vector<var>> states, const Step& step) {
  static const detail::loop_site site;
  detail::scan_lanes(site, states,
                     [&](std::size_t lane, std::size_t t) -> bool { return step(states[lane], lane, t); });
  return states;
}

}  // namespace stan_math_like
