// The automatic warm-up: its start, its centring, its restarts, and runs that begin where another ended.
#include <numeric>

#include "test/infer/awkward_models.hpp"
#include "test/infer/model_command.hpp"

namespace stan_math_like::detail::test {
namespace {

using testing::DoubleNear;
using testing::Each;
using testing::HasSubstr;
using testing::Not;

class AutoWarmUp : public ModelCommand {
 protected:
  ~AutoWarmUp() override { funnel_model::fuse = 1L << 40; }

  void sample(const std::string& data, const std::string& rest = "", int seed = 1) {
    run(data, concat("random seed=", seed, " sample adapt save_metric=1 scheme=auto ", rest));
  }
  std::string notes() const { return folder.read("out_warm_up.json"); }
  double noted(const char* name, const char* file = "out_warm_up.json") const {
    return data_source::from_file(folder.path(file)).take(name, {}, false)[0];
  }
  double total(const char* name) const {
    const std::vector<double> values = column(name);
    return std::accumulate(values.begin(), values.end(), 0.0);
  }
  std::string rows() const {
    const std::string text = folder.read("out.csv");
    const std::size_t start = text.find("\nlp__,");
    return text.substr(start, text.find("Elapsed Time") - start);
  }

  const std::string ridge = R"({"sd": [1, 3000, 0.005, 2, 1], "rho": 0.999})";
};

TEST_F(AutoWarmUp, ARidgeFarFromTheStartCostsFewGradients) {
  sample(ridge, "num_samples=4000 init=1000");
  expect_mean(product("x.2", "x.2"), 9e6);
  expect_mean(product("x.2", "x.3"), 0.999 * 15);
  EXPECT_LT(noted("gradients"), 4000);
  EXPECT_LT(total("n_leapfrog__"), 4 * 4000);
  EXPECT_THAT(notes(), testing::AllOf(HasSubstr(R"("restarts": [])"), HasSubstr(R"("modes": [])")));
}

TEST_F(AutoWarmUp, ReachesTheNeckOfAFunnelAndWritesTheModelsOwnValues) {
  make = make_from_data<funnel_model>;
  sample("{}", "num_samples=10000 output sig_figs=17");
  EXPECT_EQ(total("divergent__"), 0);
  expect_mean(column("x.2"), 0);
  std::vector<double> is_deep = column("x.2");
  for (double& value : is_deep) value = value < -3 ? 1 : 0;
  expect_mean(is_deep, 0.02275);
  expect_mean(product("x.1", "x.1"), 9);

  std::vector<double> last;
  for (int i = 1; i <= 5; ++i) last.push_back(column(concat("x.", i)).back());
  EXPECT_NEAR(column("lp__").back(), funnel_model().log_density(last, {}, {}), 1e-9);
}

TEST_F(AutoWarmUp, ChainsSpreadOverModesThatMatterAndTellOfEachOther) {
  make = make_from_data<two_modes_model>;
  int on_the_right = 0;
  for (int seed = 1; seed <= 8; ++seed) {
    sample(R"({"weight": 0.25})", "num_warmup=100 num_samples=10", seed);
    const bool is_right = column("x.1")[0] > 0;
    on_the_right += is_right ? 1 : 0;
    EXPECT_THAT(notes(), HasSubstr(is_right ? R"("log_ratio": 1.38)" : R"("log_ratio": -1.38)"));
  }
  EXPECT_GT(on_the_right, 0);
  EXPECT_LT(on_the_right, 8);
}

TEST_F(AutoWarmUp, LeavesAModeWithNoMassAndSaysSoButKeepsGivenValues) {
  make = make_from_data<two_modes_model>;
  int moved = 0;
  for (int seed = 1; seed <= 8; ++seed) {
    sample(R"({"weight": 1e-12})", "num_warmup=100 num_samples=10", seed);
    EXPECT_THAT(column("x.1"), Each(testing::Lt(0)));
    if (notes().find("abandoned_mode") == std::string::npos) continue;
    EXPECT_NEAR(noted("abandoned_mode"), std::log(1e-12), 0.01);
    ++moved;
  }
  EXPECT_GT(moved, 0);
  folder.write("init.json", R"({"x": [7, 0]})");
  sample(R"({"weight": 1e-12})", "num_warmup=100 num_samples=10 init=@init.json");
  EXPECT_THAT(column("x.1"), Each(testing::Gt(0)));
}

TEST_F(AutoWarmUp, AStuckChainStartsAgain) {
  make = make_from_data<trap_model>;
  folder.write("init.json", R"({"x": [10]})");
  sample("{}", "num_samples=4000 init=@init.json");
  EXPECT_THAT(notes(), testing::ContainsRegex(R"("restarts": \[[24]0\.0\])"));
  expect_mean(product("x.1", "x.1"), 1);
}

TEST_F(AutoWarmUp, ResumesToTheSameDrawsAcrossChangesOfCoordinates) {
  make = make_from_data<funnel_model>;
  const std::string rest = "num_warmup=200 num_samples=30 save_warmup=1 ";
  sample("{}", rest);
  const std::string unbroken = rows(), unbroken_notes = notes();
  ASSERT_THAT(unbroken_notes, HasSubstr(R"("elements": 3)"));
  std::filesystem::remove(folder.path("out.csv"));

  int stops = -1;
  for (std::string outcome; outcome != "no failure" && stops < 30; ++stops) {
    funnel_model::fuse = 20;
    outcome = failure_of([&] { sample("{}", rest + "checkpoint=1e-9 resume=1"); });
  }
  EXPECT_EQ(stops, 11);
  EXPECT_EQ(rows(), unbroken);
  EXPECT_EQ(notes(), unbroken_notes);
}

TEST_F(AutoWarmUp, TakesAnyLengthAndRefusesWhatItCannotUse) {
  for (const int warmup : {1, 2, 5, 19, 20, 21, 79, 80, 81}) {
    sample(R"({"sd": [1, 2, 3], "floor": -1})", concat("num_warmup=", warmup, " num_samples=20 init=0"));
    EXPECT_THAT(column("stepsize__"), Each(testing::Gt(0)));
  }
  const auto refusal = [&](const char* data, const char* rest) { return failure_of([&] { sample(data, rest); }); };
  EXPECT_THAT(refusal(R"({"sd": [1]})", "window=5"), HasSubstr("scheme=auto has no window"));
  EXPECT_THAT(refusal(R"({"sd": [1]})", "algorithm=hmc metric=dense_e"), HasSubstr("takes metric=diag_e"));
  EXPECT_THAT(refusal(R"({"sd": ["Inf"]})", ""), HasSubstr("improper"));
}

TEST_F(AutoWarmUp, ARunFromAnotherNeedsNoWarmUp) {
  make = make_from_data<funnel_model>;
  sample("{}", "output file=@old.csv");
  sample("{}", "engaged=0 num_warmup=0 num_samples=4000 from=@old.csv");
  EXPECT_THAT(column("stepsize__"), Each(DoubleNear(noted("stepsize", "old_metric.json"), 1e-7)));
  EXPECT_EQ(total("divergent__"), 0);
  expect_mean(product("x.2", "x.2"), 2.25);

  run("{}", "sample num_warmup=20 num_samples=1 from=@old.csv");
  EXPECT_THAT(said, HasSubstr("initial values only. Its metric rests on the automatic warm-up's centring."));
}

TEST_F(AutoWarmUp, ARunFromAnotherKeepsItsMetricOnlyIfThatSuitsTheNewData) {
  sample(ridge, "output file=@old.csv");
  const auto metric_in = [&](const char* file) {
    return data_source::from_file(folder.path(file)).take("inv_metric", std::vector{5UL}, false);
  };
  sample(R"({"sd": [1, 3000, 0.005, 2, 1], "rho": 0.9988})", "num_warmup=50 from=@old.csv");
  EXPECT_EQ(metric_in("out_metric.json"), metric_in("old_metric.json"));
  EXPECT_LT(noted("gradients"), 400);
  EXPECT_THAT(said, Not(HasSubstr("Note:")));

  sample(R"({"sd": [0.001, 1, 50, 2, 1]})", "num_warmup=50 from=@old.csv");
  expect_mean(product("x.3", "x.3"), 2500);
}

TEST_F(AutoWarmUp, ARunFromAnotherSaysWhatIsWrongWithIt) {
  sample(ridge, "num_samples=1 output file=@old.csv");
  const auto refusal = [&](const std::string& data, const char* rest) {
    return failure_of([&] { sample(data, rest); });
  };
  EXPECT_THAT(refusal(ridge, "from=@none.csv"), HasSubstr("none.csv': it has no finished chain with a saved metric"));
  EXPECT_THAT(refusal(R"({"sd": [1]})", "from=@old.csv"), HasSubstr("no draw of any parameter of this model"));
  EXPECT_THAT(refusal(ridge, "from=@old.csv algorithm=hmc stepsize=1"), HasSubstr("from= takes no stepsize"));
  folder.write("old_warm_up.json", R"({"version": 2})");
  EXPECT_THAT(refusal(ridge, "from=@old.csv"), HasSubstr("has version 2, and this stanfuse reads 1"));
}

}  // namespace
}  // namespace stan_math_like::detail::test
