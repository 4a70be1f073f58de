// A row's value and partial derivatives as flat code, for scalar_call.hpp and short_call.hpp.
//
// Registers keep their values between calls, and a call runs only the steps that depend on an argument that changed.
// So a prior's normalising constant is computed once, and so is the `log(sigma)` of a density in a loop.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <vector>

#include "stan_math_like/expr/primitive.hpp"
#include "stan_math_like/host/code.hpp"
#include "stan_math_like/plan/plan.hpp"

namespace stan_math_like::detail {

/// Argument i is in register i. In a set of arguments, it is bit i.
struct scalar_program {
  /// The steps that depend on just these arguments.
  struct step_group {
    unsigned arguments;
    std::vector<flat_step> steps;
  };

  /// The steps to run when these arguments have changed, which must be at least one.
  const std::vector<flat_step>& steps_after(unsigned changed) {
    return schedules[changed].empty() ? new_schedule(changed) : schedules[changed];
  }
  const std::vector<flat_step>& new_schedule(unsigned changed);

  /// In an order in which they may run.
  std::vector<step_group> groups;
  std::vector<std::vector<flat_step>> schedules;
  std::vector<double> registers;
  int value = 0;
  int relations_hold = 0;
  std::array<int, most_arguments> partials{};
  bool has_run = false;

  // For short arrays: each register's lanes, and whether they differ. Filled on first use.
  std::vector<double> lanes{};
  std::vector<std::uint8_t> varies{};
  /// How many elements the lanes were last computed for; 0 if they hold nothing.
  std::size_t lanes_computed = 0;
};

/// The row over its arguments, with one partial for each. Here `failures` is 1 where its relations hold, and
/// `with_rules` its rules too. `has_tangents` makes it what plan/tangents.hpp says.
rooted_graph scalar_text(const primitive& row, kept_terms kept, unsigned active, bool with_rules,
                         bool has_tangents = false);

inline bool same_bits(double a, double b) { return std::bit_cast<std::uint64_t>(a) == std::bit_cast<std::uint64_t>(b); }

/// The thread's own program, with the derivatives by each argument i for which bit i of `active` is set. Each line of a
/// Stan program has its own copy, so that its constants stay in the registers.
scalar_program& program_for(const primitive& row, kept_terms kept, unsigned active);

}  // namespace stan_math_like::detail
