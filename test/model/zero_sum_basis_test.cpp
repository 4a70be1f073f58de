// The basis of `sum_to_zero_matrix`, on which unconstrained points and metrics from Stan depend.
#include "test/model/support.hpp"

namespace stan_math_like::detail::lang {
namespace {

// The free values are stanli's.
TEST(ZeroSumMatrix, HasStansBasis) {
  const tape_scope tape;
  const numbers matrix{1, 3, -4, 2, -5, 3, -7, 8, -1, 4, -6, 2};
  const numbers free{1.5, 7.794228634059947, -2.5980762113533147, -3.5, -4.898979485566356, 11.313708498984756};
  EXPECT_THAT(values_in(sum_to_zero_unconstrain(tensor_of({base::matrix, {3, 4}}, matrix))),
              Pointwise(DoubleNear(1e-13), free));
  EXPECT_THAT(values_in(sum_to_zero_constrain(tensor_of({base::matrix, {2, 3}}, free))),
              Pointwise(DoubleNear(1e-13), matrix));
}

}  // namespace
}  // namespace stan_math_like::detail::lang
