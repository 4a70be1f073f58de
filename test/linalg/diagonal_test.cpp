#include "stan_math_like/linalg/diagonal.hpp"

#include "stan_math_like/fun/functions.hpp"
#include "test/common/arrays.hpp"

namespace stan_math_like::test {
namespace {

TEST(Diagonal, ReplacedElementsGetNoGradient) {
  const tape_scope tape;
  const matrix_cl<var> square = matrix_of({1, 2, 3, 4}, 2, 2);
  const matrix_cl<var> diagonal = matrix_of({5, 6}, 2, 1);
  const matrix_cl<var> result(detail::with_diagonal(square.graph(), diagonal.graph()));
  sum(elt_multiply(matrix_of({10, 20, 30, 40}, 2, 2), result)).grad();
  EXPECT_EQ(values_of(result.val()), doubles({5, 2, 3, 6}));
  EXPECT_EQ(values_of(square.adj()), doubles({0, 20, 30, 0}));
  EXPECT_EQ(values_of(diagonal.adj()), doubles({10, 40}));
}

TEST(Diagonal, AddedToAScalarIsAMatrix) {
  const tape_scope tape;
  const matrix_cl<var> diagonal = matrix_of({5, 6}, 2, 1);
  const matrix_cl<var> result(detail::plus_diagonal(detail::array::number(0), diagonal.graph(), 2, 2));
  sum(elt_multiply(matrix_of({10, 20, 30, 40}, 2, 2), result)).grad();
  EXPECT_EQ(values_of(result.val()), doubles({5, 0, 0, 6}));
  EXPECT_EQ(values_of(diagonal.adj()), doubles({10, 40}));
}

}  // namespace
}  // namespace stan_math_like::test
