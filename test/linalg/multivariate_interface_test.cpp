// The multivariate distributions as C++ programs call them. Expected densities are SciPy's, LKJ's constant is by
// quadrature, and gradients and moments are closed forms.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "stan_math_like/fun/operators.hpp"
#include "stan_math_like/multivariate.hpp"

namespace stan_math_like::interface_test {
namespace {

using doubles = std::vector<double>;
using testing::DoubleNear;
using testing::HasSubstr;
using testing::Pointwise;
using testing::ThrowsMessage;

class MultivariateInterface : public testing::Test {
 protected:
  static Eigen::MatrixXd square_of(const doubles& x) { return Eigen::Map<const Eigen::MatrixXd>(x.data(), 3, 3); }

  const Eigen::MatrixXd s = square_of({2, 0.3, -0.4, 0.3, 1, 0.2, -0.4, 0.2, 1.5});
  const Eigen::MatrixXd w = square_of({1, -0.2, 0.1, -0.2, 3, 0.5, 0.1, 0.5, 0.8});
  const matrix_cl<double> factor = cholesky_decompose(s);
  const std::vector<doubles> y{{0.5, -1, 2}, {1, 0.2, -0.3}};
  const doubles mu{0.1, 0.2, -0.7};
  const doubles theta{0.2, 0.5, 0.3};
  const doubles alpha{0.7, 2, 3.5};
  const std::vector<int> counts{3, 0, 4};
  const tape_scope tape;
  rng source{5};
};

TEST_F(MultivariateInterface, DensitiesTakeStanMathsArguments) {
  EXPECT_NEAR(multi_normal_lpdf(y, mu, s), -11.29892612585, 1e-10);
  EXPECT_NEAR(multi_normal_cholesky_lpdf(to_matrix_cl(mu), y, factor), -11.29892612585, 1e-10);
  EXPECT_NEAR(multi_normal_prec_lpdf(y, Eigen::RowVector3d(0.1, 0.2, -0.7), s), -10.47650526756, 1e-10);
  EXPECT_NEAR(multi_student_t_lpdf(y, 4.5, mu, s), -10.82749655514, 1e-10);
  EXPECT_NEAR(multi_student_t_cholesky_lpdf(y, 4.5, mu, factor), -10.82749655514, 1e-10);
  EXPECT_NEAR(dirichlet_lpdf(theta, alpha), 0.450210121314, 1e-10);
  EXPECT_NEAR(multinomial_lpmf(counts, theta), -6.088856893117, 1e-10);
  EXPECT_NEAR(multinomial_logit_lpmf(to_matrix_cl(counts), mu), -6.209647184209, 1e-10);
  EXPECT_NEAR(dirichlet_multinomial_lpmf(counts, alpha), -4.305761630694, 1e-10);

  Eigen::MatrixXd correlation = s;
  for (int i = 0; i < 9; ++i) correlation(i) /= std::sqrt(s(i % 3, i % 3) * s(i / 3, i / 3));
  EXPECT_NEAR(lkj_corr_lpdf(correlation, 4.5), 0.03479045578, 1e-8);
  EXPECT_NEAR(lkj_corr_cholesky_lpdf(cholesky_decompose(correlation), 4.5), 0.01176848653, 1e-8);

  constexpr double jacobian = 2.985327154171;
  EXPECT_NEAR(wishart_lpdf(w, 4.5, s), -10.47721958614, 1e-10);
  EXPECT_NEAR(wishart_cholesky_lpdf(cholesky_decompose(w), 4.5, factor), -10.47721958614 + jacobian, 1e-10);
  EXPECT_NEAR(inv_wishart_lpdf(w, 4.5, s), -9.657804152152, 1e-10);
  EXPECT_NEAR(inv_wishart_cholesky_lpdf(cholesky_decompose(w), 4.5, factor), -9.657804152152 + jacobian, 1e-10);
}

TEST_F(MultivariateInterface, GradientsReachEachKindOfOperandAndProptoDropsTheRest) {
  const std::vector<std::vector<var>> points{{var(1.0), var(2.0)}, {var(3.0), var(-2.0)}};
  const matrix_cl<var> half = to_matrix_cl(doubles{0.5, 0});
  const var density = multi_normal_lpdf<true>(points, 2 * half, Eigen::MatrixXd(Eigen::Vector2d(4, 2).asDiagonal()));
  EXPECT_NEAR(density.val(), -0.5 * (0 + 2 + 1 + 2), 1e-14);
  density.grad();
  EXPECT_NEAR(points[1][0].adj(), -0.5, 1e-14);
  EXPECT_NEAR(points[0][1].adj(), -1, 1e-14);
  EXPECT_THAT(from_matrix_cl<doubles>(half.adj()), Pointwise(DoubleNear(1e-14), doubles{1, 0}));
  EXPECT_EQ(multi_normal_lpdf<true>(y, mu, s), 0);

  // In one dimension the Wishart is a chi-square, whose log density has the slope (nu / 2 - 1) / y - 1 / 2.
  const matrix_cl<var> variate = to_matrix_cl(doubles{2});
  wishart_lpdf<true>(variate, 7, doubles{1}).grad();
  EXPECT_NEAR(from_matrix_cl<doubles>(variate.adj())[0], 0.75, 1e-14);
}

TEST_F(MultivariateInterface, DrawsOfEachSpreadHaveItsCovariance) {
  const std::vector<doubles> centres(4000, mu);
  const auto expect_covariance = [&](const std::vector<Eigen::VectorXd>& draws, double times) {
    ASSERT_EQ(draws.size(), centres.size());
    for (int i = 0; i < 9; ++i) {
      double sum = 0;
      for (const Eigen::VectorXd& x : draws) sum += (x(i % 3) - mu[i % 3]) * (x(i / 3) - mu[i / 3]);
      EXPECT_NEAR(sum / 4000 / times, s(i), 0.12 * std::sqrt(s(i % 3, i % 3) * s(i / 3, i / 3))) << i;
    }
  };
  expect_covariance(multi_normal_rng(centres, s, source), 1);
  expect_covariance(multi_normal_cholesky_rng(centres, factor, source), 1);
  expect_covariance(multi_normal_prec_rng(centres, inverse_spd(s), source), 1);
  expect_covariance(multi_student_t_rng(12, centres, s, source), 1.2);
  expect_covariance(multi_student_t_cholesky_rng(12, centres, factor, source), 1.2);
}

TEST_F(MultivariateInterface, DrawsLieInTheirSupports) {
  EXPECT_EQ(multi_normal_rng(mu, s, source).size(), 3);
  EXPECT_NEAR(dirichlet_rng(alpha, source).sum(), 1, 1e-14);
  EXPECT_THAT(multinomial_rng(doubles{0, 1, 0}, 9, source), testing::ElementsAre(0, 9, 0));
  EXPECT_THAT(multinomial_logit_rng(doubles{-50, 50}, 9, source), testing::ElementsAre(0, 9));
  EXPECT_THAT(dirichlet_multinomial_rng(doubles{1e9, 1e-3}, 9, source), testing::ElementsAre(9, 0));
  // A density refuses what is outside its support.
  EXPECT_TRUE(std::isfinite(lkj_corr_lpdf(lkj_corr_rng(4, 2, source), 2)));
  EXPECT_TRUE(std::isfinite(lkj_corr_cholesky_lpdf(lkj_corr_cholesky_rng(4, 2, source), 2)));
  EXPECT_TRUE(std::isfinite(wishart_lpdf(wishart_rng(5, s, source), 5, s)));
  EXPECT_TRUE(std::isfinite(wishart_cholesky_lpdf(wishart_cholesky_rng(5, factor, source), 5, factor)));
  EXPECT_TRUE(std::isfinite(inv_wishart_lpdf(inv_wishart_rng(5, s, source), 5, s)));
  EXPECT_TRUE(std::isfinite(inv_wishart_cholesky_lpdf(inv_wishart_cholesky_rng(5, factor, source), 5, factor)));
}

TEST_F(MultivariateInterface, WrongShapesAreRefusedByName) {
  EXPECT_THAT([&] { multi_normal_lpdf(w, mu, s); },
              ThrowsMessage<std::invalid_argument>(HasSubstr("multi_normal_lpdf: a matrix of 3 by 3")));
  const std::vector<doubles> ragged{{0.5, 0.5}, {1}};
  EXPECT_THAT([&] { dirichlet_lpdf(ragged, alpha); },
              ThrowsMessage<std::invalid_argument>(HasSubstr("dirichlet_lpdf: the first vector of an array (2)")));
}

}  // namespace
}  // namespace stan_math_like::interface_test
