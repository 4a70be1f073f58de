// The functions that are more than one row, through the interface that C++ callers use.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "stan_math_like/fun/operators.hpp"
#include "stan_math_like/fun/reductions.hpp"
#include "stan_math_like/fun/views.hpp"
#include "stan_math_like/prob/distributions.hpp"
#include "stan_math_like/runtime/checks.hpp"
#include "stan_math_like/runtime/placement.hpp"
#include "test/prob/tables.hpp"

namespace stan_math_like::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;
using variables = std::vector<var>;
using wides = std::span<const wide>;

void expect_gradient(const point& at, const std::function<var(const variables&)>& model, definition::untyped reference,
                     double relative = 1e-11) {
  const definition expected(std::move(reference));
  const tape_scope tape;
  const variables p(at.begin(), at.end());
  const var result = model(p);
  result.grad();
  EXPECT_NEAR(result.val(), expected(at).rounded(), relative * std::fabs(result.val()));
  for (std::size_t i = 0; i < at.size(); ++i) {
    EXPECT_NEAR(p[i].adj(), expected.slope(at, i).rounded(), 10 * relative * std::fabs(p[i].adj()) + 1e-15)
        << "parameter " << i;
  }
}

variables slice(const variables& p, int first, int count) { return {p.begin() + first, p.begin() + first + count}; }
wide logistic_of(W x) { return 1 / (1 + exp(-x)); }

const std::vector<double> covariates{0.5, -1, 2, 0.1, 1.5, 0.3, -0.7, -40};
const std::vector<int> categories{1, 3, 2, 3};

matrix_cl<double> design() { return to_matrix(to_matrix_cl(covariates), 4, 2); }
wide predictor(int n, W first, W second) { return covariates[n] * first + covariates[4 + n] * second; }

wide sum_over_rows(const std::function<wide(int)>& term) { return term(0) + term(1) + term(2) + term(3); }

wide ordered_mass(int y, W eta, W first_cut, W second_cut, wide (*cdf)(W)) {
  if (y == 1) return cdf(first_cut - eta);
  return y == 3 ? cdf(eta - second_cut) : cdf(second_cut - eta) - cdf(first_cut - eta);
}

TEST(Glm, EachIsItsFamilyAtTheLinearPredictor) {
  const point at{0.3, -0.6, 0.2, 1.7};
  const std::vector<int> counts{0, 1, 1, 0};
  const auto eta = [](wides p, int n) { return p[0] + predictor(n, p[1], p[2]); };
  const auto flip = [&](wides p, int n) { return log(logistic_of((2 * counts[n] - 1) * eta(p, n))); };

  expect_gradient(
      at, [&](const variables& p) -> var { return bernoulli_logit_glm_lpmf(counts, design(), p[0], slice(p, 1, 2)); },
      [&](wides p) { return sum_over_rows([&](int n) { return flip(p, n); }); });
  expect_gradient(
      at, [&](const variables& p) -> var { return binomial_logit_glm_lpmf(counts, 1, design(), p[0], slice(p, 1, 2)); },
      [&](wides p) { return sum_over_rows([&](int n) { return flip(p, n); }); });
  expect_gradient(
      at, [&](const variables& p) -> var { return poisson_log_glm_lpmf(2, design(), p[0], slice(p, 1, 2)); },
      [&](wides p) { return sum_over_rows([&](int n) { return 2 * eta(p, n) - exp(eta(p, n)) - log(wide(2)); }); });
  expect_gradient(
      at,
      [&](const variables& p) -> var { return neg_binomial_2_log_glm_lpmf(1, design(), p[0], slice(p, 1, 2), p[3]); },
      [&](wides p) {
        return sum_over_rows([&](int n) { return eta(p, n) - (p[3] + 1) * log1p(exp(eta(p, n)) / p[3]); });
      });
  expect_gradient(
      at,
      [&](const variables& p) -> var {
        return normal_id_glm_lpdf<true>(counts, row(design(), 2), p[0], slice(p, 1, 2), p[3]);
      },
      [&](wides p) {
        return sum_over_rows([&](int n) { return -pow((counts[n] - eta(p, 1)) / p[3], 2) / 2 - log(p[3]); });
      });
}

TEST(Glm, WithNoColumnsKeepsTheInterceptAndWithNoRowsIsZero) {
  const std::vector<double> none;
  EXPECT_DOUBLE_EQ(poisson_log_glm_lpmf(1, matrix_cl<double>(3, 0), 0.5, none).val(), 3 * (0.5 - std::exp(0.5)));
  EXPECT_EQ(poisson_log_glm_lpmf(std::vector<int>{}, matrix_cl<double>(0, 2), 0.5, std::vector{1.0, 2.0}).val(), 0);
}

