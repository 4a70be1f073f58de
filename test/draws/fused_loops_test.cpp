// Generated quantities that draw in fused loops and on long containers. test/prob holds each family to its cdf.
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>

#include "stan_math_like/lanes/lanes.hpp"
#include "stan_math_like/schedule/context.hpp"
#include "tools/compiler/front_end.hpp"
#include "tools/runner/runner.hpp"

namespace stan_math_like::detail {
namespace {

using testing::HasSubstr;
using numbers = std::vector<double>;

struct drawn {
  numbers values;
  std::string error;
  std::size_t lifts;
};

/// A program with the data `N`, the parameter `a`, and these generated quantities.
class drawing_model {
 public:
  drawing_model(int size, const std::string& generated, const std::string& functions = "",
                const std::string& fixed = "")
      : source_{"draws.stan", "draws.stan",
                "functions {" + functions + "} transformed data { int N = " + std::to_string(size) + "; " + fixed +
                    "} parameters { real a; } generated quantities {\n" + generated + "}"} {
    data_source data;
    target_ = runner::start_model(compiler::form_of({source_}, {}), {}, data, 1);
  }

  std::string explanation() const { return compiler::translate(source_, {}).explanation; }

  drawn draw(rng& random, double a = 0) const {
    drawn result{numbers(target_->column_names({}).size(), 77), "", lang::lanes::loops_lifted()};
    try {
      target_->write_draw({&a, 1}, result.values, {}, random);
    } catch (const std::exception& failure) {
      result.error = failure.what();
    }
    result.values.erase(result.values.begin());
    result.lifts = lang::lanes::loops_lifted() - result.lifts;
    return result;
  }

  drawn draw_under(const evaluation_settings& settings, double a = 0) const {
    const evaluation_context context(settings);
    const context_scope entered(context);
    rng random(1);
    return draw(random, a);
  }

