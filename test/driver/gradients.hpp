// What the tests of divided sweeps and of mailboxes share.
#pragma once

#include <functional>
#include <thread>

#include "stan_math_like/fun/functions.hpp"
#include "stan_math_like/fun/matrix_functions.hpp"
#include "test/common/arrays.hpp"
#include "test/driver/mock_driver.hpp"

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

/// Its stages and its counts are its own.
inline void on_a_new_thread(const std::function<void()>& body) { std::thread(body).join(); }

}  // namespace stan_math_like::test
