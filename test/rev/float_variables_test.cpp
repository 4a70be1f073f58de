// Variables in single precision.
#include "stan_math_like/eigen.hpp"
#include "stan_math_like/fun/elementary.hpp"
#include "test/common/arrays.hpp"

namespace stan_math_like::test {
namespace {

using single_var = var_value<float>;
using single_variables = var_value<matrix_cl<float>>;

TEST(FloatVariables, PromoteAsTheirValuesDo) {
  const tape_scope tape;
  const single_var scale = 0.1F;
  const single_variables x = to_matrix_cl(std::vector{0.3F, 0.7F});
  static_assert(std::same_as<decltype(scale * 3), single_var> && std::same_as<decltype(scale * 3.0), var>);
  static_assert(std::same_as<decltype(scale * x), single_variables> && std::same_as<decltype(x * 2.0), matrix_cl<var>>);
  static_assert(std::same_as<decltype(x.val()), matrix_cl<float>> && std::same_as<decltype(scale.adj()), float>);
  EXPECT_EQ((scale * 3).val(), 0.1F * 3);
  EXPECT_EQ((scale * 3.0).val(), 0.1F * 3.0);
  EXPECT_THAT(from_matrix_cl<std::vector<float>>((scale * x).val()), testing::ElementsAre(0.1F * 0.3F, 0.1F * 0.7F));
}

TEST(FloatVariables, GetGradientsInFloatsFromWideSums) {
  constexpr int size = 100000;
  for (const detail::side where : {detail::side::host, detail::side::device}) {
    const detail::side_scope side(where);
    const tape_scope tape;
    const single_var scale = 2.0F;
    const single_variables x = to_matrix_cl(std::vector<float>(size, 0.1F));
    sum(exp(scale * x)).grad();
    const std::vector<float> slopes = x.adj();
    EXPECT_FLOAT_EQ(slopes.back(), 2 * std::exp(0.2F));
    EXPECT_FLOAT_EQ(scale.adj(), static_cast<float>(size * 0.1 * std::exp(0.2)));
  }
}

TEST(FloatVariables, ServeAsTheScalarOfAnEigenMatrix) {
  const tape_scope tape;
  const Eigen::Matrix<single_var, 2, 1> x{single_var(1.5F), single_var(-2.0F)};
  (sum(square(to_matrix_cl(x))) + x.sum()).grad();
  EXPECT_EQ(x[0].adj(), 4.0F);
  EXPECT_EQ(x[1].adj(), -3.0F);
}

}  // namespace
}  // namespace stan_math_like::test
