// Slices that move must not each get a plan, and slices that stay must keep theirs.
#include <functional>
#include <thread>

#include "stan_math_like/plan/size_pattern.hpp"
#include "stan_math_like/prob/distributions.hpp"
#include "stan_math_like/runtime/plan_cache.hpp"
#include "test/common/arrays.hpp"

namespace stan_math_like::test {
namespace {

using detail::plans_made;

/// Rows with three predictors, a group and a response. The parameters are three slopes, and then one for each row.
struct sliced_rows {
  explicit sliced_rows(int size) : size(size) {}

  /// Of the rows from `first` on, counted from 0.
  var lazy(const matrix_cl<var>& theta, int first, int count) const {
    const auto mean = block_zero_based(x_data, first, 0, count, 3) * head(theta, 3) + segment(theta, 4 + first, count) +
                      gather(head(theta, 3), segment(group_data, first + 1, count));
    return normal_lpdf(segment(y_data, first + 1, count), mean, 2.0);
  }

  /// The gradient and then the value, by hand.
  doubles expected(int first, int count) const {
    doubles all(point.size() + 1);
    for (int i = first; i < first + count; ++i) {
      double residual = y[i] - point[3 + i] - point[group[i] - 1];
      for (int k = 0; k < 3; ++k) residual -= x[i + k * size] * point[k];
      all.back() -= residual * residual / 8 + std::log(2 * std::sqrt(2 * M_PI));
      all[3 + i] += residual / 4;
      all[group[i] - 1] += residual / 4;
      for (int k = 0; k < 3; ++k) all[k] += x[i + k * size] * residual / 4;
    }
    return all;
  }

  void check(int first, int count) const {
    const tape_scope tape;
    const matrix_cl<var> theta = to_matrix_cl(point);
    const var total = lazy(theta, first, count);
    total.grad();
    doubles all = values_of(theta.adj());
    all.push_back(total.val());
    const doubles wanted = expected(first, count);
    const auto is_close = [](double a, double b) { return std::fabs(a - b) <= 1e-10 * (1 + std::fabs(b)); };
    EXPECT_TRUE(std::ranges::equal(all, wanted, is_close)) << count << " rows from " << first;
  }

  void wander(int steps) const {
    rng places(steps);
    for (int step = 0; step < steps; ++step) {
      const int count = 2 + static_cast<int>(places() % (size - 2));
      check(static_cast<int>(places() % (size - count)), count);
    }
  }

  int size;
  rng source{5};
  doubles x = uniforms(source, 3 * size), y = uniforms(source, size), point = uniforms(source, 3 + size);
  std::vector<int> group = indices_up_to(source, size, 3);
  matrix_cl<double> x_data = as_data(matrix_of(x, size, 3)), y_data = as_data(to_matrix_cl(y));
  matrix_cl<int> group_data = as_data(to_matrix_cl(group));
};

/// With an empty cache.
void in_new_thread(const std::function<void()>& body) { std::jthread(body).join(); }

TEST(MovingSlices, MakeABoundedNumberOfPlans) {
  in_new_thread([] {
    const sliced_rows rows(1500);
    rows.wander(40);
    EXPECT_LE(plans_made(), 30U);
    const std::size_t before = plans_made();
    rows.wander(200);
    rows.check(0, 1500);
    rows.check(1498, 2);
    EXPECT_EQ(plans_made(), before);
    rows.check(7, 1);
    rows.check(7, 0);
  });
}

TEST(MovingSlices, GiveTheSameOnBothShapesOfKernel) {
  const sliced_rows rows(9000);
  for (const bool gpu_shape : {false, true}) {
    in_new_thread([&] {
      rows.wander(25);
      const on_device device(gpu_shape);
      rows.check(3, 8990);
      const std::size_t before = plans_made();
      detail::device_usage_so_far() = {};
      for (const int count : {2, 31, 257, 5000, 8999}) rows.check(9000 - count, count);
      EXPECT_EQ(plans_made(), before);
      EXPECT_GE(detail::device_usage_so_far().launches, 5U);
      EXPECT_EQ(detail::device_usage_so_far().builds, 0U);
    });
  }
}

TEST(MovingSlices, FailOnlyForWhatIsInThem) {
  in_new_thread([] {
    doubles scales(500, 1.0);
    scales[400] = -1;
    const matrix_cl<double> data = as_data(to_matrix_cl(scales));
    const auto density = [&](int first, int count) {
      const tape_scope tape;
      return var(normal_lpdf(0.0, var(0.0), segment(data, first, count))).val();
    };
    for (int first = 1; first < 200; ++first)
      EXPECT_NEAR(density(first, 401 - first), -0.9189385332046727 * (401 - first), 1e-9);
    EXPECT_LE(plans_made(), 20U);
    EXPECT_THAT(message_of<std::domain_error>([&] { density(301, 101); }), testing::HasSubstr("[101] is -1"));
  });
}

TEST(FixedSlices, EachKeepTheirPassesOverData) {
  in_new_thread([] {
    constexpr int groups = 40, each = 1500;
    rng source(1);
    const matrix_cl<double> y = as_data(to_matrix_cl(uniforms(source, groups * each)));
    for (int group = 0; group < groups; ++group) {
      const tape_scope tape;
      const detail::array term = normal_lpdf(segment(y, 1 + group * each, each - group), var(0.1), var(2.0)).graph();
      const detail::finished_run run({.terms = {&term, 1}});
      EXPECT_FALSE(run.program().is_general);
      EXPECT_THAT(run.sizes(), testing::IsEmpty());
      EXPECT_THAT(run.program().notes, testing::Contains(testing::HasSubstr("summarised")));
    }
  });
}

TEST(PlanCache, IsBoundedInBytesWithTheDerivedData) {
  in_new_thread([] {
    const detail::scoped_value no_general_plans(detail::this_thread.wants_repeatable_plans, true);
    constexpr int size = 200000;
    rng source(2);
    const matrix_cl<double> y = as_data(to_matrix_cl(uniforms(source, size)));
    std::size_t most = 0;
    for (int first = 1; first <= 150; ++first) {
      const tape_scope tape;
      var(sum(exp(var(0.5) * exp(segment(y, first, size - 150))))).grad();
      most = std::max(most, detail::bytes_of_cached_plans());
    }
    EXPECT_EQ(plans_made(), 150U);  // Each keeps 1.6 MB.
    EXPECT_GT(most, 100U << 20);
    EXPECT_LT(most, 170U << 20);
  });
}

TEST(SizePattern, OpensOnlyWhatHasChangedAndTiesWhatChangedTogether) {
  using sizes = std::vector<std::uint64_t>;
  detail::size_pattern pattern;
  for (const sizes& seen : {sizes{10, 30, 7, 0, 10}, sizes{14, 42, 7, 5, 20}}) pattern.include(seen);
  EXPECT_EQ(pattern[1], pattern[0] * 3);
  EXPECT_EQ(pattern[2], 7);
  EXPECT_NE(pattern[4], pattern[0]);
  detail::run_sizes run;
  EXPECT_FALSE(pattern.fits(sizes{11, 34, 7, 1, 2}, run));
  EXPECT_FALSE(pattern.fits(sizes{11, 33, 8, 1, 2}, run));
  EXPECT_TRUE(pattern.fits(sizes{11, 33, 7, 1, 2}, run));
  EXPECT_THAT(run, testing::ElementsAre(11, 1, 2));
}

}  // namespace
}  // namespace stan_math_like::test
