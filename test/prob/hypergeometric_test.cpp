// Hypergeometric functions where the plain series fails. Expected values are mpmath's, at 70 digits.
#include "stan_math_like/fun/hypergeometric.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <stdexcept>
#include <utility>
#include <vector>

#include "stan_math_like/fun/reductions.hpp"
#include "test/common/check_function.hpp"

namespace stan_math_like::testing {
namespace {

void expect_series_value(const known_value& known, auto function, double relative) {
  SCOPED_TRACE(known.value);
  const tape_scope tape;
  const std::vector<var> x(known.at.begin(), known.at.end());
  const var result = function(x);
  result.grad();
  EXPECT_NEAR(result.val(), known.value, relative * std::fabs(known.value));
  for (std::size_t i = 0; i < x.size(); ++i) {
    EXPECT_NEAR(x[i].adj(), known.slopes[i], 100 * relative * std::fabs(known.slopes[i])) << i;
  }
}

TEST(HypergeometricRange, GaussTakesASeriesThatDoesNotCancel) {
  const std::vector<known_value> points{
      {{1.5, 0.3, 2.2, -0.4},
       0.9314856970208796,
       {-0.04113530626784751, -0.2193586073922311, 0.027631348602922, 0.1445204517717124}},
      {{2.7, 99.5, 3.7, -5},
       2.295631000632782e-7,
       {-1.549199119411804e-6, -6.347715763318666e-9, 3.991437295072536e-7, 1.239640740341703e-7}},
      {{99.5, 2.7, 3.7, -5},
       2.295631000632782e-7,
       {-6.347715763318666e-9, -1.549199119411804e-6, 3.991437295072536e-7, 1.239640740341703e-7}},
      {{2.5, 1000.5, 3.5, -5},
       1.885860025408265e-9,
       {-1.714511554274052e-8, -4.720552822375587e-12, 3.168000858970611e-9, 9.429300127041327e-10}},
      {{-40.5, 30.2, 1.5, -0.7},
       2.117119558061414e+22,
       {-1.936088513546954e+22, 1.263553741454611e+22, -6.75115375572971e+22, -7.356137081047357e+23}},
      {{-50, 1.5, 3, 0.6},
       0.01291357440508453,
       {3.717185352604687e-4, -0.04353795098016303, 0.01081523448559157, -0.03173641947627221}},
      {{-30.5, 2.5, 4, 0.9},
       0.001429673105866933,
       {1.089709494478085e-4, -0.004719543306732457, 0.0016218295528871, -0.003899352850139887}},
      {{1e-20, 200, 1.5, 0.5},
       5.121682031478186e+36,
       {5.121682031478186e+56, 3.511224576830595e+36, -2.687146638784959e+37, 2.017784275079648e+39}},
      {{1, 1.5, -60.5, 0.6},
       -4.592761800350415e+14,
       {-2.583641188178124e+15, -2.303259929993983e+15, 1.973772771636395e+14, -1.194118068091111e+17}},
      {{1.5, 2, 16, 0.9999999},
       1.244444411980678,
       {0.1917365960471315, 0.1464990122703419, -0.01988477032088209, 0.3246376579710162}},
  };
  for (const known_value& known : points) {
    expect_series_value(
        known, [](const auto& x) { return hypergeometric_2F1(x[0], x[1], x[2], x[3]); }, 1e-12);
    expect_series_value(
        known, [](const auto& x) -> var { return mean(hypergeometric_2F1(x[0], x[1], x[2], std::vector(40, x[3]))); },
        1e-12);
  }
}

TEST(HypergeometricRange, GaussKeepsItsRootsAndItsSumAtOne) {
  EXPECT_NEAR(hypergeometric_2F1(-1.0, 3.0, 1.0, 1.0 / 3), 0, 1e-15);
  EXPECT_EQ(hypergeometric_2F1(-2.0, 1.0, 1.0, 1.0), 0);
  // (c - 1) / (c - 1 - b), and Chu and Vandermonde's (c - b)_n / (c)_n.
  EXPECT_NEAR(hypergeometric_2F1(1.0, 2e11, 1e12 + 1, 1.0), 1.25, 1e-14);
  EXPECT_NEAR(hypergeometric_2F1(-99.0, 1.0, 2.0, 1.0), 0.01, 1e-14);
}

TEST(HypergeometricRange, GaussDistrustsTermsThatUnderflowBeforeTheyGrow) {
  EXPECT_NEAR(hypergeometric_2F1(1.0, 1.5, -2000.5, 0.55), -2.837772723821553e180, 1e170);
}

TEST(HypergeometricRange, GaussRefusesWhatItCannotSum) {
  const auto refusal =
      ::testing::ThrowsMessage<std::domain_error>(::testing::HasSubstr("where the series can be summed accurately"));
  EXPECT_THAT([] { hypergeometric_2F1(80.3, 90.7, 1.5, -2.0); }, refusal);
  EXPECT_THAT([] { hypergeometric_2F1(900.0, 800.0, 1.5, 0.9); }, refusal);
  EXPECT_THAT([] { hypergeometric_2F1(1.2, 1.4, -2000.5, 0.55); }, refusal);
  EXPECT_THAT([] { return static_cast<double>(sum(hypergeometric_2F1(80.3, 90.7, 1.5, std::vector(40, -2.0)))); },
              refusal);
}

TEST(HypergeometricRange, TheGeneralSeriesOutlastsSmallTermsAndMildCancellation) {
  const std::vector<std::pair<int, known_value>> points{
      {1, {{1, 2, -12}, 0.08333282131563722, {-0.247518921559881, 0.07567484372570862, 0.006943889758606991}}},
      {3,
       {{1e-20, 150, 40, 2, 3, 0.3},
        4.984425187400466e+27,
        {4.984425187400467e+47, 2.550450086879788e+27, 6.27804079479048e+27, -2.089791015988029e+28,
         -1.845507571408499e+28, 1.66345898647114e+30}}},
      {3,
       {{5.5, 6.5, 4.5, 1.5, 2.5, -0.6},
        -0.00225097679950607,
        {-0.00800828331456056, -0.006487992476316984, -0.0101934588981441, 0.02187118544283282, 0.01742769305278182,
         0.04495299305689142}}},
      {0, {{-60.5, 900}, -2.929406451081712e+20, {-4.724592812866949e+20, -2.395234242185731e+19}}},
  };
  for (const auto& [above, known] : points) {
    const auto function = [above = above](const std::vector<var>& x) {
      return hypergeometric_pFq(std::vector(x.begin(), x.begin() + above), std::vector(x.begin() + above, x.end() - 1),
                                x.back());
    };
    expect_series_value(known, function, 1e-9);
  }
}

TEST(HypergeometricRange, TheGeneralSeriesRefusesWhatItCannotSum) {
  const std::vector<double> none;
  EXPECT_THROW(hypergeometric_pFq(none, none, -40.0), std::domain_error);
  EXPECT_THROW(hypergeometric_pFq(none, none, 800.0), std::domain_error);
  EXPECT_THROW(hypergeometric_3F2(std::vector{60.0, 50.0, 1.5}, std::vector{2.0, 3.0}, -0.9), std::domain_error);
}

}  // namespace
}  // namespace stan_math_like::testing