 private:
  compiler::source_file source_;
  std::unique_ptr<model> target_;
};

/// Pearson's statistic of the pairs in an 8 by 8 grid, whose 63 degrees of freedom pass 140 once in ten million.
double misfit_of_pairs(std::span<const double> x, std::span<const double> y) {
  numbers cells(64);
  for (std::size_t i = 0; i < x.size(); ++i) ++cells.at(8 * static_cast<int>(8 * x[i]) + static_cast<int>(8 * y[i]));
  double sum = 0;
  for (const double count : cells) sum += std::pow(count - x.size() / 64.0, 2) / (x.size() / 64.0);
  return sum;
}

TEST(FusedLoops, DrawsAreIndependentAcrossLanesCallsStepsAndDraws) {
  constexpr std::size_t size = 3000, columns = 15;
  const drawing_model model(size, R"(matrix[N, 15] u;
      for (n in 1:N) {
        u[n, 1] = uniform_rng(0, 1);
        u[n, 2] = uniform_rng(0, 1);
        for (k in 3:4) u[n, k] = uniform_rng(0, 1);
        u[n, 5:6] = to_row_vector(uniform_rng({0, 0}, 1));
        u[n, 7] = own_rng();
        u[n, 8] = bernoulli_rng(0.5) ? own_rng() : Phi(std_normal_rng());
        u[n, 9] = Phi((normal_rng(0, 1) - normal_rng(0, 1)) / sqrt2());
      }
      for (k in 10:11) for (n in 1:N) u[n, k] = beta_rng(1, 1);
      for (k in 12:13) u[:, k] = to_vector(uniform_rng(rep_vector(0, N), 1));
      u[:, 14] = many_rng(N);
      u[:, 15] = many_rng(N);)",
                            R"(real own_rng() { return uniform_rng(0, 1); }
      vector many_rng(int N) { vector[N] u; for (n in 1:N) u[n] = uniform_rng(0, 1); return u; })");
  rng random(2);
  const drawn first = model.draw(random), second = model.draw(random);
  ASSERT_EQ(first.error, "");
  EXPECT_EQ(first.lifts, 4);
  numbers all = first.values;
  all.insert(all.end(), second.values.begin(), second.values.end());
  const auto column = [&](std::size_t k) { return std::span(all).subspan(k * size, size); };
  for (std::size_t j = 0; j < 2 * columns; ++j) {
    for (std::size_t k = 0; k < j; ++k) EXPECT_LT(misfit_of_pairs(column(j), column(k)), 140) << j << " and " << k;
    for (const std::size_t lag : {1, 8, 256}) {
      EXPECT_LT(misfit_of_pairs(column(j).subspan(lag), column(j)), 140) << j << " at lag " << lag;
    }
  }
  std::ranges::sort(all);
  EXPECT_EQ(std::ranges::adjacent_find(all), all.end());
}

TEST(FusedLoops, ADrawKeepsItsValueWhereverItIsUsed) {
  const drawn result = drawing_model(500, R"(real total = 0; vector[3] counts = zeros_vector(3); vector[N] y, twice;
      for (n in 1:N) {
        real z = gamma_rng(0.5, 1);
        y[n] = z;
        twice[n] = z + z;
        total += z;
        counts[discrete_range_rng(1, 3)] += 1;
      }
      real gap = abs(total - sum(y)) + max(abs(twice - 2 * y)) + abs(sum(counts) - N);)")
                           .draw_under({});
  EXPECT_EQ(result.lifts, 1);
  EXPECT_LT(result.values.back(), 1e-10);
}

TEST(FusedLoops, CategoriesHaveTheirChances) {
  constexpr int size = 20'000;
  const auto logistic = [](double x) { return 1 / (1 + std::exp(-x)); };
  const auto normal = [](double x) { return 0.5 * std::erfc(-x / std::sqrt(2)); };
  const std::vector<std::pair<std::string, numbers>> cases{
      {"categorical_rng([0, 0.25, 0.75, 0]')", {0, 0.25, 0.75, 0}},
      {"categorical_logit_rng([900, 901, -900]')", {logistic(-1), logistic(1), 0}},
      {"ordered_logistic_rng(a + 1, [0, 3]')", {logistic(-1), logistic(2) - logistic(-1), logistic(-2)}},
      {"ordered_probit_rng(a + 1, [0, 3]')", {normal(-1), normal(2) - normal(-1), normal(-2)}}};
  for (const auto& [call, chances] : cases) {
    const drawn result = drawing_model(size, "array[N] int y; for (n in 1:N) y[n] = " + call + ';').draw_under({});
    EXPECT_EQ(result.lifts, 1) << call;
    for (std::size_t k = 0; k < chances.size(); ++k) {
      EXPECT_NEAR(std::ranges::count(result.values, k + 1.0), size * chances[k], 4.5 * std::sqrt(size * chances[k]))
          << call << ", category " << k + 1;
    }
  }
}

const std::string mixed = R"(array[N] int y; array[N] real z = normal_rng(rep_vector(a, N), 1);
    for (n in 1:N) y[n] = bernoulli_logit_rng(z[n]) ? discrete_range_rng(1, 9) : 0;
    real last = std_normal_rng();)";

TEST(FusedLoops, DrawsFollowNeitherThreadsNorDevices) {
  for (const int size : {10, 63, 64, 100'000}) {
    const drawing_model model(size, mixed);
    const drawn alone = model.draw_under({.device = device_setting::host, .threads = 1});
    EXPECT_EQ(alone.lifts, size < 64 ? 0 : 1);
    EXPECT_EQ(model.draw_under({.device = device_setting::host, .threads = 2}).values, alone.values);
    const numbers on_device = model.draw_under({.device = device_setting::opencl}).values;
    EXPECT_TRUE(
        std::ranges::equal(on_device, alone.values, [](double x, double y) { return std::fabs(x - y) < 1e-12; }));
    EXPECT_EQ(model.draw_under({.lift = false}).values == alone.values, size < 64);
  }
}

// A resumed chain has a new thread, which remembers no loop that was given up.
TEST(FusedLoops, DrawsDoNotFollowWhatTheThreadRanBefore) {
  const drawing_model model(100, R"(vector[N] y; int steps = a > 0 ? 200 : 1;
      for (n in 1:N) { real x = 0; for (k in 1:steps) x += std_normal_rng(); y[n] = x; })");
  rng early(3), between(4), late(3);
  const drawn first = model.draw(early);
  EXPECT_EQ(first.lifts, 1);
  EXPECT_EQ(model.draw(between, 1).lifts, 0);
  EXPECT_EQ(model.draw(late).values, first.values);
}

TEST(FusedLoops, TransformedDataDrawsInSequence) {
  const drawing_model model(100, "vector[N] y = fixed;", R"(
      vector many_rng(int N) { vector[N] u; for (n in 1:N) u[n] = std_normal_rng(); return u; })",
                            "vector[N] fixed = many_rng(N); fixed += to_vector(normal_rng(fixed, 1));");
  const drawing_model plain(100, "vector[N] y = fixed;", "", R"(vector[N] fixed;
      for (n in 1:N) fixed[n] = std_normal_rng();
      for (n in 1:N) fixed[n] += normal_rng(fixed[n], 1);)");
  EXPECT_EQ(model.draw_under({}).values, plain.draw_under({}).values);
}

