// Batches whose rows are in floats: each point's own values decide its precision.
#include "stan_math_like/cmdstan/chain_crew.hpp"
#include "stan_math_like/host/host_stage.hpp"
#include "stan_math_like/platform/stopwatch.hpp"
#include "stan_math_like/samplers/sample_chain.hpp"
#include "stan_math_like/schedule/trajectory.hpp"
#include "test/batch/programs.hpp"

namespace stan_math_like::test {
namespace {

using detail::scoped_value;
using detail::this_thread;

/// Floats cannot hold the `exp` of the second point's `s`, nor the third point's `a` itself.
const std::string spoilable_body = "hit ~ bernoulli_logit(a + X * b + u[group]); target += -log(1 + exp(s + y));";

std::vector<doubles> points_for(const model& target, std::size_t count) {
  rng source(3);
  std::vector<doubles> points;
  for (std::size_t k = 0; k < count; ++k) points.push_back(uniforms(source, target.dimension(), -0.3, 0.3));
  if (count > 2) points[1][1] = 100, points[2][0] = 1e-50;
  return points;
}

/// As `density_at`, for each point.
std::vector<doubles> together(const model& target, const std::vector<doubles>& points, bool singles) {
  const scoped_value precision(this_thread.rows_in_singles, singles);
  std::vector<doubles> results(points.size(), doubles(1 + target.dimension()));
  std::vector<density_query> queries;
  for (std::size_t k = 0; k < points.size(); ++k) queries.push_back({points[k], std::span(results[k]).subspan(1)});
  const std::size_t before = report_of(target).batched_replays;
  target.log_densities(queries, {});
  EXPECT_EQ(report_of(target).batched_replays - before, points.size());
  for (std::size_t k = 0; k < points.size(); ++k) results[k][0] = queries[k].log_density;
  return results;
}

doubles alone(const model& target, const doubles& point, bool singles) {
  const scoped_value precision(this_thread.rows_in_singles, singles);
  return density_at(target, point);
}

TEST(SinglesOnTheHost, GiveEachPointTheBitsThatItGetsAlone) {
  const context_scope entered(evaluation_context({.device = device_setting::host}));
  const int widest = detail::host_lanes();
  // The second has a narrowed matrix, and a shorter sweep that a batch does not share.
  for (const std::string& body :
       {spoilable_body, std::string("y ~ cauchy(Counts * b, 2); y[1:1100] ~ cauchy(u[1], 3);")}) {
    const std::unique_ptr<model> target = regression_with(body);
    for (int lanes = 2; lanes <= widest; lanes *= 2) {
      const scoped_value width(detail::host_lanes(), lanes);
      for (const std::size_t count : {1, 2, 3, 5, 22}) {
        SCOPED_TRACE(testing::Message() << body << ", " << lanes << " lanes, " << count << " points");
        const std::vector<doubles> points = points_for(*target, count), found = together(*target, points, true);
        for (std::size_t k = 0; k < count; ++k) {
          const doubles exact = alone(*target, points[k], false);
          EXPECT_EQ(found[k], alone(*target, points[k], true));
          EXPECT_EQ(found[k] == exact, body == spoilable_body && count > 2 && (k == 1 || k == 2)) << k;
          expect_close(found[k], exact, 1e-5);
        }
      }
    }
  }
}

TEST(SinglesOnTheHost, AreChosenAndDrawTheSameInABatchAndApart) {
  const std::unique_ptr<model> target = regression_with(logistic_body);
  const auto draws_with = [&](switch_setting batch, precision_setting precision) {
    const context_scope entered(
        evaluation_context({.device = device_setting::host, .precision = precision, .batch = batch}));
    std::vector<draw_table> draws(3);
    const detail::crew_report report = detail::run_chains(*target, 3, [&](std::size_t k, const model& seen, auto&) {
      draws[k] = sample_chain(seen, {.seed = 5, .id = static_cast<int>(k), .warmup = 40, .draws = 5});
    });
    EXPECT_EQ(report.batches > 0, batch == switch_setting::on);
    return draws;
  };
  const std::vector<draw_table> chosen = draws_with(switch_setting::on, precision_setting::automatic);
  EXPECT_TRUE(chosen == draws_with(switch_setting::off, precision_setting::automatic));
  EXPECT_FALSE(chosen == draws_with(switch_setting::on, precision_setting::doubles));
}

/// The parameter asks for the GPU's shape, on a device without doubles.
class SinglesOnADevice : public testing::TestWithParam<bool> {
 protected:
  static std::vector<doubles> on_the_host(const model& target, const std::vector<doubles>& points) {
    const context_scope entered(evaluation_context({.device = device_setting::host}));
    return together(target, points, false);
  }

