// Steps that the host runs as one must give what they would one by one, and must really be joined.
#include <boost/math/special_functions/digamma.hpp>

#include "stan_math_like/fun/gamma.hpp"
#include "stan_math_like/host/host_stage.hpp"
#include "stan_math_like/runtime/plan_cache.hpp"
#include "test/common/arrays.hpp"

namespace stan_math_like::test {
namespace {

using detail::op;
using detail::tile_formula;
using detail::tile_step;

/// How many steps that lead a run pass the test, in the plan of a scalar.
int count_steps(const detail::array& term, auto test) {
  const detail::plan whole = detail::plan_for({.terms = {&term, 1}});
  detail::flattener flat(whole.code, whole.targets, whole.roots());
  int count = 0;
  for (const detail::plan_step& step : whole.steps) {
    if (step.sweep.length == 0) continue;
    const detail::host_stage stage(whole, step.sweep, flat);
    for (std::size_t k = 0; k < stage.steps().size(); k += stage.steps()[k].run)
      count += test(stage.steps()[k]) ? 1 : 0;
  }
  return count;
}

void at_each_width(auto body) {
  for (int lanes = 2, widest = detail::host_lanes(); lanes <= widest; lanes *= 2) {
    detail::host_lanes() = lanes;
    body();
  }
}

/// The sum over rows of weight * exp(U[a] . U[b]), where U has `width` neighbouring elements for each of its members.
void check_gathered_rows(int rows, int members, int width, bool is_sorted, bool uses_device = false) {
  SCOPED_TRACE(testing::Message() << rows << " rows of " << width);
  rng source(rows + width);
  std::vector<int> a = indices_up_to(source, rows, members);
  const std::vector<int> b = indices_up_to(source, rows, members);
  if (is_sorted) std::ranges::sort(a);
  const doubles point = uniforms(source, members * width), weights = uniforms(source, rows);
  doubles expected(point.size() + 1);
  for (int i = 0; i < rows; ++i) {
    const int left = (a[i] - 1) * width, right = (b[i] - 1) * width;
    double product = 0;
    for (int k = 0; k < width; ++k) product += point[left + k] * point[right + k];
    const double term = -0.3 * weights[i] * std::exp(product);
    expected.back() += term;
    for (int k = 0; k < width; ++k) {
      expected[left + k] += term * point[right + k];
      expected[right + k] += term * point[left + k];
    }
  }
  const matrix_cl<int> left = as_data(to_matrix_cl(a)), right = as_data(to_matrix_cl(b));
  const matrix_cl<double> weight = as_data(to_matrix_cl(weights));
  const auto check = [&] {
    const tape_scope tape;
    const matrix_cl<var> u = to_matrix_cl(point);
    const auto column = [&](int k) {
      return elt_multiply(gather(u, (left - 1) * width + (k + 1)), gather(u, (right - 1) * width + (k + 1)));
    };
    matrix_cl<var> product = column(0);
    for (int k = 1; k < width; ++k) product = product + column(k);
    const auto lazy = sum(-0.3 * elt_multiply(weight, exp(product)));
    for (const op code : {op::gather, op::scatter}) {
      const auto is_indexed = [&](const tile_step& step) { return step.code == code && step.positions >= 0; };
      EXPECT_EQ(count_steps(lazy.graph(), is_indexed), 2 * ((width + detail::widest_run - 1) / detail::widest_run));
    }
    const var total = lazy;
    total.grad();
    doubles actual = values_of(u.adj());
    actual.push_back(total.val());
    expect_close(actual, expected);
  };
  if (!uses_device) return at_each_width(check);
  const on_device device(is_sorted);
  check();
}

TEST(JoinedSteps, GatheredRowsOfEveryWidth) {
  for (int width = 1; width <= 7; ++width) check_gathered_rows(300 + width, 90, width, false);
  check_gathered_rows(517, 200, 2, true);
  for (const int width : {1, 4}) check_gathered_rows(20001, 900, width, true);
}

TEST(JoinedSteps, GatheredRowsOnTheDevice) {
  check_gathered_rows(302, 90, 2, false, true);
  check_gathered_rows(517, 200, 2, true, true);
}

/// The value of each element, and the slopes of their sum.
std::pair<doubles, doubles> with_slopes(const doubles& at, tile_formula wanted, auto function) {
  const tape_scope tape;
  const matrix_cl<var> x = to_matrix_cl(at);
  const auto total = sum(function(x));
  EXPECT_GE(count_steps(total.graph(), [&](const tile_step& step) { return step.formula == wanted; }), 1);
  var(total).grad();
  return {values_of(value_of(function(x))), values_of(x.adj())};
}

doubles gamma_arguments() {
  rng source(6);
  doubles all{1, 2, 3, 7.5, std::nextafter(7.5, 0), 1e-300, 1e19, 1e21, 1e300};
  for (int i = 0; i < 500; ++i) all.insert(all.end(), {20 * source.uniform(), std::exp(60 * source.uniform() - 30)});
  return all;
}

struct plain_log_gamma_row {
  static constexpr std::string_view name = "log_gamma";
  static sym value(sym x) { return detail::log_gamma(x); }
};

TEST(JoinedSteps, LogGammaAndItsSlope) {
  const doubles x = gamma_arguments();
  at_each_width([&] {
    const auto [values, slopes] =
        with_slopes(x, tile_formula::gamma, [](const auto& at) { return elementwise<plain_log_gamma_row>(at); });
    EXPECT_EQ(values[0], 0);
    EXPECT_EQ(values[1], 0);
    for (std::size_t i = 0; i < x.size(); ++i) {
      const long double value = lgammal(x[i]), slope = boost::math::digamma(static_cast<long double>(x[i]));
      ASSERT_LE(std::fabs(values[i] - value), 8e-15 + 1e-15 * std::fabs(value)) << x[i];
      ASSERT_LE(std::fabs(slopes[i] - slope), 2e-15 + 1e-15 * std::fabs(slope)) << x[i];
    }
  });
}

struct plain_excess_row {
  static constexpr std::string_view name = "rising_excess";
  static sym value(sym x, sym n) { return detail::rising_excess(x, n); }
};

TEST(JoinedSteps, RisingExcessIsTheSumOfItsFactors) {
  const doubles x = gamma_arguments();
  for (const int n : {0, 1, 2, 9, 300}) {
    const matrix_cl<double> counts = to_matrix_cl(doubles(x.size(), n));
    const auto [values, slopes] = with_slopes(
        x, tile_formula::recurrence, [&](const auto& at) { return elementwise<plain_excess_row>(at, counts); });
    for (std::size_t i = 0; i < x.size(); ++i) {
      long double value = 0, slope = 0;
      for (long double k = 1; k < n; ++k) value += log1pl(k / x[i]), slope -= k / x[i] / (x[i] + k);
      ASSERT_LE(std::fabs(values[i] - value), 1e-15 * (n * (8 + std::fabs(std::log(x[i]))) + value))
          << x[i] << ", " << n;
      ASSERT_LE(std::fabs(slopes[i] - slope), 4e-15 * n / x[i]) << x[i] << ", " << n;
    }
  }
}

struct quartic_row {
  static constexpr std::string_view name = "quartic";
  static sym value(sym x) { return detail::polynomial(x, {5, -4, 3, 7, 2}); }
};

TEST(JoinedSteps, PolynomialsAndCountsAroundEveryBorder) {
  for (const int rows : {2, 7, 8, 9, 24, 25, 32, 33, 63, 257}) {
    doubles at;
    double expected = 0;
    for (double x = -3; x < rows - 3; ++x) {
      at.push_back(x);
      expected += 5 - 4 * x + 3 * x * x + 7 * x * x * x + 2 * x * x * x * x + (x <= 4 ? 1 : 0);
    }
    at_each_width([&] {
      const tape_scope tape;
      const matrix_cl<double> x = to_matrix_cl(at);
      const auto total = sum(var(1.0) * elementwise<quartic_row>(x));
      const detail::array count = detail::sum_all((x <= 4.0).graph());
      EXPECT_EQ(count_steps(total.graph(), [](const tile_step& step) { return step.run == 4; }), 1);
      EXPECT_EQ(count_steps(count, [](const tile_step& step) { return step.code == op::less_equal && step.run == 2; }),
                1);
      EXPECT_EQ(var(total).val() + sum(x <= 4.0), expected);
    });
  }
}

}  // namespace
}  // namespace stan_math_like::test