TEST(Glm, NamesItselfWhenItRefuses) {
  const std::vector<double> beta{1, 2};
  EXPECT_THAT([&] { bernoulli_logit_glm_lpmf(1, design(), 0.0, covariates); },
              ThrowsMessage<std::invalid_argument>(HasSubstr("bernoulli_logit_glm_lpmf: the rows of beta (8)")));
  EXPECT_THAT([&] { bernoulli_logit_glm_lpmf(categories, design(), 0.0, beta).val(); },
              ThrowsMessage<std::domain_error>(HasSubstr("bernoulli_logit_glm_lpmf: y[2] is 3")));
}

TEST(Propto, KeepsTheConstantsThatStanKeeps) {
  const tape_scope tape;
  const var one = 1.0;
  const double half_log_two_pi = 0.5 * std::log(2 * std::numbers::pi);
  EXPECT_EQ(normal_lpdf<true>(1.0, 0.0, 2.0), 0);
  EXPECT_DOUBLE_EQ(normal_lpdf<true>(one, 0, 2).val(), -0.125);
  EXPECT_DOUBLE_EQ(lognormal_lpdf<true>(one, 0, 2).val(), -half_log_two_pi);
  EXPECT_DOUBLE_EQ(student_t_lpdf<true>(0, one, 0, 2).val(), -0.5 * std::log(std::numbers::pi));
  EXPECT_DOUBLE_EQ(neg_binomial_2_lpmf<true>(3, one, 2.0).val(), -2 * std::log(1.5) - 3 * std::log(3));
  EXPECT_DOUBLE_EQ(
      neg_binomial_2_log_glm_lpmf<true>(3, matrix_cl<double>(1, 1), one - 1.0, std::vector{0.0}, 2.0).val(),
      -5 * std::log(3));
}

TEST(Categorical, SharedOrOwnRowsMatchTheDefinition) {
  const auto log_share = [](W a, W b, W c, int y) {
    return (y == 1 ? a : y == 2 ? b : c) - log(exp(a) + exp(b) + exp(c));
  };
  const auto shared = [&](wides p) {
    return sum_over_rows([&](int n) { return log_share(p[0], p[1], p[2], categories[n]); });
  };
  expect_gradient(
      {0.3, -900, 1.2}, [](const variables& p) -> var { return categorical_logit_lpmf(categories, p); }, shared);
  expect_gradient(
      {0.3, -2, 1.2}, [](const variables& p) -> var { return categorical_lpmf(categories, softmax(p)); }, shared);
  expect_gradient(
      {0.3, -2, 1.2}, [](const variables& p) -> var { return categorical_logit_lpmf(2, p); },
      [&](wides p) { return log_share(p[0], p[1], p[2], 2); });
  expect_gradient(
      {0.3, -2, 1.2, 0.5, 0.1, -0.4, 0.2, 0.9, -0.1},
      [](const variables& p) -> var {
        return categorical_logit_glm_lpmf(categories, design(), slice(p, 0, 3),
                                          to_matrix(to_matrix_cl(slice(p, 3, 6)), 2, 3));
      },
      [&](wides p) {
        return sum_over_rows([&](int n) {
          const auto eta = [&](int k) { return p[k] + predictor(n, p[3 + 2 * k], p[4 + 2 * k]); };
          return log_share(eta(0), eta(1), eta(2), categories[n]);
        });
      });
}

TEST(Ordered, MatchesTheDefinitionFarIntoTheTails) {
  const auto with_link = [](wide (*cdf)(W)) {
    return [cdf](wides p) {
      return sum_over_rows(
          [&](int n) { return log(ordered_mass(categories[n], predictor(n, p[0], p[1]), p[2], p[3], cdf)); });
    };
  };
  for (const point& at : {point{0.4, 0.6, -0.5, 1.1}, point{9, 0.1, -1, 0.2}, point{-4, -0.2, 0, 0.001}}) {
    expect_gradient(
        at,
        [](const variables& p) -> var {
          return ordered_logistic_glm_lpmf(categories, design(), slice(p, 0, 2), slice(p, 2, 2));
        },
        with_link(logistic_of));
    expect_gradient(
        at,
        [](const variables& p) -> var {
          return ordered_logistic_lpmf(categories, design() * to_matrix_cl(slice(p, 0, 2)),
                                       colwise_broadcast(to_row_vector(slice(p, 2, 2)), 4));
        },
        with_link(logistic_of));
    expect_gradient(
        at,
        [](const variables& p) -> var {
          return ordered_probit_lpmf(categories, design() * to_matrix_cl(slice(p, 0, 2)), slice(p, 2, 2));
        },
        with_link(normal_cdf_of));
  }
}