 private:
  scoped_value<bool> shape_{this_thread.forces_gpu_shape, GetParam()}, hidden_{this_thread.hides_doubles, GetParam()};
};

INSTANTIATE_TEST_SUITE_P(Shapes, SinglesOnADevice, testing::Bool());

TEST_P(SinglesOnADevice, ShareALaunchAndIgnoreTheCompany) {
  const std::unique_ptr<model> target = regression_with(spoilable_body);
  std::vector<doubles> points = points_for(*target, 19);
  const std::vector<doubles> exact = on_the_host(*target, points);
  const context_scope entered(evaluation_context({.device = device_setting::opencl}));
  const std::vector<doubles> found = together(*target, points, true);
  for (std::size_t k = 0; k < points.size(); ++k) {
    expect_close(found[k], exact[k], k == 1 || k == 2 ? 1e-11 : 1e-5);
    EXPECT_EQ(together(*target, {points[5], points[k]}, true)[1], found[k]);
  }
  EXPECT_GT(std::fabs(found[0][0] / exact[0][0] - 1), 1e-12);

  points.erase(points.begin(), points.begin() + 3);
  const detail::device_usage& cost = detail::device_usage_so_far() = {};
  together(*target, points, true);
  EXPECT_EQ(cost.uploads, 1U);
  EXPECT_THAT(cost.launches, testing::AnyOf(1U, 2U));  // A GPU finishes its sums in a second.
}

TEST_P(SinglesOnADevice, GoPointByPointWhereTheRowsAreDivided) {
  const std::unique_ptr<model> target = model_of_text(R"(
    transformed data {
      matrix[40001, 12] X = to_matrix(normal_rng(rep_vector(0, 480012), 1), 40001, 12);
      vector[40001] y = to_vector(cauchy_rng(X[, 1], 1));
    }
    parameters { vector[12] b; }
    model { y ~ cauchy(X * b, 1); })");
  const std::vector<doubles> points = points_for(*target, 2), exact = on_the_host(*target, points);
  const context_scope entered(evaluation_context({.device = device_setting::opencl, .device_memory = 4 << 20}));
  for (const bool singles : {false, true}) {
    const detail::device_usage& cost = detail::device_usage_so_far() = {};
    const std::vector<doubles> found = together(*target, points, singles);
    EXPECT_EQ(cost.launches >= 2 * points.size(), singles || !GetParam());
    for (std::size_t k = 0; k < points.size(); ++k) {
      EXPECT_EQ(found[k], alone(*target, points[k], singles));
      expect_close(found[k], exact[k], singles ? 1e-5 : 1e-11);
    }
    EXPECT_EQ(std::fabs(found[0][1] / exact[0][1] - 1) > 1e-12, singles);
  }
}

TEST(SinglesAndTheScheduler, ADeviceWithoutDoublesGetsAnotherTrial) {
  const scoped_value hidden(this_thread.hides_doubles, true);
  const std::unique_ptr<model> target = regression_with(logistic_body);
  const context_scope entered(evaluation_context({.device = device_setting::automatic, .all_trials = true}));
  const detail::device_usage& cost = detail::device_usage_so_far() = {};
  const auto trajectory_in = [&, point = points_for(*target, 1)[0]](bool singles) {
    const auto gradient = [&] { alone(*target, point, singles); };
    const detail::trajectory_scope moving(gradient);
    for (int k = 0; k < 20; ++k) gradient();
  };
  for (int k = 0; k < 5; ++k) trajectory_in(false);
  EXPECT_EQ(cost.launches, 0U);
  for (const detail::stopwatch clock; cost.launches == 0 && clock.seconds() < 60;) trajectory_in(true);
  EXPECT_GT(cost.launches, 0U);
}

}  // namespace
}  // namespace stan_math_like::test
