// The vector loops at every width that this processor has.
#include <bit>
#include <limits>
#include <numeric>

#include "stan_math_like/expr/scalar_ops.hpp"
#include "stan_math_like/host/host_stage.hpp"
#include "stan_math_like/platform/cores.hpp"
#include "test/common/arrays.hpp"

namespace stan_math_like::test {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

void for_each_width(auto body) {
  const int widest = detail::host_lanes();
  for (int lanes = 2; lanes <= widest; lanes *= 2) {
    SCOPED_TRACE(lanes);
    detail::host_lanes() = lanes;
    body();
  }
}

/// Magnitudes from the least denormal to the greatest double, values near 1 and near 0, and every special value.
doubles trying_arguments() {
  rng source(3);
  doubles all{0.0,
              -0.0,
              1,
              -1,
              infinity,
              -infinity,
              std::nan(""),
              5e-324,
              709.78,
              709.79,
              -745.1,
              -745.2,
              1.7976931348623157e308};
  for (int i = 0; i < 20000; ++i) {
    const double sign = i % 2 == 0 ? 1 : -1;
    all.insert(all.end(), {sign * std::exp2(2098 * source.uniform() - 1074), sign * 746 * source.uniform(),
                           sign * source.uniform(), 1 + sign * std::exp2(-53 * source.uniform())});
  }
  return all;
}

template <typename Row>
void expect_within_two_ulps(long double (*exact)(long double)) {
  const doubles x = trying_arguments();
  // Sorted, most tiles have no special argument, and take the other route.
  std::vector<std::size_t> order(x.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t i) { return std::bit_cast<std::uint64_t>(x[i]); });
  doubles sorted;
  for (const std::size_t i : order) sorted.push_back(x[i]);
  for_each_width([&] {
    const doubles y = values_of(elementwise<Row>(x));
    const doubles in_order = values_of(elementwise<Row>(sorted));
    for (std::size_t k = 0; k < x.size(); ++k)
      ASSERT_TRUE(in_order[k] == y[order[k]] || (std::isnan(in_order[k]) && std::isnan(y[order[k]]))) << sorted[k];
    for (std::size_t i = 0; i < x.size(); ++i) {
      const auto expected = static_cast<double>(exact(x[i]));
      if (!std::isfinite(expected)) {
        ASSERT_THAT(y[i], testing::NanSensitiveDoubleEq(expected)) << "at " << x[i];
        continue;
      }
      const double ulp = std::nextafter(std::fabs(expected), infinity) - std::fabs(expected);
      ASSERT_LE(std::fabs(y[i] - exact(x[i])), 2.0L * ulp) << "at " << x[i];
    }
  });
}

TEST(Tiles, ExpIsWithinTwoUlps) { expect_within_two_ulps<detail::exp_row>(expl); }
TEST(Tiles, LogIsWithinTwoUlps) { expect_within_two_ulps<detail::log_row>(logl); }
TEST(Tiles, Log1pIsWithinTwoUlps) { expect_within_two_ulps<detail::raw_log1p_row>(log1pl); }

struct philox_row {
  static constexpr std::string_view name = "philox";
  static sym value(sym seed, sym stream, sym counter) { return detail::random_uniform(seed, stream, counter); }
};

TEST(Tiles, UniformNumbersHaveTheBitsOfTheScalarRoutine) {
  rng source(5);
  doubles x[3] = {{0, 0x1p53 - 1, 0x1p32}, {0, 0x1p53 - 1, 0x1p32 - 1}, {0, 0x1p53 - 1, 0x1p52}}, expected;
  for (doubles& words : x) {
    while (words.size() < 999) words.push_back(static_cast<double>(source() >> (11 + words.size() % 50)));
  }
  for (std::size_t i = 0; i < x[0].size(); ++i) expected.push_back(detail::philox_uniform(x[0][i], x[1][i], x[2][i]));
  for_each_width([&] { EXPECT_EQ(values_of(elementwise<philox_row>(x[0], x[1], x[2])), expected); });
}