TEST(Categorical, RefusesBadParametersUnlessMaskedOut) {
  const auto refusal = [](const char* text) { return ThrowsMessage<std::domain_error>(HasSubstr(text)); };
  const std::vector<double> halves{0.5, 0.5};
  const std::vector<double> falling{1.5, -0.5};
  EXPECT_THAT([&] { categorical_lpmf(categories, halves).val(); }, refusal("categorical_lpmf: y[2] is 3"));
  EXPECT_THAT([&] { categorical_lpmf(1, covariates).val(); }, refusal("the sum of the simplex theta is"));
  EXPECT_THAT([&] { categorical_lpmf(1, falling).val(); }, refusal("theta[2] is -0.5"));
  EXPECT_THAT([&] { ordered_probit_lpmf(1, 0.0, falling).val(); },
              refusal("c[1] is 1.5, but must be less than the next"));

  const auto under_mask = [&](const std::vector<int>& mask) {
    const detail::mask_scope scope(detail::lower(mask));
    ordered_logistic_lpmf(categories, 0.0, design());
    detail::settle_checks();
  };
  EXPECT_NO_THROW(under_mask({1, 1, 0, 0}));
  EXPECT_THROW(under_mask({1, 1, 1, 0}), std::domain_error);
}

TEST(Categorical, DrawsFollowTheMasses) {
  constexpr int count = 20000;
  rng source(3);
  const auto expect_middle_share = [&](double share, const std::function<int()>& draw) {
    double found = 0;
    for (int n = 0; n < count; ++n) found += draw() == 2 ? 1.0 / count : 0;
    EXPECT_NEAR(found, share, 4 * std::sqrt(share * (1 - share) / count));
  };
  const matrix_cl<double> theta = to_matrix_cl(std::vector{0.2, 0.7, 0.0, 0.1});
  const matrix_cl<double> cuts = to_matrix_cl(std::vector{0.5, 1.5});
  expect_middle_share(0.7, [&] { return categorical_rng(theta, source); });
  expect_middle_share(1 / (1 + std::exp(-1)), [&] { return categorical_logit_rng(cuts, source); });
  expect_middle_share(1 / (1 + std::exp(-1)) - 0.5, [&] { return ordered_logistic_rng(0.5, cuts, source); });
  expect_middle_share(std::erf(1 / std::sqrt(2)) / 2, [&] { return ordered_probit_rng(0.5, cuts, source); });
}

TEST(Draws, OfArraysGiveOneVariatePerElement) {
  rng source(3);
  EXPECT_EQ(binomial_rng(std::vector{3, 0, 8}, 1.0, source), (std::vector{3, 0, 8}));
  EXPECT_EQ(bernoulli_logit_glm_rng(design(), 0.0, std::vector{1e4, 0.0}, source), (std::vector{1, 0, 1, 1}));
  EXPECT_THROW(normal_rng(covariates, categories, source), std::invalid_argument);
  EXPECT_THAT([&] { poisson_rng(2e9, source); }, ThrowsMessage<std::domain_error>(HasSubstr("poisson_rng")));
}

TEST(Cdf, OfAnArrayIsTheProduct) {
  expect_gradient(
      {0.3, 2}, [](const variables& p) -> var { return logistic_cdf(categories, p[0], p[1]); },
      [](wides p) {
        return exp(sum_over_rows([&](int n) { return log(logistic_of((categories[n] - p[0]) / p[1])); }));
      });
}

/// The terms of the long-time series, with their rates of decay, for the arguments y, alpha, tau, beta and delta.
wide wiener_series(wides x, bool integrated) {
  const wide time = x[0] - x[2];
  wide sum = 0;
  for (int k = 1; k == 1 || pow(k * wide_pi() / x[1], 2) * time < 150; ++k) {
    const wide rate = (x[4] * x[4] + pow(k * wide_pi() / x[1], 2)) / 2;
    sum = sum + k * sin(k * wide_pi() * (1 - x[3])) * exp(-rate * time) / (integrated ? rate : 1);
  }
  return wide_pi() / (x[1] * x[1]) * exp(x[4] * x[1] * (1 - x[3])) * sum;
}

