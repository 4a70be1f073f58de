// Gradients whose rows are in floats, on each executor: near to those in doubles, or else the very same.
#include <thread>

#include "stan_math_like/host/host_stage.hpp"
#include "stan_math_like/prob/distributions.hpp"
#include "test/common/gradient.hpp"

namespace stan_math_like::test {
namespace {

doubles gradient_in(bool singles, const function_of_vector& density, const doubles& point) {
  const detail::scoped_value precision(detail::this_thread.rows_in_singles, singles);
  return gradient_and_value(density, point);
}

var first_of(const matrix_cl<var>& theta) { return sum(head(theta, 1)); }

class WithRows : public testing::Test {
 protected:
  /// Long enough for integers to be narrowed, and no multiple of a vector.
  static constexpr int rows = 17003;

  matrix_cl<double> design(int cols, double least = -1, double greatest = 1) {
    return as_data(matrix_of(uniforms(source, rows * cols, least, greatest), rows, cols));
  }
  matrix_cl<int> groups(int count) { return as_data(to_matrix_cl(indices_up_to(source, rows, count))); }

  rng source{4};
};

enum class executor : std::uint8_t { host, cpu_shape, gpu_shape };

class SingleRows : public WithRows, public testing::WithParamInterface<executor> {
 protected:
  /// Devices lack doubles here, so a launch shows that floats ran. The `spoilt` points must get the host's doubles.
  void expect_near_doubles(const function_of_vector& density, const doubles& point,
                           const std::vector<doubles>& spoilt = {}) const {
    const doubles exact = gradient_in(false, density, point);
    const auto check = [&] {
      for (const doubles& at : spoilt) EXPECT_EQ(gradient_in(true, density, at), gradient_in(false, density, at));
      doubles rough = gradient_in(true, density, point);
      EXPECT_NE(rough, exact);
      EXPECT_EQ(gradient_in(true, density, point), rough);
      EXPECT_NEAR(rough.back(), exact.back(), 2e-7 * std::fabs(exact.back()));
      rough.pop_back();
      expect_close(rough, {exact.begin(), exact.end() - 1}, 3e-6);
    };
    if (GetParam() == executor::host) {
      const int widest = detail::host_lanes();
      for (detail::host_lanes() = 2; detail::host_lanes() < widest; detail::host_lanes() *= 2) check();
      check();
      EXPECT_EQ(gradient_in(false, density, point), exact);
      return;
    }
    std::jthread([&] {
      const on_device device(GetParam() == executor::gpu_shape);
      detail::this_thread.hides_doubles = true;
      check();
      EXPECT_GT(detail::device_usage_so_far().launches, 0U);
    }).join();
  }
};

constexpr const char* executor_names[] = {"Host", "Cpu", "Gpu"};
INSTANTIATE_TEST_SUITE_P(Shapes, SingleRows, testing::Values(executor::host, executor::cpu_shape, executor::gpu_shape),
                         [](const auto& at) { return executor_names[at.index]; });

TEST_P(SingleRows, LogisticRegressionWithCrossedGroupsAndAnEffectForEachRow) {
  const matrix_cl<double> x = design(7);
  const matrix_cl<int> y = as_data(groups(2) - 1), few = groups(5), many = groups(300);
  const function_of_vector logistic = [&](const matrix_cl<var>& theta) {
    // Two arrays, since a stage whose store adds to another's result stays in doubles.
    const auto all = from_matrix_cl<std::vector<var>>(theta);
    const matrix_cl<var> effects = to_matrix_cl(std::vector(all.begin(), all.begin() + 300));
    const matrix_cl<var> own = to_matrix_cl(std::vector(all.begin() + 300, all.end()));
    return bernoulli_logit_lpmf(y, x * tail(effects, 7) + gather(effects, few) + gather(effects, many) + own);
  };
  expect_near_doubles(logistic, uniforms(source, 300 + rows));
}

TEST_P(SingleRows, ProductsTooWideForRegisters) {
  const matrix_cl<double> wide = design(110), narrow = design(6), y = design(1);
  const function_of_vector classes = [&](const matrix_cl<var>& theta) {
    return cauchy_lpdf(y, rowwise_log_sum_exp(narrow * to_matrix(head(theta, 54), 6, 9)), exp(wide * theta / 10));
  };
  expect_near_doubles(classes, uniforms(source, 110));
}

TEST_P(SingleRows, NoDecisionSwallowsAValueThatFloatsLost) {
  const matrix_cl<double> x = design(1, 0.1, 1), y = design(1);
  const function_of_vector decisions = [&](const matrix_cl<var>& theta) {
    const auto p = from_matrix_cl<std::vector<var>>(theta);
    const matrix_cl<var> z = p[2] * y;
    // The last term is NaN in half of the rows, where nothing depends on it.
    return sum(fmin(log1p(-p[0] * x), -1.0) + select(exp(p[1] * x) > 5.0, z, 0.0) +
               select(z > 0.0 && log(z) < -1.0, log(z), 0.0));
  };
  expect_near_doubles(decisions, {0.7, 3, 1.1}, {{1, 3, 1.1}, {0.7, 85, 1.1}});
}

TEST_F(WithRows, MergedRowsPassTheirChecksInFloats) {
  const matrix_cl<double> x = as_data(groups(2000) / 1000.0);
  const function_of_vector merged = [&](const matrix_cl<var>& theta) {
    return cauchy_lpdf(x, 0.0, first_of(theta) + x);
  };
  const doubles rough = gradient_in(true, merged, {0.3}), exact = gradient_in(false, merged, {0.3});
  EXPECT_NE(rough, exact);
  expect_close(rough, exact, 1e-6);
}

TEST_F(WithRows, WhatFloatsWouldSpoilStaysInDoubles) {
  const matrix_cl<double> x = design(1), y = design(1), far = design(1, 1e3, 1e3 + 1);
  const matrix_cl<int> counts = groups(50), huge = as_data(groups(1 << 20) + (1 << 24)), many = groups(3000);
  const std::pair<const char*, function_of_vector> densities[] = {
      {"integers past 2^24", [&](const auto& p) { return sum(log1p_exp(first_of(p) * huge / 1e7)); }},
      {"one such integer", [&](const auto& p) { return cauchy_lpdf(x + 16777217, first_of(p) * y + 16777217, 1.0); }},
      {"log gamma", [&](const auto& p) { return neg_binomial_2_lpmf(counts, 3.0, exp(first_of(p) * x)); }},
      {"a step", [&](const auto& p) { return sum(elt_multiply(floor(1e3 * first_of(p) * x), first_of(p) * y)); }},
      {"summarised rows", [&](const auto& p) { return normal_lpdf(far, 1e3 + gather(p, many), 0.3); }},
      {"no data", [&](const auto& p) { return sum(log1p_exp(p)); }},
      {"an overflow", [&](const auto& p) { return sum(log(1 + exp(100 + first_of(p) * x))); }},
      {"an underflow", [&](const auto& p) { return sum(log(exp(first_of(p) * x - 86) + exp(y - 88))); }},
      {"a vanishing scalar", [&](const auto& p) { return sum(log1p_exp(elt_multiply(1e-44 * first_of(p) * x, y))); }}};
  const doubles point = uniforms(source, 3000, 0.2, 0.8);
  for (const auto& [name, density] : densities)
    EXPECT_TRUE(gradient_in(true, density, point) == gradient_in(false, density, point)) << name;
}

TEST_F(WithRows, ACheckThatFailsByLessThanARoundingStillFails) {
  doubles values = uniforms(source, rows, 0.1, 0.9);
  values[700] = 1;
  const matrix_cl<double> share = as_data(to_matrix_cl(values));
  const matrix_cl<int> y = as_data(to_matrix_cl(std::vector(rows, 1)));
  const function_of_vector coins = [&](const matrix_cl<var>& theta) {
    return bernoulli_lpmf(y, first_of(theta) * share);
  };
  EXPECT_NE(gradient_in(true, coins, {0.7}), gradient_in(false, coins, {0.7}));
  EXPECT_EQ(gradient_in(true, coins, {1 - 1e-12}), gradient_in(false, coins, {1 - 1e-12}));
  EXPECT_THAT(message_of<std::domain_error>([&] { gradient_in(true, coins, {1 + 1e-12}); }),
              testing::HasSubstr("[701]"));

  // This check asks that a comparison fails, and the selection hides the value of the row that does not pass.
  const function_of_vector logs = [&](const matrix_cl<var>& theta) {
    return sum(select(share < 0.95, log1p(-first_of(theta) * share), 0.0));
  };
  EXPECT_NE(gradient_in(true, logs, {0.7}), gradient_in(false, logs, {0.7}));
  EXPECT_THROW(gradient_in(true, logs, {1 + 1e-12}), std::domain_error);
}

TEST_F(WithRows, ScatterAtPositionsThatMoveRunsInTheGpuShapeAndRepeats) {
  const matrix_cl<double> y = design(1);
  const matrix_cl<int> fixed = groups(700);
  for (const int bins : {3, 700}) {
    const matrix_cl<int> first = to_matrix_cl(indices_up_to(source, rows, bins));
    const matrix_cl<int> second = to_matrix_cl(indices_up_to(source, rows, bins));
    const function_of_vector moving = [&](const matrix_cl<var>& theta) {
      return cauchy_lpdf(y, gather(theta, first) - gather(theta, second) + gather(theta, fixed), first_of(theta));
    };
    const doubles point = uniforms(source, 700, 0.5, 1), exact = gradient_in(false, moving, point);
    std::jthread([&] {
      const on_device device(true);
      const doubles found = gradient_in(false, moving, point);
      expect_close(found, exact);
      detail::device_usage_so_far() = {};
      EXPECT_EQ(gradient_in(false, moving, point), found);
      // Only the GPU's shape has a second launch, and a column for the positions that are data.
      EXPECT_EQ(detail::device_usage_so_far().launches, 2U);
      EXPECT_EQ(detail::device_usage_so_far().elements_stored, std::size_t{rows});
    }).join();
  }
}

}  // namespace
}  // namespace stan_math_like::test
