// The sampler, driven as a built model is: through CmdStan's arguments and files.
#include <numbers>
#include <numeric>
#include <set>

#include "stan_math_like/samplers/adaptation.hpp"
#include "stan_math_like/samplers/nuts.hpp"
#include "test/infer/model_command.hpp"

namespace stan_math_like::detail::test {
namespace {

using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

TEST_F(ModelCommand, EachMetricRecoversACorrelatedNormal) {
  for (const std::string metric : {"unit_e", "diag_e", "dense_e", "diag_e stepsize_jitter=0.5"}) {
    SCOPED_TRACE(metric);
    run(R"({"sd": [1, 3, 0.5, 2, 1], "rho": 0.7})",
        "sample num_samples=20000 algorithm=hmc metric=" + metric + " random seed=3");
    expect_mean(column("x.2"), 0);
    expect_mean(product("x.2", "x.2"), 9);
    expect_mean(product("x.5", "x.5"), 1);
    expect_mean(product("x.2", "x.3"), 0.7 * 3 * 0.5);
    expect_mean(column("lp__"), -2.5);
    expect_mean(column("energy__"), 5);
  }
}

TEST_F(ModelCommand, LongStepsLeaveTheTargetInvariant) {
  run(R"({"sd": [1, 4]})", "sample num_samples=50000 adapt engaged=0 algorithm=hmc stepsize=1.7 random seed=4");
  expect_mean(product("x.1", "x.1"), 1);
  expect_mean(product("x.2", "x.2"), 16);
}

TEST_F(ModelCommand, ARejectionIsADivergenceAndKeepsTheSupport) {
  run(R"({"sd": [1], "floor": 0})", "sample num_samples=10000 random seed=5");
  expect_mean(column("x.1"), std::sqrt(2 / std::numbers::pi));
  EXPECT_THAT(column("divergent__"), testing::Contains(1.0));
  EXPECT_THAT(said, HasSubstr("following issue:\nException: x[1] is below the floor"));
}

TEST_F(ModelCommand, WarmUpFindsTheScalesFromFarAway) {
  run(R"({"sd": [0.01, 100]})", "sample adapt save_metric=1 init=1000 random seed=6");
  data_source tuned = data_source::from_file(folder.path("out_metric.json"));
  const std::vector<double> variances = tuned.take("inv_metric", std::vector<std::size_t>{2}, false);
  EXPECT_NEAR(variances[0], 1.1e-4, 0.4e-4);
  EXPECT_NEAR(variances[1], 1e4, 0.4e4);
  EXPECT_NEAR(tuned.take("stepsize", {}, false)[0], column("stepsize__")[0], 1e-6);
  const std::vector<double> acceptance = column("accept_stat__");
  EXPECT_NEAR(std::accumulate(acceptance.begin(), acceptance.end(), 0.0) / 1000, 0.88, 0.08);
}

TEST_F(ModelCommand, AGivenMetricIsUsedAndReported) {
  folder.write("metric.json", R"({"inv_metric": [[4, 1], [1, 2]]})");
  run(R"({"sd": [1, 1]})",
      "sample num_warmup=0 num_samples=3 adapt engaged=0 algorithm=hmc engine=nuts max_depth=4 metric=dense_e "
      "metric_file=@metric.json stepsize=1e-7 output diagnostic_file=@inner.csv sig_figs=17");
  EXPECT_THAT(folder.read("out.csv"),
              HasSubstr("# Step size = 1e-07\n# Elements of inverse mass matrix:\n# 4, 1\n# 1, 2\n"));
  EXPECT_THAT(column("n_leapfrog__"), ElementsAre(15, 15, 15));
  EXPECT_THAT(column("treedepth__"), ElementsAre(4, 4, 4));
  const double p = column("p_x.1", "inner.csv")[0];
  const double q = column("p_x.2", "inner.csv")[0];
  EXPECT_NEAR(column("energy__")[0] + column("lp__")[0], (4 * p * p + 2 * p * q + 2 * q * q) / 2, 1e-12);
  EXPECT_EQ(column("g_x.1", "inner.csv"), column("x.1"));
}

TEST_F(ModelCommand, WritesCmdStansLayout) {
  run(R"({"sd": [1]})", "id=2 method=sample num_warmup=20 num_samples=5 thin=2 save_warmup=1 output refresh=10");
  EXPECT_THAT(folder.read("out.csv"),
              ContainsRegex("^# stan_version_major = 2\n.*#     thin = 2\n.*# id = 2\n.*"
                            "\nlp__,accept_stat__,stepsize__,treedepth__,n_leapfrog__,divergent__,energy__,x.1,u\n"
                            "([^#\n]+\n){10}# Adaptation terminated\n# Step size = [^\n]+\n"
                            "# Diagonal elements of inverse mass matrix:\n# [^\n]+\n([^#\n]+\n){3}# \n"
                            "#  Elapsed Time: [0-9.]+ seconds .Warm-up.\n#  +[0-9.]+ seconds .Sampling.\n"
                            "#  +[0-9.]+ seconds .Total.\n# \n$"));
  EXPECT_THAT(said, HasSubstr("Iteration:  1 / 25 [  4%]  (Warmup)\nIteration: 10 / 25 [ 40%]  (Warmup)\n"));
  EXPECT_THAT(said, HasSubstr("Iteration: 21 / 25 [ 84%]  (Sampling)\nIteration: 25 / 25 [100%]  (Sampling)\n"));
}

TEST_F(ModelCommand, AChainIsTheSameAloneAndAmongOthers) {
  run(R"({"sd": [1, 2]})", "sample num_samples=50 num_chains=3 id=4 random seed=7");
  EXPECT_THAT(said, HasSubstr("Chain [6] Iteration:"));
  run(R"({"sd": [1, 2]})", "sample num_samples=50 id=5 random seed=7");
  EXPECT_EQ(column("x.2"), column("x.2", "out_5.csv"));
  EXPECT_NE(column("x.2"), column("x.2", "out_4.csv"));
}

TEST_F(ModelCommand, FixedParametersStayAtEachChainsInit) {
  folder.write("init_1.json", R"({"x": [3]})");
  folder.write("init_2.json", R"({"x": [4]})");
  run(R"({"sd": [1]})", "sample num_samples=2 algorithm=fixed_param num_chains=2 init=@init_2.json,@init_1.json");
  EXPECT_THAT(column("x.1", "out_1.csv"), ElementsAre(4, 4));
  run(R"({"sd": [1]})", "sample num_samples=2 algorithm=fixed_param num_chains=2 init=@init.json");
  EXPECT_THAT(column("x.1", "out_1.csv"), ElementsAre(3, 3));
  EXPECT_THAT(column("x.1", "out_2.csv"), ElementsAre(4, 4));
  EXPECT_THAT(folder.read("out_1.csv"), Not(HasSubstr("Adaptation")));
}

TEST_F(ModelCommand, FixedParametersRunAChainForEachListedFile) {
  run(R"({"sd": [1]})", "sample num_samples=2 algorithm=fixed_param output file=@a.csv,@b.csv");
  EXPECT_THAT(folder.read("b.csv"), HasSubstr("# id = 2\n"));
  EXPECT_NE(column("u", "a.csv"), column("u", "b.csv"));
}

TEST_F(ModelCommand, KeepAndDropChooseColumnsAndLeaveTheDrawsAlone) {
  const std::string command = "sample num_samples=20 random seed=1 ";
  run(R"({"sd": [1, 2]})", command + "output file=@all.csv");
  run(R"({"sd": [1, 2]})", command + "output drop=u");
  EXPECT_THAT(folder.read("out.csv"), HasSubstr("energy__,x.1,x.2\n"));
  EXPECT_EQ(column("x.2"), column("x.2", "all.csv"));
  run(R"({"sd": [1, 2]})", command + "output keep=u,lp__");
  EXPECT_THAT(folder.read("out.csv"), HasSubstr("energy__,u\n"));
  EXPECT_EQ(column("u"), column("u", "all.csv"));
}

TEST_F(ModelCommand, AModelWithNoParametersRunsItsGeneratedQuantities) {
  run(R"({"sd": []})", "sample random seed=8");
  EXPECT_THAT(folder.read("out.csv"), HasSubstr("algorithm = fixed_param\n"));
  expect_mean(column("u"), 0.5);
}

TEST_F(ModelCommand, AFailedStartSaysWhyAndKeepsTheEarlierFile) {
  folder.write("out.csv", "earlier");
  EXPECT_THAT(failure_of([&] { run(R"({"sd": [1], "floor": 3})", "sample"); }), HasSubstr("(-2, 2) failed after 100"));
  EXPECT_THAT(said, ContainsRegex("Rejecting initial value:\n[^\n]+\nException: x.1. is below the floor"));
  EXPECT_EQ(folder.read("out.csv"), "earlier");
}

TEST_F(ModelCommand, LogProbWritesEachPoint) {
  folder.write("u.json", R"({"params_r": [[1, 2], [0, -4]], "x": [1, 0]})");
  run(R"({"sd": [1, 2]})", "log_prob unconstrained_params=@u.json");
  EXPECT_THAT(folder.read("out.csv"), testing::EndsWith("\nlp__,g_x.1,g_x.2\n-1,-1,-0.5\n-2,0,1\n"));
  run(R"({"sd": [1, 2]})", "log_prob constrained_params=@u.json jacobian=0");
  EXPECT_THAT(column("lp__"), ElementsAre(-0.5));
}

TEST_F(ModelCommand, RefusesWhatItCannotDoByName) {
  folder.write("bad.json", R"({"inv_metric": [[1, 2], [2, 1]], "params_r": [1]})");
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "no method was given"},
      {"laplace", "needs mode=FILE"},
      {"generate_quantities", "needs fitted_params=FILE"},
      {"sample output keep=y", "cannot keep 'y': the variables written are x, u"},
      {"sample output drop=lp__", "cannot drop 'lp__'"},
      {"sample output keep=x drop=u", "not both"},
      {"diagnose output keep=x", "diagnose writes no variables"},
      {"sample algorithm=hmc engine=static int_time=0", "int_time must be a positive number"},
      {"sample opencl device=0", "opencl needs both platform= and device="},
      {"sample steps=5", "unknown argument 'steps=5'"},
      {"sample delta=0.9", "belongs directly under 'method=sample adapt'"},
      {"sample thin=0", "thin must be an integer, 1 or more"},
      {"sample num_samples=1.5", "must be an integer"},
      {"sample adapt delta=1", "between 0 and 1"},
      {"sample thin", "needs =VALUE"},
      {"sample thin=2 thin=3", "given once"},
      {"sample algorithm=gibbs", "one of hmc, fixed_param"},
      {"sample num_warmup=0", "adapt engaged=0"},
      {"sample init=-1", "radius"},
      {"sample algorithm=hmc metric=dense_e metric_file=@bad.json", "bad.json', inv_metric is not positive definite"},
      {"log_prob unconstrained_params=@bad.json", "expected dimensions [2], found dimensions [1]"},
  };
  for (const auto& entry : cases) {
    EXPECT_THAT(failure_of([&] { run(R"({"sd": [1, 1]})", entry.first); }), HasSubstr(entry.second));
  }
  EXPECT_THAT(failure_of([&] { run(R"({"sd": ["Inf"]})", "sample"); }), HasSubstr("Posterior is improper"));
}

