// A Stan program's container is a matrix_cl<var>, so it goes to the public functions and back as it is.
#include "stan_math_like/fun/reductions.hpp"
#include "test/model/support.hpp"

namespace stan_math_like::detail::lang {
namespace {

using ::testing::ElementsAre;

TEST(OneValue, ElementwiseFunctionsKeepStansType) {
  const tape_scope tape;
  const matrix_cl<var> counts = tensor_of({base::integer, {2, 2}}, {1, 4, 9, 16});
  const matrix_cl<var> roots = stan_math_like::sqrt(counts);
  EXPECT_EQ(describe(roots.type()), "array[2, 2] real");
  EXPECT_EQ(at(roots, "roots", 1, 2).val(), 2);
  const matrix_cl<var> column = tensor_of({base::matrix, {2, 1}}, {1, 2});
  EXPECT_EQ(describe(stan_math_like::add(1.0, column).type()), "matrix[2, 1]");
}

TEST(OneValue, AnArrayOfVectorsHasAColumnForEach) {
  const tape_scope tape;
  const matrix_cl<var> vectors = vector_of({1, 2, 3, 4, 5, 6}).as({base::vector, {3, 2}});
  const matrix_cl<var> sums = colwise_sum(vectors);
  EXPECT_EQ(describe(sums.type()), "row_vector[3]");
  EXPECT_THAT(values_in(sums), ElementsAre(3, 7, 11));
}

TEST(OneValue, GradientsCrossInBothDirections) {
  expect_gradient(
      [](const matrix_cl<var>& x) {
        matrix_cl<var> y = declare("y", {base::vector, {3}}, stan_math_like::softmax(lang::cumulative_sum(x)));
        set(y, "y", at(y, "y", 3) * at(x, "x", 1), 2);
        return real(stan_math_like::dot_self(y).eval());
      },
      {0.3, -0.7, 0.4});
}

TEST(OneValue, AMatrixThatWasNeverAssignedIsEmpty) {
  const tape_scope tape;
  const matrix_cl<var> x;
  EXPECT_THAT((std::vector{x.rows(), x.cols(), x.size()}), ElementsAre(0, 0, 0));
  EXPECT_EQ(stan_math_like::sum(exp(x)).val(), 0);
  EXPECT_EQ(x.val().size(), 0);
}

TEST(OneValue, StansOperatorsWinOverThePublicOnes) {
  const tensor a = vector_of({1, 2}), b = vector_of({1, 2, 3});
  EXPECT_TRUE((2.0 * a - a / real(4) + -a).elements().is_stored());
  EXPECT_THAT(error_of<std::invalid_argument>([&] { a + b; }), HasSubstr("vector[2] and vector[3]"));
}

}  // namespace
}  // namespace stan_math_like::detail::lang
