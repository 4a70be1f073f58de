// The functions of floats, which every vector width computes by one text.
#include <gtest/gtest.h>

#include <cmath>

#include "stan_math_like/host/simd_singles.hpp"
#include "stan_math_like/support/rng.hpp"

namespace stan_math_like::test {
namespace {

using math = detail::simd_singles<4>;

float at(math::real (*function)(math::real), float x) { return function(math::all(x))[0]; }

void expect_within_two_float_ulps(math::real (*function)(math::real), double (*exact)(double), auto argument) {
  rng source(5);
  for (int i = 0; i < 100000; ++i) {
    const auto x = static_cast<float>(argument(source.uniform(), i % 2 == 0 ? 1 : -1));
    const float size = std::fabs(static_cast<float>(exact(x)));
    ASSERT_NEAR(at(function, x), exact(x), 2 * (std::nextafter(size, HUGE_VALF) - size)) << "at " << x;
  }
}

TEST(SingleMath, IsWithinTwoUlps) {
  expect_within_two_float_ulps(math::exp, std::exp, [](double u, int) { return 167 * u - 87; });
  expect_within_two_float_ulps(math::log, std::log, [](double u, int) { return std::exp2(227 * u - 100); });
  expect_within_two_float_ulps(math::log, std::log,
                               [](double u, int sign) { return 1 + sign * std::exp2(-1 - 23 * u); });
  expect_within_two_float_ulps(math::log1p, std::log1p, [](double u, int) { return std::exp2(250 * u - 125); });
  expect_within_two_float_ulps(math::log1p, std::log1p, [](double u, int sign) { return sign * 0.999 * u * u; });
}

TEST(SingleMath, GivesNanWhereAFloatIsNotToBeTrusted) {
  EXPECT_EQ(at(math::exp, -HUGE_VALF), 0);
  EXPECT_EQ(at(math::exp, -88), 0);
  for (const float x : {81.0F, HUGE_VALF, NAN}) EXPECT_TRUE(std::isnan(at(math::exp, x))) << x;
  for (const float x : {-1.0F, 0.0F, 1e-31F, HUGE_VALF, NAN}) EXPECT_TRUE(std::isnan(at(math::log, x))) << x;
  for (const float x : {-2.0F, -1.0F, -0.9999F, HUGE_VALF, NAN}) EXPECT_TRUE(std::isnan(at(math::log1p, x))) << x;
}

}  // namespace
}  // namespace stan_math_like::test