TEST(MetricWindows, DoubleAsInStansManual) {
  EXPECT_THAT(plan_metric_windows({}, 1000).ends, ElementsAre(100, 150, 250, 450, 950));
  EXPECT_EQ(plan_metric_windows({}, 100).start, 15);
  EXPECT_THAT(plan_metric_windows({}, 100).ends, ElementsAre(90));
  EXPECT_THAT(plan_metric_windows({}, 19).ends, ElementsAre());
}

TEST(Nuts, ReusesAFewPointsHoweverManyStepsItTakes) {
  struct watched_model : toy_model {
    using toy_model::toy_model;
    double log_density(std::span<const double> x, std::span<double> gradient, density_terms terms) const override {
      buffers.insert(x.data());
      return toy_model::log_density(x, gradient, terms);
    }
    mutable std::set<const double*> buffers;
  };
  data_source data = data_source::from_text(R"({"sd": [1]})");
  const watched_model target(data);
  const metric geometry(metric_kind::diagonal, 1);
  rng random(9);
  nuts sampler(target, geometry, random, {});
  sampler.move_to(std::vector{0.0});
  for (int i = 0; i < 20; ++i) EXPECT_EQ(sampler.transition(1e-7, 8).leapfrog_steps, 255);
  EXPECT_LE(target.buffers.size(), 3 * 8 + 1);
}

}  // namespace
}  // namespace stan_math_like::detail::test
