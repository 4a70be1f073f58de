// Whatever the planner derives from data must leave the value, the gradient and the errors as they were.
#include <functional>
#include <thread>

#include "stan_math_like/fun/results.hpp"
#include "stan_math_like/prob/distributions.hpp"
#include "stan_math_like/runtime/plan_cache.hpp"
#include "test/common/arrays.hpp"

namespace stan_math_like::test {
namespace {

using testing::HasSubstr;

struct regression {
  matrix_cl<double> x;
  matrix_cl<double> y;
  matrix_cl<int> group;

  regression frozen() const { return {as_data(x), as_data(y), as_data(group)}; }
};
using likelihood = std::function<lazy_scalar<var>(const regression&, const matrix_cl<var>&)>;

doubles value_and_gradient(const likelihood& density, const regression& data, const doubles& point) {
  const tape_scope tape;
  const matrix_cl<var> theta = to_matrix_cl(point);
  const var total = density(data, theta);
  total.grad();
  doubles all = values_of(theta.adj());
  all.push_back(total.val());
  return all;
}

/// Returns the text of the plan over the frozen data.
std::string check_against_plain(const likelihood& density, const regression& data, const doubles& point,
                                double tolerance = 1e-11) {
  const regression frozen = data.frozen();
  expect_close(value_and_gradient(density, frozen, point), value_and_gradient(density, data, point), tolerance);
  const tape_scope tape;
  return kernel_source(density(frozen, to_matrix_cl(point)));
}

/// Three columns and five groups. With `levels`, each number is one of so many whole values.
regression simulate(int rows, double levels = 0) {
  rng source(rows);
  const auto draw = [&](int cols) {
    doubles values = uniforms(source, rows * cols, 0, 1);
    for (double& x : values) x = levels > 0 ? std::floor(x * levels) : x;
    return matrix_of(values, rows, cols);
  };
  return {draw(3), draw(1), to_matrix_cl(indices_up_to(source, rows, 5))};
}

const doubles some_point{0.3, -0.2, 0.5, 0.1, 0.4, 0.9, 1.2, 0.7};

lazy_scalar<var> pooled_normal(const regression& d, const matrix_cl<var>& theta) {
  return normal_lpdf(d.y, d.x * head(theta, 3) + sum(segment(theta, 4, 1)), sum(tail(theta, 1)));
}

TEST(DataPasses, RepeatedRowsMerge) {
  const likelihood counts = [](const regression& d, const matrix_cl<var>& theta) {
    return poisson_log_lpmf(cast<int>(d.y), d.x * head(theta, 3) + gather(tail(theta, 5), d.group));
  };
  EXPECT_THAT(check_against_plain(counts, simulate(20000, 2), some_point),
              HasSubstr("repeated rows merged: 20000 to 80"));
}

TEST(DataPasses, TermOfCountsAloneRunsOncePerCount) {
  regression data = simulate(3000);
  data.y = floor(data.y * 7).eval();
  const likelihood counts = [](const regression& d, const matrix_cl<var>& theta) {
    return neg_binomial_2_log_lpmf(d.y, d.x * head(theta, 3), sum(tail(theta, 1)));
  };
  EXPECT_THAT(check_against_plain(counts, data, some_point), HasSubstr("3000 to 7"));
}

TEST(DataPasses, PooledRegressionCostsTheSameAtAnySize) {
  for (const int rows : {500, 30000}) {
    const std::string plan = check_against_plain(pooled_normal, simulate(rows), some_point);
    EXPECT_THAT(plan, HasSubstr("rows to 5"));
    EXPECT_THAT(plan, testing::Not(HasSubstr("sweep of " + std::to_string(rows))));
  }
}

TEST(DataPasses, GroupsWithTheirOwnScalesAreSummarised) {
  const likelihood grouped = [](const regression& d, const matrix_cl<var>& theta) {
    const auto each = gather(tail(theta, 5), d.group);
    return normal_lpdf(d.y, each + elt_multiply(col(d.x, 1), gather(head(theta, 5), d.group)), exp(each));
  };
  EXPECT_THAT(check_against_plain(grouped, simulate(4000), some_point), HasSubstr("4000 rows to 15"));
}

TEST(DataPasses, SummaryKeepsItsDigitsOnCollinearDataWithAHugeMean) {
  regression data = simulate(5000);
  data.x = (1e6 + rowwise_broadcast(col(data.x, 1), 3) + 1e-5 * data.x).eval();
  data.y = (data.x * doubles{0.3, -0.2, 0.5} + data.y).eval();
  // Either form rounds each residual to 1e-10; raw sums of squares would keep about four digits.
  EXPECT_THAT(check_against_plain(pooled_normal, data, some_point, 1e-8), HasSubstr("summarised"));
}

TEST(DataPasses, ErrorNamesTheUsersRowAfterMerging) {
  const tape_scope tape;
  std::vector<int> group(1000, 1);
  group[776] = 2;
  const matrix_cl<var> scale = to_matrix_cl(doubles{1, -1});
  const auto density = normal_lpdf(as_data(matrix_cl<double>(1000, 1)), 0, gather(scale, as_data(to_matrix_cl(group))));
  EXPECT_THAT(message_of<std::domain_error>([&] { density.val(); }), HasSubstr("[777] is -1"));
}

TEST(DataPasses, NarrowedDataKeepsItsValues) {
  for (const double top : {100.0, 30000.0, 2e9, 4e9}) {
    regression data = simulate(20000, top);
    data.y = (data.y / 4).eval();
    const likelihood product = [&](const regression& d, const matrix_cl<var>& theta) {
      return sum(exp((d.x * head(theta, 3) + elt_multiply(d.y, gather(theta, d.group))) / top));
    };
    check_against_plain(product, data, some_point);
  }
}

TEST(DataPasses, ShortColumnsShareOneCopyOfTheirCode) {
  const auto kernel_for = [](int cols) {
    const tape_scope tape;
    const matrix_cl<var> effects = to_matrix_cl(doubles(20, 0.5));
    const matrix_cl<double> y = as_data(matrix_of(doubles(20 * cols, 2), 20, cols));
    const lazy_scalar<var> total = sum(exp(elt_multiply(rowwise_broadcast(log(effects), cols), y)));
    std::string kernel = kernel_source(total);
    var(total).grad();
    expect_close(values_of(effects.adj()), doubles(20, cols));
    return kernel;
  };
  EXPECT_LT(kernel_for(30).size(), 1.1 * kernel_for(3).size());
}

TEST(PlanCache, ConstantThatChangesIsNoLongerTakenForData) {
  const matrix_cl<double> x = as_data(to_matrix_cl(doubles(100, 1.0)));
  const std::size_t before = detail::plans_made();
  for (const double shift : {1.0, 1.0, 2.0, 3.0, 1.0}) {
    const tape_scope tape;
    const var scale = 1.0;
    EXPECT_NEAR(sum(scale * log(x + shift)).val(), 100 * std::log(1 + shift), 1e-12);
  }
  EXPECT_EQ(detail::plans_made() - before, 2U);
}

TEST(PlanCache, AliasingAndNewDataGetPlansOfTheirOwn) {
  const tape_scope tape;
  const matrix_cl<var> a = to_matrix_cl(doubles{1, 2});
  const matrix_cl<var> b = to_matrix_cl(doubles{3, 4});
  EXPECT_EQ(dot_product(a, a).val(), 5);
  EXPECT_EQ(dot_product(a, b).val(), 11);
  for (const double x : {1.0, 2.0})
    EXPECT_DOUBLE_EQ(dot_product(a, exp(as_data(to_matrix_cl(doubles{x, x})))).val(), 3 * std::exp(x));
}

TEST(PlanCache, SteadyStateNeitherPlansNorAllocates) {
  const regression data = simulate(700).frozen();
  const likelihood robust = [](const regression& d, const matrix_cl<var>& theta) {
    return cauchy_lpdf(d.y, d.x * head(theta, 3), 1);
  };
  for (int run = 0; run < 2; ++run) value_and_gradient(robust, data, some_point);
  const std::pair before{detail::plans_made(), detail::pool_misses()};
  for (int run = 0; run < 20; ++run) value_and_gradient(robust, data, some_point);
  EXPECT_EQ(std::pair(detail::plans_made(), detail::pool_misses()), before);
}

TEST(PlanCache, ThreadsShareOnePlanOverTheSameData) {
  const regression data = simulate(700).frozen();
  const doubles expected = value_and_gradient(pooled_normal, data, some_point);
  std::jthread([&] {
    EXPECT_EQ(value_and_gradient(pooled_normal, data, some_point), expected);
    EXPECT_EQ(detail::plans_made(), 0U);
  }).join();
}

}  // namespace
}  // namespace stan_math_like::test
