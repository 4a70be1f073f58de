// A device without double precision runs `float` work, and leaves the rest to the host.
#include <functional>
#include <thread>

#include "stan_math_like/fun/functions.hpp"
#include "stan_math_like/opencl/kernel_source.hpp"
#include "stan_math_like/opencl/single_work.hpp"
#include "stan_math_like/rev/extension.hpp"
#include "stan_math_like/runtime/plan_cache.hpp"
#include "test/common/arrays.hpp"

namespace stan_math_like::test {
namespace {

using floats = std::vector<float>;

/// The number of launches in `body`. A stage keeps its precision, so this takes a thread of its own.
std::size_t launches_without_doubles(const std::function<void()>& body) {
  std::size_t launches = 0;
  std::jthread([&] {
    const on_device device;
    detail::this_thread.hides_doubles = true;
    EXPECT_NO_THROW(body());
    launches = detail::device_usage_so_far().launches;
  }).join();
  return launches;
}

class SinglePrecision : public testing::Test {
 protected:
  static constexpr int size = 40001;

  floats draws(int count) {
    const doubles values = uniforms(source, count, 0.5, 2);
    return {values.begin(), values.end()};
  }

  rng source{3};
  const floats a = draws(size);
  const floats b = draws(size);
  const matrix_cl<float> x = to_matrix_cl(a);
  const matrix_cl<float> y = as_data(to_matrix_cl(b));
};

TEST_F(SinglePrecision, ElementwiseWorkGivesTheFloatsOfCpp) {
  const std::vector<int> counts = indices_up_to(source, size, 1000);
  const auto body = [&] {
    // The second run reads narrowed data, and the third finds it on the device.
    for (const float scale : {0.3F, 0.7F, 1.1F}) {
      const floats actual = select(x > y, exp(scale * x), elt_multiply(x, y) + to_matrix_cl(counts));
      for (int i = 0; i < size; ++i) {
        ASSERT_FLOAT_EQ(actual[i], a[i] > b[i] ? std::exp(scale * a[i]) : a[i] * b[i] + static_cast<float>(counts[i]));
      }
    }
  };
  EXPECT_EQ(launches_without_doubles(body), 3U);
}

TEST_F(SinglePrecision, ProductsAndSeveralColumnsLandInTheirPlaces) {
  constexpr int height = 100;
  const matrix_cl<float> design = to_matrix(head(x, 3 * height), height, 3).eval();
  const auto body = [&] {
    const floats actual = append_col(design * to_matrix_cl(floats{1, -2, 4}), -col(design, 3));
    for (int i = 0; i < height; ++i) {
      ASSERT_FLOAT_EQ(actual[i], static_cast<float>(a[i] - 2.0 * a[height + i] + 4.0 * a[2 * height + i]));
      ASSERT_EQ(actual[height + i], -a[2 * height + i]);
    }
  };
  EXPECT_EQ(launches_without_doubles(body), 1U);
}

TEST_F(SinglePrecision, SumsKeepWhatAFloatWouldLose) {
  floats terms(size, 1);
  terms.front() = 1e9F;
  terms.back() = -1e9F;
  EXPECT_EQ(launches_without_doubles([&] { EXPECT_EQ(sum(to_matrix_cl(terms)).eval(), size - 2); }), 1U);
  EXPECT_EQ(launches_without_doubles([&] { EXPECT_EQ(max(x).eval(), *std::max_element(a.begin(), a.end())); }), 1U);
  // Each work-item's own sum overflows here.
  floats huge(1 << 16, 0x1p127F);
  std::fill(huge.begin() + (1 << 15), huge.end(), -0x1p127F);
  launches_without_doubles([&] { EXPECT_EQ(sum(to_matrix_cl(huge)).eval(), 0); });
}

TEST_F(SinglePrecision, WhatNeedsDoublesRunsOnTheHostAndTheDeviceStaysInUse) {
  const auto body = [&] {
    const matrix_cl<double> wide = x;
    EXPECT_EQ(values_of(wide / 3)[1], a[1] / 3.0);
    EXPECT_EQ(from_matrix_cl<floats>(cast<float>((wide + 0x1p24) - 0x1p24)), a);
    EXPECT_EQ(from_matrix_cl<floats>(to_matrix_cl(std::vector<int>(size, 16777217)) - 16777216.0F), floats(size, 1));
    EXPECT_NEAR(from_matrix_cl<floats>(log1p_exp(200 + x))[1], 200 + a[1], 1e-4);
    const tape_scope tape;
    const var scale(2.0);
    sum(scale * to_matrix_cl(floats(size, 1))).grad();
    EXPECT_EQ(scale.adj(), size);
    const matrix_cl<double> ones = matrix_of(doubles(std::size_t{64} * 64, 1), 64, 64);
    EXPECT_EQ(values_of(ones * ones)[0], 64);
    EXPECT_THAT(message_of<std::runtime_error>([&] { kernel_cl("mine", "")(1, 1); }), testing::HasSubstr("doubles"));
  };
  EXPECT_EQ(launches_without_doubles([&] {
              body();
              EXPECT_EQ(from_matrix_cl<floats>(x + x)[1], 2 * a[1]);
            }),
            1U);
}

TEST_F(SinglePrecision, ChecksStillNameTheElement) {
  floats values = a;
  values[7] = -2;
  const auto body = [&] {
    EXPECT_THAT(message_of<std::domain_error>([&] { log1p(to_matrix_cl(values)).eval(); }), testing::HasSubstr("[8]"));
  };
  EXPECT_GE(launches_without_doubles(body), 1U);
}

TEST_F(SinglePrecision, TheKernelHoldsNoDouble) {
  const detail::array scalar = sum(select(x > 1 && y != 2, sqrt(x), x / 3.0F)).graph();
  const detail::plan whole = detail::plan_for({.terms = {&scalar, 1}});
  detail::stage sweep = whole.steps.front().sweep;
  ASSERT_TRUE(detail::is_single_work(whole, sweep));
  sweep.precision = detail::row_precision::exact_singles;
  for (const bool gpu : {false, true}) {
    const std::string text = detail::write_kernel(whole, sweep, {.gpu = gpu}).source;
    EXPECT_THAT(text, testing::HasSubstr("sqrt"));
    EXPECT_THAT(text, testing::Not(testing::ContainsRegex("double|fp64|[0-9]\\.[0-9]+[^0-9ef]")));
  }
}

}  // namespace
}  // namespace stan_math_like::test
