// The warm-up from draws and gradients, and the low-rank metric.
#include <numeric>

#include "test/infer/model_command.hpp"

namespace stan_math_like::detail::test {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;

/// Independent standard normals, but for their scaled sum, whose standard deviation is `sd[1]`, and their scaled
/// alternating sum, whose is `sd[2]`.
struct ridge_model : toy_model {
  explicit ridge_model(data_source& data) : toy_model(data), spreads(data.take("spreads", std::vector{2UL}, false)) {}
  static std::unique_ptr<model> make(data_source& data, std::uint64_t /*seed*/) {
    return std::make_unique<ridge_model>(data);
  }

  double log_density(std::span<const double> x, std::span<double> gradient, density_terms terms) const override {
    double density = toy_model::log_density(x, gradient, terms);
    for (const std::size_t k : {0, 1}) {
      const auto direction = [&](std::size_t i) { return (k * i % 2 == 0 ? 1 : -1) / std::sqrt(x.size()); };
      double along = 0;
      for (std::size_t i = 0; i < x.size(); ++i) along += direction(i) * x[i];
      const double pull = (1 / (spreads[k] * spreads[k]) - 1) * along;
      density -= 0.5 * pull * along;
      for (std::size_t i = 0; i < gradient.size(); ++i) gradient[i] -= pull * direction(i);
    }
    return density;
  }

  std::vector<double> spreads;
};

double total_of(const std::vector<double>& values) { return std::accumulate(values.begin(), values.end(), 0.0); }

TEST_F(ModelCommand, GradientsGiveTheScalesOfANormalExactlyFromAFewDraws) {
  run(R"({"sd": [0.001, 1, 1000]})", "sample num_warmup=30 adapt save_metric=1 scheme=fisher init=100 random seed=1");
  EXPECT_THAT(data_source::from_file(folder.path("out_metric.json")).take("inv_metric", std::vector{3UL}, false),
              ElementsAre(DoubleNear(1e-6, 1e-14), DoubleNear(1, 1e-8), DoubleNear(1e6, 1e-2)));
}

TEST_F(ModelCommand, BothFisherMetricsRecoverACorrelatedNormalAndLowRankTakesFewerSteps) {
  std::vector<double> steps;
  for (const char* low_rank : {"0", "1"}) {
    run(R"({"sd": [1, 30, 0.5, 2, 1], "rho": 0.98})",
        concat("sample num_samples=10000 adapt scheme=fisher low_rank=", low_rank, " random seed=3"));
    expect_mean(column("x.2"), 0);
    expect_mean(product("x.2", "x.2"), 900);
    expect_mean(product("x.2", "x.3"), 0.98 * 30 * 0.5);
    expect_mean(column("energy__"), 5);
    steps.push_back(total_of(column("n_leapfrog__")));
  }
  EXPECT_LT(steps[1], steps[0] / 4);
}

TEST_F(ModelCommand, LowRankFindsTwoOddDirectionsAmongHundredsAndItsFileReadsBack) {
  make = ridge_model::make;
  std::string data = R"({"spreads": [0.03, 10], "sd": [1)";
  for (int i = 1; i < 300; ++i) data += ",1";
  data += "]}";
  run(data, "sample num_warmup=400 num_samples=200 adapt save_metric=1 scheme=fisher low_rank=1 random seed=1");
  EXPECT_THAT(data_source::from_file(folder.path("out_metric.json")).dimensions("variances"), ElementsAre(2));
  EXPECT_LE(total_of(column("n_leapfrog__")), 200 * 20);

  run(data,
      "sample num_warmup=50 num_samples=500 adapt engaged=0 algorithm=hmc stepsize=0.25 metric_file=@out_metric.json "
      "init=0 random seed=2");
  expect_mean(column("lp__"), -150);
}

TEST_F(ModelCommand, AGivenCorrectionIsTheMetricThatItDescribes) {
  // S (I + 8 u u') S, with S = diag(2, 1) and u = (0.6, 0.8).
  folder.write("metric.json", R"({"inv_metric": [4, 1], "variances": [9], "directions": [[0.6, 0.8]]})");
  const std::string command =
      "sample num_warmup=0 num_samples=1 adapt engaged=0 algorithm=hmc metric_file=@metric.json";
  run(R"({"sd": [1, 1]})", command + " stepsize=0.01 output diagnostic_file=@inner.csv sig_figs=17");
  const double p = column("p_x.1", "inner.csv")[0];
  const double q = column("p_x.2", "inner.csv")[0];
  EXPECT_NEAR(column("energy__")[0] + column("lp__")[0], (15.52 * p * p + 2 * 7.68 * p * q + 6.12 * q * q) / 2, 1e-12);

  folder.write("metric.json", R"({"inv_metric": [4, 1], "variances": [9], "directions": [[1, 1]]})");
  EXPECT_THAT(failure_of([&] { run(R"({"sd": [1, 1]})", command); }), HasSubstr("not orthonormal"));
}

TEST_F(ModelCommand, TheFisherSchemeTakesAnyLengthAndRefusesWhatItCannotUse) {
  for (const int warmup : {1, 2, 5, 12, 25}) {
    run(R"({"sd": [1, 2, 3], "floor": -1})",
        concat("sample num_warmup=", warmup, " num_samples=20 adapt scheme=fisher low_rank=1 init=0 random seed=1"));
    EXPECT_THAT(column("stepsize__"), testing::Each(testing::Gt(0)));
  }
  const auto refusal = [&](const char* data, const std::string& rest) {
    return failure_of([&] { run(data, "random seed=1 sample adapt scheme=fisher " + rest); });
  };
  EXPECT_THAT(refusal(R"({"sd": [1]})", "window=5"), HasSubstr("has no window"));
  EXPECT_THAT(refusal(R"({"sd": [1]})", "algorithm=hmc metric=dense_e"), HasSubstr("takes metric=diag_e"));
  EXPECT_THAT(refusal(R"({"sd": ["Inf"]})", ""), HasSubstr("improper"));
}

}  // namespace
}  // namespace stan_math_like::detail::test
