// What the lazy arrays promise about masks, adjoints, scopes and errors.
#include <limits>
#include <stdexcept>

#include "stan_math_like/stan_math_like.hpp"
#include "test/common/arrays.hpp"

namespace stan_math_like::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr double nan = std::numeric_limits<double>::quiet_NaN();

class Arrays : public testing::Test {
  tape_scope tape_;
};

TEST_F(Arrays, BranchNotTakenLeavesTheGradientFinite) {
  const matrix_cl<var> x = to_matrix_cl(doubles{-1, 0, 4});
  const var below_zero = -2.0;
  sum(select(x > 0.0, sqrt(x), 0.0) + select(x > 9.0, sqrt(rep_vector(below_zero, 3)), 0.0)).grad();
  EXPECT_THAT(values_of(x.adj()), ElementsAre(0, 0, 0.25));
  EXPECT_EQ(below_zero.adj(), 0);
}

TEST_F(Arrays, ElementThatNothingReadsLeavesTheGradientFinite) {
  const matrix_cl<var> x = to_matrix_cl(doubles{-1, 4});
  sum(gather(sqrt(x), std::vector{2, 2, 2})).grad();
  EXPECT_THAT(values_of(x.adj()), ElementsAre(0, 0.75));
  set_zero_all_adjoints();
  from_matrix_cl<std::vector<var>>(sqrt(x))[1].grad();
  EXPECT_THAT(values_of(x.adj()), ElementsAre(0, 0.25));
}

TEST_F(Arrays, MissingRowOfAMatrixStaysOutOfTheGradient) {
  const matrix_cl<double> design = matrix_of({1, nan, 2, nan, 3, nan}, 2, 3);
  for (const matrix_cl<double>& x : {design, as_data(design)}) {
    const matrix_cl<var> beta = to_matrix_cl(doubles{1, 1, 1});
    sum(select(std::vector{1, 0}, x * beta, 0.0)).grad();
    EXPECT_THAT(values_of(beta.adj()), ElementsAre(1, 2, 3));
  }
}

TEST_F(Arrays, OperandForcedAfterItsUserStillPassesTheGradientOn) {
  const matrix_cl<var> x = to_matrix_cl(doubles{1, 2});
  const matrix_cl<var> inner = square(x);
  const matrix_cl<var> outer = (3 * inner).eval();
  inner.eval();
  for (int sweep = 0; sweep < 2; ++sweep) {
    set_zero_all_adjoints();
    sum(outer + inner).grad();
    EXPECT_THAT(values_of(x.adj()), ElementsAre(8, 16));
  }
}

TEST_F(Arrays, ExpressionForcedInAnInnerScopeOutlivesIt) {
  const matrix_cl<var> x = to_matrix_cl(doubles{1, 2});
  const matrix_cl<var> y = square(x);
  {
    const tape_scope inner;
    y.eval();
  }
  const var unrelated = 7.0;
  (sum(y) + unrelated).grad();
  EXPECT_THAT(values_of(x.adj()), ElementsAre(2, 4));
  EXPECT_EQ(unrelated.adj(), 1);
}

TEST_F(Arrays, AdjointsAccumulateOverNestedCalls) {
  const matrix_cl<var> x = to_matrix_cl(doubles{1, 2});
  for (int call = 1; call <= 3; ++call) {
    const nested_rev_autodiff nested;
    sum(call * square(x)).grad();
  }
  EXPECT_THAT(values_of(x.adj()), ElementsAre(12, 24));
}

TEST_F(Arrays, AdjointOfAnInteriorExpressionIsRefusedAndNeverZero) {
  const matrix_cl<var> x = to_matrix_cl(doubles{1, 2});
  const matrix_cl<var> fused = exp(x);
  const matrix_cl<var> kept = square(x).eval();
  sum(fused + 2 * kept).grad();
  EXPECT_THAT(values_of(kept.adj()), ElementsAre(2, 2));
  EXPECT_THROW(values_of(fused.adj()), std::logic_error);
  EXPECT_THROW(values_of(fused.eval().adj()), std::logic_error);
}

TEST_F(Arrays, ExtremesPassNanOnAndShareTies) {
  const matrix_cl<var> x = to_matrix_cl(doubles{3, 1, 3, 0});
  (max(x) + 10 * min(x) + 100 * prod(x)).grad();
  EXPECT_THAT(values_of(x.adj()), ElementsAre(0.5, 0, 0.5, 910));
  EXPECT_TRUE(std::isnan(max(doubles{1, nan, 2}).val()));
  EXPECT_THAT(values_of(rowwise_min(matrix_of({1, nan, 5, nan, 2, 4}, 3, 2))),
              ElementsAre(testing::IsNan(), testing::IsNan(), 4));
}

TEST_F(Arrays, EmptyArraysReduceToTheirIdentities) {
  const matrix_cl<var> none(0, 1);
  EXPECT_EQ(sum(none).val(), 0);
  EXPECT_EQ(prod(none).val(), 1);
  EXPECT_EQ(log_sum_exp(none).val(), -std::numeric_limits<double>::infinity());
  EXPECT_THAT(values_of((matrix_cl<double>(2, 0) * none).val()), ElementsAre(0, 0));
  EXPECT_THROW(mean(none), std::invalid_argument);
}

TEST_F(Arrays, ElementTypesFollowThePromotionsOfCpp) {
  const matrix_cl<float> tenth = to_matrix_cl(std::vector<float>(100000, 0.1F));
  const matrix_cl<int> whole = cast<int>(doubles{-1.7, 2.9});
  static_assert(std::same_as<decltype(tenth * 3), matrix_cl<float>> &&
                std::same_as<decltype(tenth * 3.0), matrix_cl<double>>);
  static_assert(std::same_as<decltype(whole + 1), matrix_cl<int>> &&
                std::same_as<decltype(exp(whole)), matrix_cl<double>>);
  EXPECT_EQ(values_of(tenth * 3)[0], 0.1F * 3);
  EXPECT_EQ(sum(tenth).eval(), static_cast<float>(100000 * double{0.1F}));
  EXPECT_THAT(from_matrix_cl<std::vector<int>>(whole), ElementsAre(-1, 2));
}

