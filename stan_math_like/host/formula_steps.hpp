// Finds in a stage the formulas that the host runs in registers, value and slope together. One operation at a time,
// they would spend most of their time storing.
//
// A graph shares equal instructions. So writing a formula of x once more gives the nodes that hold it, if any do.
#pragma once

#include <vector>

#include "stan_math_like/host/tile_code.hpp"
#include "stan_math_like/plan/plan.hpp"

namespace stan_math_like::detail {

struct formula_use {
  tile_formula which;
  int argument;
  int results[2] = {-1, -1};  // The value and the slope, where the stage needs them.
};

struct formula_sweep {
  std::vector<int> nodes;  // The stage's, without the results and what only they needed.
  std::vector<formula_use> uses;
};

formula_sweep find_formulas(const graph& code, const stage& sweep);

}  // namespace stan_math_like::detail
