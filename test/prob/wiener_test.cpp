// The Wiener density where its bump is a sliver of the window of delays. Expected values are differences of the
// distribution function, which is a series of normal tails, in mpmath at 50 digits or more.
#include "stan_math_like/prob/wiener.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <vector>

#include "test/common/check_function.hpp"

namespace stan_math_like::testing {
namespace {

TEST(WienerPrecision, FindsANarrowBumpInTheWindowOfDelays) {
  const std::vector<known_value> points{
      {{0.68, 0.5, 0.2, 0.93, 2, 0, 0, 0.5},
       0.6693415869200185,
       {8.849241235055212e-5, 0.0596503200142099, -8.849241235055212e-5, 0.3688122421208908, 0.01495505636148074, 0, 0,
        -2.0}},
      {{0.45, 0.74, 0.2, 0.9995, 1, 0, 0, 0.5},
       0.6928409468876173,
       {8.402193989484024e-4, -2.554186831149408e-4, -8.402193989484024e-4, 0.6127876554961002, 2.31099873969145e-4, 0,
        0, -2.0}},
      {{2.2, 3, 0.2, 0.4, 40, 0, 0, 3},
       -1.09861228866811,
       {0, 6.499496520751361e-41, 0, 4.87462239056352e-40, 4.874622390563521e-42, 0, 0, -0.3333333333333333}},
      {{0.7, 1.2, 0.2, 0.98, -1, 0, 0, 0.4999},
       0.6182366430463559,
       {-565.6041871633806, 0.04660579944006448, 565.6041871633806, -2.712276458791902, 0.03648745619422915, 0, 0,
        563.6244976473877}},
      {{0.21, 2, 0.2, 0.3, 1, 0, 0, 0.004},
       -93.95337654208987,
       {9849.012175153222, -97.79507198340288, -9849.012175153222, 279.4144913811511, 1.390099536258299, 0, 0, -250.0}},
  };
  for (const known_value& known : points) {
    SCOPED_TRACE(known.value);
    const known_value got = evaluate_row(detail::wiener_row(detail::wiener_form::lpdf, 8), known.at);
    EXPECT_NEAR(got.value, known.value, 1e-11 * std::fabs(known.value));
    for (std::size_t i = 0; i < known.at.size(); ++i) {
      EXPECT_NEAR(got.slopes[i], known.slopes[i], 1e-8 * (std::fabs(known.slopes[i]) + 1)) << i;
    }
  }
}

TEST(WienerPrecision, HoldsInTheTailsAndWithASpreadOfTheBias) {
  EXPECT_NEAR(wiener_lcdf_unnorm(0.53, 1.2, 0.2, 0.1, -30.0, 0.0, 0.0, 0.32), -64.88546776286559, 1e-10);
  EXPECT_NEAR(wiener_lccdf_unnorm(0.53, 1.2, 0.2, 0.1, -30.0, 0.0, 0.0, 0.32), -67.31120123918661, 1e-10);
  EXPECT_NEAR(wiener_lpdf(0.6, 0.7, 0.2, 0.9, 2.0, 0.0, 0.19, 0.5), 0.6693779579569818, 1e-10);
}

}  // namespace
}  // namespace stan_math_like::testing
