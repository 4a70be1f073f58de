// The coordinates in which the automatic warm-up samples a hierarchical model.
#include "stan_math_like/samplers/centring.hpp"

#include <gmock/gmock.h>

#include "stan_math_like/model/vectors.hpp"
#include "stan_math_like/samplers/funnel_guard.hpp"
#include "test/infer/awkward_models.hpp"

namespace stan_math_like::detail::test {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::Pointwise;

const std::vector<double> somewhere{0.3, -0.7, 1.1, -0.4, 0.9};

std::vector<double> nudged(std::vector<double> point, std::size_t i, double amount) {
  point[i] += amount;
  return point;
}

void expect_gradient_of_value(const model& target, const std::vector<double>& point) {
  std::vector<double> gradient(point.size());
  target.log_density(point, gradient, {});
  for (std::size_t i = 0; i < point.size(); ++i) {
    const double rise =
        target.log_density(nudged(point, i, 1e-5), {}, {}) - target.log_density(nudged(point, i, -1e-5), {}, {});
    EXPECT_NEAR(gradient[i], rise / 2e-5, 1e-6) << i;
  }
}

TEST(Hierarchy, HasEachPriorsLocationAndScaleAfterThoseThatItReads) {
  const std::vector<nested_coordinate> found = find_hierarchy(funnel_model(), somewhere);
  ASSERT_EQ(found.size(), 3U);
  EXPECT_EQ(found[2].coordinate, 4U);
  EXPECT_EQ(found[2].level, 1U);
  EXPECT_NEAR(found[2].location.constant, 1, 1e-9);
  EXPECT_THAT(found[2].location.terms, ElementsAre(FieldsAre(2, DoubleNear(2, 1e-9))));
  EXPECT_THAT(found[2].log_scale.terms, ElementsAre(FieldsAre(1, DoubleNear(0.5, 1e-9))));
}

TEST(Centring, TheDensityHasTheMapsJacobianAndTheGradientIsItsOwn) {
  const funnel_model plain;
  centred_model target(plain);
  const std::vector<centring_choice> choices{{2, 0.5, {0.3, 0.2}}, {3, 4, {-1, 4}}, {4, 0, {}}};
  target.map = {find_hierarchy(plain, somewhere), choices};
  expect_gradient_of_value(target, somewhere);

  std::vector<double> x(5), moved(5);
  target.map.to_model(somewhere, x);
  EXPECT_THAT(target.map.from_model(x), Pointwise(DoubleNear(1e-12), somewhere));
  double determinant = 1;
  for (std::size_t i = 0; i < x.size(); ++i) {
    target.map.to_model(nudged(somewhere, i, 1e-3), moved);
    determinant *= (moved[i] - x[i]) / 1e-3;
    for (std::size_t k = 0; k < i; ++k) EXPECT_EQ(moved[k], x[k]) << "the map is not triangular";
  }
  EXPECT_NEAR(target.log_density(somewhere, {}, {}), plain.log_density(x, {}, {}) + std::log(determinant), 1e-9);
}

// Draws of s and m as they come, and of two effects given them and one normal observation each.
TEST(Centring, FindsTheDatasPrecisionAndLeavesAPinnedEffectAlone) {
  const std::vector<nested_coordinate> hierarchy{{2, {0, {{0, 1}}}, {0, {{1, 1}}}}, {3, {0, {{0, 1}}}, {0, {{1, 1}}}}};
  const double precisions[] = {4, 1e6}, seen = 1.5;
  rng random(1);
  std::vector<density_point> draws(200, {std::vector<double>(4), std::vector<double>(4)});
  for (auto& [x, gradient, density] : draws) {
    fill_standard_normal(x, random);
    for (const std::size_t i : {0, 1}) gradient[i] = -x[i];
    const double prior = std::exp(-2 * x[1]);
    for (const std::size_t i : {2, 3}) {
      const double both = prior + precisions[i - 2], offset = x[i] / std::sqrt(both);
      x[i] = (prior * x[0] + precisions[i - 2] * seen) / both + offset;
      gradient[i] = -both * offset;
      gradient[0] += prior * (x[i] - x[0]);
      gradient[1] += prior * (x[i] - x[0]) * (x[i] - x[0]) - 1;
    }
  }
  EXPECT_THAT(centring::fitted(hierarchy, draws).choices(),
              ElementsAre(FieldsAre(2, 4, FieldsAre(DoubleNear(4 * seen, 1e-9), DoubleNear(0, 1e-9)))));
}

TEST(FunnelGuard, FallsIntoTheNeckWhereTheModelRises) {
  const funnel_model plain;
  const funnel_guard guard(plain, find_hierarchy(plain, somewhere));
  expect_gradient_of_value(guard, somewhere);
  const std::vector<double> mouth{0, 0, 0, 0, 1}, neck{0, -3, 0, 0, 1};
  EXPECT_GT(plain.log_density(neck, {}, {}), plain.log_density(mouth, {}, {}));
  EXPECT_LT(guard.log_density(neck, {}, {}), guard.log_density(mouth, {}, {}));
}

}  // namespace
}  // namespace stan_math_like::detail::test
