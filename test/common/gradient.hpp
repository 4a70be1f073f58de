// A function of one vector, differentiated on the tape.
#pragma once

#include <functional>

#include "test/common/arrays.hpp"

namespace stan_math_like::test {

using function_of_vector = std::function<var(const matrix_cl<var>&)>;

/// The gradient, then the value.
inline doubles gradient_and_value(const function_of_vector& function, const doubles& point) {
  const tape_scope tape;
  const matrix_cl<var> theta = to_matrix_cl(point);
  const var total = function(theta);
  total.grad();
  doubles all = values_of(theta.adj());
  all.push_back(total.val());
  return all;
}

}  // namespace stan_math_like::test