TEST(Wiener, DensityAndTailsMatchTheSeries) {
  for (const point& at : {point{0.9, 1.5, 0.2, 0.4, 0.8}, point{4, 1.1, 0.3, 0.7, -2}, point{0.25, 2, 0.2, 0.5, 3}}) {
    expect_gradient(
        at, [](const variables& p) { return wiener_lpdf(p[0], p[1], p[2], p[3], p[4]); },
        [](wides x) { return log(wiener_series(x, false)); });
    expect_gradient(
        at, [](const variables& p) { return wiener_lccdf_unnorm(p[0], p[1], p[2], p[3], p[4]); },
        [](wides x) { return log(wiener_series(x, true)); }, 1e-6);
  }
  for (const point& at : {point{0.9, 1.5, 0.2, 0.4, 0.8}, point{0.25, 2, 0.2, 0.5, 3}}) {
    expect_gradient(
        at, [](const variables& p) -> var { return wiener_lcdf_unnorm(slice(p, 0, 1), p[1], p[2], p[3], p[4]); },
        [](wides x) { return log(expm1(-2 * x[4] * x[1] * x[3]) / expm1(-2 * x[4] * x[1]) - wiener_series(x, true)); },
        1e-8);
  }
  EXPECT_THROW(wiener_lpdf(0.1, 1.0, 0.2, 0.5, 0.0), std::domain_error);
}

TEST(Wiener, EachSpreadIsAnAverageOverItsParameter) {
  for (const bool tail : {false, true}) {
    const auto model = [tail](var sv, var sw, var st) {
      return tail ? wiener_lccdf_unnorm(1.4, 1.2, 0.2, 0.4, 0.8, sv, sw, st)
                  : wiener_lpdf(1.4, 1.2, 0.2, 0.4, 0.8, sv, sw, st, 1e-4);
    };
    const auto at = [tail](W tau, W beta, W delta) {
      return wiener_series(std::vector<wide>{1.4, 1.2, tau, beta, delta}, tail);
    };
    const var none;
    expect_gradient(
        {0.5}, [&](const variables& p) { return model(p[0], none, none); },
        [&](wides p) {
          return log(integral([&](W z) { return at(0.2, 0.4, 0.8 + p[0] * z) * exp(-z * z / 2); }, -8, 8, 2) /
                     sqrt(2 * wide_pi()));
        },
        1e-8);
    expect_gradient(
        {0.3}, [&](const variables& p) { return model(none, p[0], none); },
        [&](wides p) { return log(integral([&](W u) { return at(0.2, 0.4 + p[0] * u, 0.8); }, -0.5, 0.5)); }, 1e-8);
    expect_gradient(
        {0.3}, [&](const variables& p) { return model(none, none, p[0]); },
        [&](wides p) { return log(integral([&](W u) { return at(0.2 + p[0] * u, 0.4, 0.8); }, 0, 1)); }, 1e-8);
  }
}

TEST(Wiener, TailsAddUpToTheChanceOfReachingTheBoundary) {
  for (const double delay_spread : {0.2, 2.0}) {
    const double below = std::exp(wiener_lcdf_unnorm(0.9, 1.5, 0.2, 0.4, 0.0, 0.0, 0.3, delay_spread));
    EXPECT_NEAR(below + std::exp(wiener_lccdf_unnorm(0.9, 1.5, 0.2, 0.4, 0.0, 0.0, 0.3, delay_spread)), 0.4, 1e-8);
  }
}

TEST(Hypergeometric, GeneralSeriesMatchesClosedForms) {
  expect_gradient(
      {1.3, -0.6}, [](const variables& p) { return hypergeometric_pFq(slice(p, 0, 1), variables{}, p[1]); },
      [](wides p) { return pow(1 - p[1], -p[0]); });
  expect_gradient(
      {-2, 0.6}, [](const variables& p) { return hypergeometric_pFq(slice(p, 0, 1), variables{}, p[1]); },
      [](wides p) { return pow(1 - p[1], -p[0]); });
  expect_gradient(
      {0.4, -1}, [](const variables& p) { return hypergeometric_pFq(slice(p, 0, 1), variables{}, p[1]); },
      [](wides p) { return pow(1 - p[1], -p[0]); }, 1e-9);

  const auto gauss = [](wides p) {
    return tgamma(p[2]) * tgamma(p[2] - p[0] - p[1]) / (tgamma(p[2] - p[0]) * tgamma(p[2] - p[1]));
  };
  expect_gradient(
      {0.7, 1.2, 2.4}, [](const variables& p) { return hypergeometric_2F1(p[0], p[1], p[2], 1); }, gauss);
  expect_gradient(
      {0.7, 1.2, 2.4},
      [](const variables& p) {
        return hypergeometric_3F2(variables{p[0], p[1], p[1]}, variables{p[1], p[2]}, 1);
      },
      gauss, 1e-10);
  EXPECT_THROW(hypergeometric_pFq(covariates, categories, not_a_number), std::domain_error);
  EXPECT_THROW(hypergeometric_pFq(categories, std::vector{2.0}, 0.5), std::domain_error);
  EXPECT_THROW(hypergeometric_pFq(std::vector{1.0}, std::vector{2.0}, -60), std::domain_error);
}

