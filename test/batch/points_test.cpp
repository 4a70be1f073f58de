// Many points in one call: each gets what it would alone, whatever its company.
#include <thread>

#include "stan_math_like/host/host_stage.hpp"
#include "stan_math_like/opencl/device_list.hpp"
#include "test/batch/programs.hpp"
#include "test/common/allocations.hpp"

namespace stan_math_like::test {
namespace {

using testing::HasSubstr;

const std::vector<std::string> bodies{
    logistic_body,
    "y ~ student_t(4, a + Counts * b, exp(s));",                             // A narrowed matrix.
    "y ~ student_t(4, X * b + u[group], exp(s + 0.1 * (X * reverse(b))));",  // Two products, and a scatter.
    "target += log_sum_exp(X * b + a);",                                     // Two sweeps, and a maximum.
    "target += gamma_lccdf(exp(y) | exp(a + 0.1 * (X * b)), exp(s));",       // Loops in each row.
    "vector[N] mu = X * b; real m = a; for (n in 1:N) m = 0.5 * m + sin(mu[n]); m ~ normal(0, 1);",  // Outputs.
};

/// Folded loops: lanes that end in a term, lanes with outputs, and one long chain of lanes.
const std::vector<std::string> loops{
    "for (n in 1:N) { real m = u[group[n]]; int k = 0;"
    "  while (k < 20 + hit[n]) { k += 1; m = sin(m * b[k]) + X[n, k]; } y[n] ~ normal(m, 1 + s); }",
    "vector[N] mu; for (n in 1:N) { real m = u[group[n]]; int k = 0;"
    "  while (k < 25 + hit[n]) { k += 1; m = sin(m * b[k]) + sqrt(1 + s) * X[n, k]; } mu[n] = m; }"
    "target += -log_sum_exp(mu);",
    "real m = a; for (n in 1:N) { for (j in 1:6) for (k in 1:27) m = 0.5 * sin(m * b[k]) + X[n, k];"
    "  y[n] ~ normal(m, 1 + s); }",
};

TEST(HostBatch, GivesEachPointTheBitsThatItGetsAlone) {
  const context_scope entered(evaluation_context({.device = device_setting::host}));
  const int widest = detail::host_lanes();
  for (const std::string& body : bodies) {
    const std::unique_ptr<model> target = regression_with(body);
    for (int lanes = 2; lanes <= widest; lanes *= 2) {
      const detail::scoped_value width(detail::host_lanes(), lanes);
      for (const std::size_t count : {1, 2, 3, 4, 22}) {
        SCOPED_TRACE(testing::Message() << body << ", " << lanes << " lanes, " << count << " points");
        batch many(*target, count);
        const std::size_t before = report_of(*target).batched_replays;
        many.run(*target);
        EXPECT_EQ(report_of(*target).batched_replays - before, count);
        for (std::size_t k = 0; k < count; ++k) EXPECT_EQ(many.result(k), density_at(*target, many.points[k]));
      }
    }
  }
}

TEST(HostBatch, MatchesTheDefinitionOfALogisticRegression) {
  const context_scope entered(evaluation_context({.device = device_setting::host}));
  const std::unique_ptr<model> target = regression_with("hit ~ bernoulli_logit(a + X * b);");
  batch many(*target, 5);
  many.points[3][2] = 700;  // Saturates most rows.
  many.run(*target);
  for (std::size_t p = 0; p < many.points.size(); ++p) {
    const doubles& at = many.points[p];
    std::vector<long double> expected(1 + at.size());
    for (int n = 1; n <= 1237; ++n) {
      long double eta = at[0];
      for (int k = 1; k <= 27; ++k) eta += static_cast<long double>(std::sin(n * k + k * k)) * at[1 + k];
      const int sign = std::cos(n * n) + std::sin(2 * n + 4) > 0 ? 1 : -1;
      const long double slope = sign / (1 + std::exp(sign * eta));
      expected[0] -= std::log1p(std::exp(-sign * eta));
      expected[1] += slope;
      for (int k = 1; k <= 27; ++k) expected[2 + k] += slope * std::sin(n * k + k * k);
    }
    expect_close(many.result(p), doubles(expected.begin(), expected.end()), 1e-11);
  }
}

TEST(HostBatch, AllocatesNothingOnceItHasRun) {
  const context_scope entered(evaluation_context({.device = device_setting::host, .threads = 1}));
  const std::unique_ptr<model> target = regression_with(logistic_body);
  batch many(*target, 9);
  for (int k = 0; k < 3; ++k) many.run(*target);
  const std::size_t before = allocations;
  many.run(*target);
  EXPECT_EQ(allocations, before);
}

TEST(HostBatch, TakesEachPathOfABranch) {
  const context_scope entered(evaluation_context({.device = device_setting::host}));
  const std::unique_ptr<model> target =
      regression_with("if (a > 0) hit ~ bernoulli_logit(X * b); else y ~ cauchy(X * b, exp(s));");
  batch many(*target, 12);
  many.run(*target);
  const std::size_t before = report_of(*target).batched_replays;
  many.run(*target);
  EXPECT_EQ(report_of(*target).batched_replays - before, 12U);
  for (std::size_t k = 0; k < 12; ++k) expect_close(many.result(k), on_the_tape(*target, many.points[k]), 1e-11);
}

TEST(HostBatch, IsNotUsedWhenTurnedOffOrWhereAStepHoldsOnePointsState) {
  for (const bool is_off : {true, false}) {
    const context_scope entered(evaluation_context(
        {.device = device_setting::host, .batch = is_off ? switch_setting::off : switch_setting::automatic}));
    const std::unique_ptr<model> target =
        regression_with(logistic_body + (is_off ? "" : "target += eigenvalues_sym(u * u' + diag_matrix(b[1:6]))[1];"));
    batch many(*target, 3);
    many.run(*target);
    EXPECT_EQ(report_of(*target).batched_replays, 0U);
    for (std::size_t k = 0; k < 3; ++k) expect_close(many.result(k), on_the_tape(*target, many.points[k]), 1e-11);
  }
}

TEST(HostBatch, NamesAPointOfTheWrongLength) {
  const std::unique_ptr<model> target = regression_with(logistic_body);
  batch many(*target, 3);
  many.run(*target);
  many.points[1].pop_back();
  many.run(*target);
  EXPECT_THAT(message_of<std::exception>([&] { many.result(1); }), HasSubstr("has 34 values"));
  expect_close(many.result(2), on_the_tape(*target, many.points[2]), 1e-11);
}

TEST(HostBatch, MakesDrawsAsTheyAreMadeAlone) {
  const context_scope entered(evaluation_context({.device = device_setting::host}));
  const std::unique_ptr<model> target = regression_with(logistic_body, "vector<upper=50>[N] eta = a + X * b;");
  batch many(*target, 4);
  many.points[2][0] = 99;
  rng unused(1);
  std::vector<doubles> draws(4, doubles(target->column_names({}).size()));
  std::vector<draw_query> queries;
  for (std::size_t k = 0; k < 4; ++k) queries.push_back({many.points[k], draws[k], &unused});
  target->write_draws(queries, {});
  EXPECT_EQ(dynamic_cast<const detail::lang::program&>(*target).how_it_draws({}).batched_replays, 3U);
  EXPECT_THROW(std::rethrow_exception(queries[2].error), std::domain_error);
  for (const std::size_t k : {0, 1, 3}) {
    doubles alone = draws[k];
    target->write_draw(many.points[k], alone, {}, unused);
    EXPECT_EQ(draws[k], alone);
  }
}

/// On the host, and on the device in the shapes for a CPU and for a GPU.
class BatchOnEachSide : public testing::TestWithParam<int> {
 protected:
  static bool on_device() { return GetParam() > 0; }