TEST(Tiles, ProductsAndSumsAreRightAroundEveryBorder) {
  rng source(4);
  for (const int rows : {1, 2, 7, 8, 9, 31, 32, 33, 255, 256, 257, 1025, 70001}) {
    const doubles design = uniforms(source, rows * 5);
    const doubles point = uniforms(source, 5);
    doubles expected(5);
    for (int i = 0; i < rows; ++i) {
      double mean = 0;
      for (int k = 0; k < 5; ++k) mean += design[i + k * rows] * point[k];
      for (int k = 0; k < 5; ++k) expected[k] += std::exp(mean) * design[i + k * rows];
    }
    for (const matrix_cl<double>& x : {matrix_of(design, rows, 5), as_data(matrix_of(design, rows, 5))}) {
      for_each_width([&] {
        const tape_scope tape;
        const matrix_cl<var> beta = to_matrix_cl(point);
        sum(exp(x * beta)).grad();
        expect_close(values_of(beta.adj()), expected);
      });
    }
  }
}

TEST(Tiles, NarrowedDataKeepsItsSignAndItsRows) {
  constexpr int rows = 20003;
  rng source(5);
  for (const double top : {127.0, 32767.0, 2e9}) {
    doubles design = uniforms(source, rows * 3, -top, top);
    for (double& x : design) x = std::round(x);
    const doubles weights = uniforms(source, rows);
    doubles expected(3);
    for (int k = 0; k < 3 * rows; ++k) expected[k / rows] += weights[k % rows] * design[k];
    const matrix_cl<double> x = as_data(matrix_of(design, rows, 3));
    for_each_width([&] {
      const tape_scope tape;
      const matrix_cl<var> beta = to_matrix_cl(doubles{1, 2, 3});
      const var total = sum(elt_multiply(x * beta, to_matrix_cl(weights)));
      total.grad();
      expect_close(values_of(beta.adj()), expected, 1e-10);
      expect_close({total.val()}, {expected[0] + 2 * expected[1] + 3 * expected[2]}, 1e-10);
    });
  }
}

TEST(Tiles, SumsDoNotDependOnTheNumberOfThreads) {
  rng source(5);
  const matrix_cl<double> x = to_matrix_cl(uniforms(source, 500000));
  const double on_all_cores = sum(exp(x));
  const std::vector<detail::core_claim> busy(detail::thread_limit());
  EXPECT_EQ(sum(exp(x)).val(), on_all_cores);
}

/// The number of halvings that bring x below 1, with a costly branch inside the loop.
struct halvings_row {
  static constexpr std::string_view name = "halvings";
  static sym value(sym x) {
    using state = std::array<sym, 2>;
    return iterate(
        10, state{x, 0.0}, [](const state& s) { return s[0] >= 1; },
        [&](const state& s) {
          return state{s[0] / 2, s[1] + only_where(
                                            x > 100, [&] { return exp(s[0] * 0.0) * 10; }, 1.0)};
        })[1];
  }
};

const doubles to_halve{0.5, 1, 7, 64, 128, 1e9, std::nan("")};
const doubles halvings{0, 1, 3, 7, 80, 100, 0};

TEST(Tiles, EachElementLeavesALoopByItsOwnTest) {
  for_each_width([&] { EXPECT_EQ(values_of(elementwise<halvings_row>(to_halve)), halvings); });
  for (std::size_t i = 0; i < halvings.size(); ++i) EXPECT_EQ(elementwise<halvings_row>(to_halve[i]), halvings[i]);
}

TEST(Tiles, EachElementLeavesALoopOnTheDevice) {
  const on_device device;
  EXPECT_EQ(values_of(elementwise<halvings_row>(to_halve)), halvings);
}

}  // namespace
}  // namespace stan_math_like::test
