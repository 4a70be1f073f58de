// `reduce_sum` and `map_rect` from C++.
#include <deque>
#include <numeric>
#include <sstream>
#include <thread>

#include "stan_math_like/fun/operators.hpp"
#include "stan_math_like/map_reduce.hpp"
#include "stan_math_like/platform/cores.hpp"
#include "test/common/arrays.hpp"

namespace stan_math_like::test {
namespace {

using vars = std::vector<var>;
using var_vector = Eigen::Matrix<var, Eigen::Dynamic, 1>;

/// Runs `body` while every core is claimed, so that it gets no helper.
auto alone(const auto& body) {
  const std::deque<detail::core_claim> all(detail::thread_limit());
  return body();
}

/// The sum of a x^2 + i b[i mod 3] over the slice.
struct weighted_squares {
  var operator()(const vars& x, std::size_t first, std::size_t last, std::ostream* /*out*/, var a,
                 const vars& b) const {
    var total;
    for (std::size_t i = first; i <= last; ++i) total += a * x[i - first] * x[i - first] + 1.0 * i * b[i % 3];
    return total;
  }
};

/// The value, then the derivatives by a, b and x.
doubles squares_gradient(const doubles& at, int grain_size) {
  const tape_scope tape;
  const var a = 0.3;
  const vars b{1.0, 2.0, 3.0}, x(at.begin(), at.end());
  const var total = reduce_sum<weighted_squares>(x, grain_size, nullptr, a, b);
  total.grad();
  doubles found{total.val(), a.adj(), b[0].adj(), b[1].adj(), b[2].adj()};
  for (const var& next : x) found.push_back(next.adj());
  return found;
}

TEST(ReduceSum, GivesTheGradientOfTheWholeSumWithTheSameBitsOnAnyThreads) {
  rng source(1);
  for (const std::size_t count : {0, 1, 7, 1000}) {
    const doubles x = uniforms(source, count);
    doubles expected(5);
    for (std::size_t i = 0; i < count; ++i) {
      expected[0] += 0.3 * x[i] * x[i] + 1.0 * i * (1 + i % 3);
      expected[1] += x[i] * x[i];
      expected[2 + i % 3] += i;
      expected.push_back(0.6 * x[i]);
    }
    for (const int grain_size : {1, 3, 5000}) {
      const doubles found = squares_gradient(x, grain_size);
      expect_close(found, expected, 1e-14);
      EXPECT_EQ(found, alone([&] { return squares_gradient(x, grain_size); }));
    }
  }
}

TEST(ReduceSum, ChainsThatRunTogetherKeepTheirTapesApart) {
  rng source(2);
  std::deque<std::jthread> chains;
  for (int chain = 0; chain < 3; ++chain) {
    chains.emplace_back([x = uniforms(source, 100 * (chain + 1))] {
      const doubles first = squares_gradient(x, 1);
      for (int again = 0; again < 10; ++again) EXPECT_EQ(squares_gradient(x, 1), first);
    });
  }
}

/// Slices that do array work on one matrix of data, with a constant of their own beside it.
doubles regression_gradient(const matrix_cl<double>& x, bool sliced) {
  const tape_scope tape;
  const matrix_cl<var> beta = to_matrix_cl(doubles{0.1, -0.2, 0.3});
  const auto part = [](const doubles& shifts, std::size_t, std::size_t, std::ostream*, const auto& design,
                       const auto& slopes) {
    var total;
    for (const double shift : shifts) total += var(sum(exp((design + shift) * slopes)));
    return total;
  };
  const doubles shifts{0.5, 1.0, 0.25, 1.0, -1.0, 0.0};
  const var total =
      sliced ? reduce_sum(part, shifts, 1, nullptr, x, 2.0 * beta) : part(shifts, 0, 5, {}, x, 2.0 * beta);
  total.grad();
  doubles found = values_of(beta.adj());
  found.push_back(total.val());
  return found;
}

TEST(ReduceSum, SlicesShareArraysAndPlanAlikeOnEveryThread) {
  rng source(3);
  const matrix_cl<double> x = as_data(matrix_of(uniforms(source, 3000), 1000, 3));
  const doubles first = regression_gradient(x, true);
  expect_close(first, regression_gradient(x, false));
  EXPECT_EQ(first, regression_gradient(x, true));
  EXPECT_EQ(first, alone([&] { return regression_gradient(x, true); }));
}

#ifndef __SANITIZE_THREAD__  // The OpenCL driver is not built with it.
TEST(ReduceSum, SlicesRunOnTheSideOfTheirSection) {
  rng source(4);
  const matrix_cl<double> x = as_data(matrix_of(uniforms(source, 300), 100, 3));
  const doubles on_host = regression_gradient(x, true);
  const on_device device;
  expect_close(regression_gradient(x, true), on_host);
  const auto count_device_slices = [](const doubles&, std::size_t, std::size_t, std::ostream*) {
    return detail::current_side() == detail::side::device ? 1.0 : 0.0;
  };
  EXPECT_EQ(reduce_sum(count_device_slices, doubles(200), 1, nullptr), 200);
}
#endif

TEST(ReduceSum, NestsAndLeavesEarlierAdjointsAlone) {
  const tape_scope tape;
  const var a = 2;
  a.adj() = 100;
  const auto outer = [](const doubles& slice, std::size_t, std::size_t, std::ostream*, var scale) {
    return reduce_sum<weighted_squares>(vars(slice.size(), scale), 1, nullptr, scale, vars(3));
  };
  const var total = reduce_sum(outer, doubles(10), 3, nullptr, a);
  EXPECT_EQ(a.adj(), 100);
  total.grad();
  EXPECT_EQ(total.val(), 80);
  EXPECT_EQ(a.adj(), 100 + 10 * 3 * 4);
}

TEST(ReduceSum, ThrowsTheFirstFailureAfterTheMessagesBeforeIt) {
  const auto part = [](const doubles&, std::size_t first, std::size_t, std::ostream* out) {
    *out << first;
    if (first == 3 || first == 6) throw std::domain_error(detail::concat("term ", first));
    return 1.0;
  };
  std::ostringstream messages;
  EXPECT_EQ(message_of<std::domain_error>([&] { reduce_sum(part, doubles(8), 1, &messages); }), "term 3");
  EXPECT_EQ(messages.str(), "0123");
  EXPECT_EQ(message_of<std::domain_error>([&] { reduce_sum(part, doubles(8), 0, &messages); }),
            "reduce_sum: grainsize is 0, but must be positive");
}

TEST(ReduceSum, RefusesACapturedVariable) {
  const tape_scope tape;
  const var a = 2;
  const auto part = [&](const doubles&, std::size_t, std::size_t, std::ostream*) { return a * a; };
  EXPECT_THAT(message_of<std::logic_error>([&] { reduce_sum(part, doubles(8), 1, nullptr); }),
              testing::HasSubstr("pass it as an argument"));
  EXPECT_EQ(a.adj(), 0);
}

/// The first `x_i[0]` of: shared * own * x_r, own itself, and a constant.
struct three_results {
  var_vector operator()(const var_vector& shared, const var_vector& own, const doubles& x_r,
                        const std::vector<int>& x_i, std::ostream* /*out*/) const {
    const vars all{shared[0] * own[0] * x_r[0], own[0], detail::constant(7)};
    var_vector results(x_i[0]);
    std::copy_n(all.begin(), x_i[0], results.begin());
    return results;
  }
};

TEST(MapRect, JoinsResultsOfUnequalLengthsWithTheirDerivatives) {
  const tape_scope tape;
  const auto single = [](double x) -> var_vector { return var_vector::Constant(1, var(x)); };
  const var_vector shared = single(2);
  const std::vector own{single(3), single(4), single(5)};
  const var_vector results = map_rect<0, three_results>(shared, own, {{10}, {20}, {30}}, {{3}, {0}, {2}});
  doubles values;
  var total;
  for (int i = 0; i < results.size(); ++i) {
    values.push_back(results[i].val());
    total += (i + 1.0) * results[i];
  }
  total.grad();
  EXPECT_EQ(values, (doubles{60, 3, 7, 300, 5}));
  EXPECT_EQ((doubles{shared[0].adj(), own[0][0].adj(), own[1][0].adj(), own[2][0].adj()}), (doubles{630, 22, 0, 245}));
  EXPECT_EQ(message_of<std::invalid_argument>([&] { map_rect(three_results(), shared, own, {{1}}, {}); }),
            "map_rect: the three arrays have 3, 1 and 0 jobs; these must match");
}

}  // namespace
}  // namespace stan_math_like::test