 private:
  evaluation_context context_{{.device = on_device() ? device_setting::opencl : device_setting::host}};
  context_scope entered_{context_};
  detail::scoped_value<bool> shape_{detail::this_thread.forces_gpu_shape, GetParam() == 2};
};

TEST_P(BatchOnEachSide, AgreesWithTheTapeAndIgnoresTheCompany) {
  for (const std::size_t which : {0, 2, 3}) {
    SCOPED_TRACE(bodies[which]);
    const std::unique_ptr<model> target = regression_with(bodies[which]);
    batch many(*target, 19), few(*target, 2, 8);
    many.run(*target);
    EXPECT_EQ(report_of(*target).batched_replays, 19U);
    for (std::size_t k = 0; k < 19; ++k) expect_close(many.result(k), on_the_tape(*target, many.points[k]), 1e-11);
    for (const std::size_t k : {0, 11, 18}) {
      few.points[1] = many.points[k];
      few.run(*target);
      EXPECT_EQ(few.result(1), many.result(k));
    }
  }
}

TEST_P(BatchOnEachSide, OnePointsRejectionOrNaNTouchesNoOther) {
  const std::unique_ptr<model> target = regression_with(logistic_body + "if (s > 5) reject(\"too wide\");");
  batch clean(*target, 19), spoilt(*target, 19);
  spoilt.points[1][5] = NAN;
  spoilt.points[9][1] = 6;
  spoilt.points[17][7] = HUGE_VAL;
  clean.run(*target);
  spoilt.run(*target);
  EXPECT_THAT(message_of<std::domain_error>([&] { spoilt.result(1); }), HasSubstr("nan"));
  EXPECT_THAT(message_of<std::domain_error>([&] { spoilt.result(9); }), HasSubstr("too wide"));
  for (std::size_t k = 0; k < 19; ++k) {
    if (k % 8 == 1) continue;
    EXPECT_EQ(spoilt.result(k), clean.result(k));
  }
}

TEST_P(BatchOnEachSide, RunsFoldedLoopsAtAllPointsInTheLaunchesOfOne) {
  for (const std::size_t which : {0, 1, 2}) {
    SCOPED_TRACE(loops[which]);
    const std::unique_ptr<model> target = regression_with(loops[which] + (which == 2 ? logistic_body : ""));
    batch many(*target, 7), one(*target, 1);
    many.points[2][1] = -2;
    many.run(*target);
    EXPECT_EQ(report_of(*target).folded_loops, 1U);
    EXPECT_EQ(report_of(*target).batched_replays, 6U);
    EXPECT_FALSE(many.queries[2].error == nullptr && std::isfinite(many.queries[2].log_density));
    for (const std::size_t k : {0, 1, 3, 6}) {
      expect_close(many.result(k), on_the_tape(*target, many.points[k]), 1e-11);
      one.points[0] = many.points[k];
      one.run(*target);
      EXPECT_EQ(one.result(0), many.result(k));
    }
    const auto launches_of = [&](batch& points) {
      detail::device_usage_so_far() = {};
      points.run(*target);
      return detail::device_usage_so_far().launches;
    };
    many.points[2][1] = 0;
    EXPECT_EQ(launches_of(many), launches_of(one));
    EXPECT_EQ(launches_of(many) > 0, on_device());
  }
}

TEST_P(BatchOnEachSide, HasAnAccurateLog1pOverItsWholeRange) {
  // With `b` at zero all rows are equal, so the sum shows one row's error.
  const std::unique_ptr<model> target = regression_with("target += sum(log1p(a + X * b));");
  const doubles values{-1 + 1e-15, -0.9, -0.3, -0.29, -1e-9, 1e-300, 3e-17, 1e-5,
                       0.41,       0.42, 1,    7.5,   1e17,  1e19,   1e300, -1};
  batch many(*target, values.size());
  for (std::size_t k = 0; k < values.size(); ++k) {
    std::ranges::fill(many.points[k], 0.0);
    many.points[k][0] = values[k];
  }
  many.run(*target);
  EXPECT_GE(report_of(*target).batched_replays, values.size() - 1);
  for (std::size_t k = 0; k + 1 < values.size(); ++k) {
    const auto exact = static_cast<double>(1237 * std::log1p(static_cast<long double>(values[k])));
    EXPECT_NEAR(many.queries[k].log_density, exact, 4e-15 * std::abs(exact)) << values[k];
  }
  EXPECT_EQ(many.queries.back().log_density, -HUGE_VAL);
}

TEST_P(BatchOnEachSide, CostsTheDeviceNoMoreCommandsThanOnePoint) {
  const std::unique_ptr<model> target = regression_with(logistic_body);
  batch many(*target, 40);
  many.run(*target);
  detail::device_usage_so_far() = {};
  many.run(*target);
  const detail::device_usage& cost = detail::device_usage_so_far();
  const bool has_gpu_shape = GetParam() == 2 || (on_device() && !detail::chosen_device().is_the_cpu);
  EXPECT_EQ(cost.launches, has_gpu_shape ? 2U : on_device());
  EXPECT_EQ(cost.uploads, on_device() ? 1U : 0U);
  EXPECT_LE(cost.read_backs, on_device() ? 1U : 0U);  // None, where a mailbox brings the totals.
  EXPECT_EQ(cost.data_uploads + cost.allocations + cost.builds, 0U);
}

INSTANTIATE_TEST_SUITE_P(Shapes, BatchOnEachSide, testing::Values(0, 1, 2));

}  // namespace
}  // namespace stan_math_like::test