// Were such a loop given up only when some count is large, and drawn again, large counts would be too rare.
TEST(FusedLoops, ALoopWhoseLengthIsDrawnStaysScalar) {
  const drawing_model model(100, R"(vector[N] y;
      for (n in 1:N) { int m = poisson_rng(1); y[n] = 0; for (k in 1:m) y[n] += 1; })");
  EXPECT_THAT(model.explanation(), HasSubstr("after a random draw"));
  const drawing_model in_function(100, "vector[N] y; for (n in 1:N) y[n] = count(poisson_rng(1));",
                                  "real count(int m) { real y = 0; for (k in 1:m) y += 1; return y; }");
  EXPECT_EQ(in_function.draw_under({}).lifts, 0);
}

TEST(FusedLoops, ErrorsReadAsThoseOfScalarCalls) {
  for (const std::string statement :
       {"for (n in 1:N) y[n] = normal_rng(0, 70 - n);", "for (n in 1:N) y[n] = poisson_log_rng(n);",
        "for (n in 1:N) y[n] = uniform_rng(n, 80);", "for (n in 1:N) y[n] = categorical_rng([n / 10.0, 0.9]');",
        "for (n in 1:N) y[n] = ordered_probit_rng(0, [n, 50]');", "for (n in 1:N) total += gamma_rng(9 - n, 1);",
        "for (n in 1:N) { real unused = beta_rng(1, 9 - n); }", "y = normal_rng(0, linspaced_array(N, -1, 1));",
        "y = normal_rng(rep_array(0, N), rep_array(1, N + 1));"}) {
    const drawing_model model(100, "real total = 0; array[N] real y; " + statement);
    const drawn fused = model.draw_under({});
    EXPECT_THAT(fused.error, HasSubstr("line 2")) << statement;
    EXPECT_EQ(fused.error, model.draw_under({.lift = false}).error);
    EXPECT_THAT(fused.values, testing::Each(testing::IsNan())) << statement;
  }
  const drawn masked =
      drawing_model(100, "array[N] int y; for (n in 1:N) y[n] = n > 50 ? binomial_rng(n - 50, 1) : 0;").draw_under({});
  EXPECT_EQ(masked.error, "");
  EXPECT_EQ(masked.lifts, 1);
  EXPECT_EQ(masked.values.back(), 50);
}

TEST(FusedLoops, AFailedDrawKeepsTheColumnsBeforeIt) {
  const drawn result =
      drawing_model(2, "real kept = 1; vector<lower=0>[N] broken = [1, -1]'; real lost = 2;").draw_under({});
  EXPECT_THAT(result.values, testing::ElementsAre(1, testing::IsNan(), testing::IsNan(), testing::IsNan()));
}

TEST(FusedLoops, ExplainSaysWhyADrawStaysScalar) {
  const auto explained = [](const std::string& body) {
    return drawing_model(100, "vector[N] y; for (n in 1:N) " + body).explanation();
  };
  EXPECT_THAT(explained("y[n] = gamma_rng(1, 1);"),
              HasSubstr("fused: one pass over all iterations, if they are at least 64"));
  EXPECT_THAT(explained("y[n] = von_mises_rng(0, 1);"), HasSubstr("'von_mises_rng' makes one draw at a time"));
  EXPECT_THAT(explained("y[poisson_rng(9)] = y[poisson_rng(9)] + 1;"), HasSubstr("scalar:"));
}

}  // namespace
}  // namespace stan_math_like::detail
