// `engine=static`, against known posteriors and the exact flow of a normal.
#include <numbers>
#include <numeric>

#include "test/infer/model_command.hpp"

namespace stan_math_like::detail::test {
namespace {

using testing::ContainsRegex;
using testing::Each;
using testing::HasSubstr;

class StaticHmc : public ModelCommand {};

TEST_F(StaticHmc, EachMetricAndWarmUpRecoversACorrelatedNormal) {
  const std::string engine = " algorithm=hmc engine=static int_time=2 stepsize_jitter=0.5";
  for (const std::string& sampler : {engine + " metric=unit_e", engine, engine + " metric=dense_e",
                                     "adapt scheme=fisher" + engine, "adapt scheme=auto" + engine}) {
    SCOPED_TRACE(sampler);
    run(R"({"sd": [1, 2, 0.5], "rho": 0.7})", "random seed=3 sample num_samples=8000 " + sampler);
    expect_mean(column("x.2"), 0);
    expect_mean(product("x.2", "x.2"), 4);
    expect_mean(product("x.2", "x.3"), 0.7 * 2 * 0.5);
    expect_mean(column("energy__"), 3);
    const std::vector<double> acceptance = column("accept_stat__");
    EXPECT_NEAR(std::accumulate(acceptance.begin(), acceptance.end(), 0.0) / 8000, 0.82, 0.14);
  }
}

TEST_F(StaticHmc, LongStepsAndRejectionsLeaveTheTargetInvariant) {
  const std::string command = "random seed=4 sample num_samples=20000 adapt engaged=0 algorithm=hmc engine=static ";
  run(R"({"sd": [1, 4]})", command + "int_time=5.2 stepsize=1.7 stepsize_jitter=0.1");
  expect_mean(product("x.1", "x.1"), 1);
  expect_mean(product("x.2", "x.2"), 16);
  run(R"({"sd": [1], "floor": 0})", command + "int_time=1 stepsize=0.2");
  expect_mean(column("x.1"), std::sqrt(2 / std::numbers::pi));
  EXPECT_THAT(column("accept_stat__"), testing::Contains(0.0));
}

// A leapfrog step of 1 turns a standard normal's phase by 60 degrees, so three of them negate the position.
TEST_F(StaticHmc, TakesTheWholeStepsThatFitInItsTime) {
  folder.write("init.json", R"({"x": [0.75]})");
  run(R"({"sd": [1]})",
      "init=@init.json sample num_warmup=0 num_samples=3 adapt engaged=0 algorithm=hmc engine=static int_time=3.9");
  EXPECT_THAT(column("x.1"), testing::ElementsAre(-0.75, 0.75, -0.75));
  EXPECT_THAT(column("int_time__"), Each(3.9));
  run(R"({"sd": [1]})", "random seed=1 sample adapt engaged=0 algorithm=hmc engine=static int_time=1e-9");
  expect_mean(product("x.1", "x.1"), 1);
}

TEST_F(StaticHmc, WritesCmdStansLayout) {
  run(R"({"sd": [1]})", "sample num_samples=2 algorithm=hmc engine=static output diagnostic_file=@inner.csv");
  EXPECT_THAT(folder.read("out.csv"),
              ContainsRegex("\n#         engine = static\n#           static\n"
                            "#             int_time = 6.283[0-9]+ .Default.\n#         metric = diag_e.*"
                            "\nlp__,accept_stat__,stepsize__,int_time__,energy__,x.1,u\n# Adaptation terminated\n"
                            "# Step size = [^\n]+\n# Diagonal elements of inverse mass matrix:\n# [^\n]+\n"
                            "([^,\n]+,[^,]+,[^,]+,6.2831853,[^,]+,[^,]+,[^,]+\n){2}# \n"));
  EXPECT_THAT(folder.read("inner.csv"), HasSubstr("int_time__,energy__,x.1,p_x.1,g_x.1\n"));
}

}  // namespace
}  // namespace stan_math_like::detail::test