TEST(Pow, IsExactWhereTheResultIsAWholeNumber) {
  EXPECT_EQ(stan_math_like::pow(2, 3), 8);
  EXPECT_EQ(stan_math_like::pow(10, 22), 1e22);
  EXPECT_EQ(stan_math_like::pow(9, 1.5), 27);
}

struct half_normal_family : on_positive_line {
  static constexpr std::string_view name = "half_normal";
  static constexpr std::tuple arguments{nonnegative("y"), positive("sigma")};
  static terms log_density(sym y, sym sigma) {
    return {-0.5 * square(y * inv(sigma)), -log(sigma), 0.5 * std::log(2 / std::numbers::pi)};
  }
};

TEST(Family, OfTheManualWorksOutsideTheLibrary) {
  expect_gradient(
      {1.5}, [](const variables& p) -> var { return sum_log_density<half_normal_family>(categories, p[0]); },
      [](wides p) {
        return sum_over_rows(
            [&](int n) { return log(2 / (p[0] * sqrt(2 * wide_pi()))) - pow(categories[n] / p[0], 2) / 2; });
      });
}

std::vector<double> values_of(const matrix_cl<double>& x) { return from_matrix_cl<std::vector<double>>(x); }

void expect_moments(const matrix_cl<double>& x, double expected_mean, double expected_variance) {
  EXPECT_NEAR(mean(x).val(), expected_mean, 4 * std::sqrt(expected_variance / x.size()));
  EXPECT_NEAR(variance(x).val(), expected_variance, 0.04 * expected_variance);
}

TEST(CounterRng, DrawsHaveTheirMoments) {
  constexpr int count = 40000;
  counter_rng random(5);
  expect_moments(random.std_uniform(count), 0.5, 1.0 / 12);
  expect_moments(elt_multiply(random.std_normal(count), random.std_normal(count) + 3.0), 0, 10);
  expect_moments(random.uniform(rep_vector(-1.0, count), 5), 2, 3);
  expect_moments(log(random.lognormal(0.5, rep_vector(2.0, count))), 0.5, 4);
  expect_moments(random.bernoulli(rep_vector(0.3, count)), 0.3, 0.21);
  for (const double rate : {0.0, 0.7, 9.9, 10.0, 1e6})
    expect_moments(random.poisson(rep_vector(rate, count)), rate, rate);
  EXPECT_THROW(random.normal(covariates, -1.0).eval(), std::domain_error);
}

TEST(CounterRng, UniformStreamDependsOnTheSeedAndNotOnTheSide) {
  const std::vector<double> on_host = values_of(counter_rng(5).std_uniform(37));
  EXPECT_NE(on_host, values_of(counter_rng(6).std_uniform(37)));
  const detail::side_scope device(detail::side::device);
  EXPECT_EQ(on_host, values_of(counter_rng(5).std_uniform(37)));
}

// With q = normal(mu, sigma) and p = normal(1, 2), the bound is -((mu - 1)^2 + sigma^2) / 8 + log(sigma) + a constant.
TEST(CounterRng, ReparameterisedElboHasTheExactGradientOnAverage) {
  constexpr int count = 40000;
  for (const detail::side side : {detail::side::host, detail::side::device}) {
    const detail::side_scope placed(side);
    const tape_scope tape;
    const var mu = -0.6;
    const var sigma = 0.8;
    const auto z = counter_rng(5).normal(rep_vector(mu, count), sigma);
    const var bound = (normal_lpdf(z, 1, 2) - normal_lpdf(z, mu, sigma)) / count;
    bound.grad();
    EXPECT_NEAR(mu.adj(), 1.6 / 4, 0.004);
    EXPECT_NEAR(sigma.adj(), -0.8 / 4 + 1 / 0.8, 0.01);
  }
}

}  // namespace
}  // namespace stan_math_like::testing
