// A row's value and partial derivatives as flat code, for scalar_call.hpp and short_call.hpp.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "stan_math_like/expr/primitive.hpp"
#include "stan_math_like/host/code.hpp"

namespace stan_math_like::detail {

/// Argument i is in register i.
struct scalar_program {
  std::vector<flat_step> steps;
  std::vector<double> registers;
  int value = 0;
  int relations_hold = 0;
  std::array<int, most_arguments> partials{};

  // For short arrays: each register's lanes, and whether they differ. Filled on first use.
  std::vector<double> lanes{};
  std::vector<std::uint8_t> varies{};
};

/// The thread's own program, with the derivatives by each argument i for which bit i of `active` is set.
scalar_program& program_for(const primitive& row, kept_terms kept, unsigned active);

}  // namespace stan_math_like::detail