TEST_F(Arrays, SizeErrorsAndBadScalarsThrowAtTheCall) {
  const matrix_cl<double> x(3, 2);
  EXPECT_THAT(message_of<std::invalid_argument>([&] { x + transpose(x); }), HasSubstr("3 by 2 and 2 by 3"));
  EXPECT_THAT(message_of<std::invalid_argument>([&] { x* x; }), HasSubstr("multiply"));
  EXPECT_THAT(message_of<std::out_of_range>([&] { block(x, 2, 1, 3, 1); }), HasSubstr("row 4"));
  EXPECT_THAT(message_of<std::domain_error>([&] { normal_lpdf(x, 0, -1); }), HasSubstr("is -1, but must be positive"));
  EXPECT_THROW(rep_matrix(0.0, 1 << 16, 1 << 16), std::length_error);
}

TEST_F(Arrays, EarliestCheckFailsEvenIfItsResultIsUnused) {
  const matrix_cl<double> x = to_matrix_cl(doubles{1, 2, -3, -4});
  gather(x, std::vector{1, 5});
  normal_lpdf(0, 0, x);
  EXPECT_THAT(message_of<std::out_of_range>([&] { sum(x).val(); }), HasSubstr("index 5"));
  normal_lpdf(0, 0, x);
  EXPECT_THAT(message_of<std::domain_error>([&] { x.eval(); }), testing::ContainsRegex("normal_lpdf: .*\\[3\\] is -3"));
  EXPECT_EQ(sum(x).val(), -4);
}

TEST_F(Arrays, SeveralResultsAndChecksComeFromOneKernel) {
  const on_device device;
  matrix_cl<double> a = to_matrix_cl(doubles{1, 2});
  matrix_cl<double> b = to_matrix_cl(doubles{5, 7});
  matrix_cl<double> untouched = a;
  const std::size_t launches = detail::device_usage_so_far().launches;
  results(a, b, untouched, check_cl("f", "a", a, "positive")) = expressions(a + b, a - b, calc_if<false>(b), a > 0);
  EXPECT_EQ(detail::device_usage_so_far().launches - launches, 1U);
  EXPECT_THAT(values_of(append_row(append_row(a, b).eval(), untouched)), ElementsAre(6, 9, -4, -5, 1, 2));
}

TEST_F(Arrays, UsersCheckNamesTheElement) {
  const matrix_cl<double> x = to_matrix_cl(doubles{1, -2});
  EXPECT_EQ(message_of<std::domain_error>([&] { results(check_cl("f", "x", x, "positive")) = expressions(x > 0); }),
            "f: x[2] is -2, but must be positive");
}

TEST_F(Arrays, ExpressionPrintsItsGraphAndItsKernel) {
  const matrix_cl<var> x = to_matrix_cl(doubles{1, 2});
  EXPECT_EQ(graph_text(exp(x)), "%0 = input : 2 x 1 var\n%1 = exp %0 : 2 x 1 var\n");
  EXPECT_THAT(kernel_source(sum(exp(x))), testing::AllOf(HasSubstr("__kernel"), HasSubstr("exp(")));
}

TEST_F(Arrays, GradientAndJacobianOfAFunction) {
  const Eigen::Vector2d at(2, 3);
  double value = 0;
  Eigen::VectorXd partials;
  gradient([](const auto& x) { return x(0) * x(0) * x(1); }, at, value, partials);
  EXPECT_EQ(value, 12);
  EXPECT_EQ(partials, Eigen::Vector2d(12, 4));

  Eigen::VectorXd values;
  Eigen::MatrixXd rows;
  jacobian([](const matrix_cl<var>& x) { return x * sum(x); }, at, values, rows);
  EXPECT_EQ(values, Eigen::Vector2d(10, 15));
  EXPECT_EQ(rows, (Eigen::Matrix2d() << 7, 2, 3, 8).finished());
}

/// A log density as stanc3 writes one for OpenCL, with `stan::math` as an alias.
namespace stan {
namespace math = ::stan_math_like;
}

TEST_F(Arrays, CodeInTheMannerOfStancRuns) {
  using local_scalar_t = stan::math::var;
  const stan::math::matrix_cl<double> x_opencl = stan::math::to_matrix_cl((Eigen::MatrixXd(2, 1) << 1, -2).finished());
  const stan::math::matrix_cl<int> y_opencl = stan::math::to_matrix_cl(std::vector<int>{1, 0});
  const local_scalar_t alpha = 0.0;
  const Eigen::Matrix<local_scalar_t, -1, 1> beta = Eigen::Matrix<local_scalar_t, -1, 1>::Constant(1, 0.0);
  const stan::math::var_value<stan::math::matrix_cl<double>> beta_opencl = stan::math::to_matrix_cl(beta);

  local_scalar_t lp(0.0);
  lp += stan::math::normal_lpdf<true>(beta_opencl, 1, 1);
  lp += stan::math::bernoulli_logit_glm_lpmf<true>(y_opencl, x_opencl, alpha, beta_opencl);
  lp.grad();
  EXPECT_DOUBLE_EQ(stan::math::value_of(lp), -0.5 - 2 * std::log(2.0));
  EXPECT_DOUBLE_EQ(beta(0).adj(), 1 + 0.5 + 1);
  EXPECT_EQ(alpha.adj(), 0);
}

}  // namespace
}  // namespace stan_math_like::test
