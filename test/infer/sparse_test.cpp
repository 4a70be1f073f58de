// The methods that use a sparse Hessian, on a series whose moments are known.
#include <numeric>

#include "stan_math_like/replay/recorded_function.hpp"
#include "stan_math_like/samplers/metric.hpp"
#include "test/infer/model_command.hpp"

namespace stan_math_like::detail::test {
namespace {

/// x[i] / i is a stationary AR(1) series of `size` values, with unit variance and correlation `rho`.
class recorded_series : public model {
 public:
  explicit recorded_series(data_source& data)
      : density_(static_cast<std::size_t>(data.take("size", {}, true)[0]),
                 [rho = data.take("rho", {}, false)[0]](const matrix_cl<var>& given) {
                   const std::vector<var> x = given;
                   var total = x[0] * x[0];
                   for (int i = 1; i < std::ssize(x); ++i) {
                     const var residual = x[i] / (i + 1.0) - rho * x[i - 1] / (i + 0.0);
                     total += residual * residual / (1 - rho * rho);
                   }
                   return -0.5 * total;
                 }) {}

  static std::unique_ptr<model> make(data_source& data, std::uint64_t /*seed*/) {
    return std::make_unique<recorded_series>(data);
  }

  std::string name() const override { return "recorded_series"; }
  std::size_t dimension() const override { return density_.dimension(); }
  double log_density(std::span<const double> x, std::span<double> gradient, density_terms /*terms*/) const override {
    return density_(x, gradient);
  }
  bool differentiate_twice(hessian_query& asked, density_terms /*terms*/) const override {
    return density_.differentiate_twice(asked);
  }
  void write_draw(std::span<const double> x, std::span<double> draw, draw_parts parts, rng& random) const override {
    if (--draws_left == 0) throw std::runtime_error("stopped");
    model::write_draw(x, draw, parts, random);
  }

  static inline int draws_left = 0;

 private:
  recorded_function density_;
};

class SparseSeries : public ModelCommand {
 protected:
  SparseSeries() { make = recorded_series::make; }

  void expect_its_moments() const {
    expect_mean(column("x.150"), 0);
    expect_mean(product("x.150", "x.150"), 150 * 150);
    expect_mean(product("x.1", "x.101"), 101 * std::pow(0.99, 100));
  }

  double mean_steps() const {
    const std::vector<double> steps = column("n_leapfrog__");
    return std::accumulate(steps.begin(), steps.end(), 0.0) / static_cast<double>(steps.size());
  }

  const std::string series = R"({"size": 300, "rho": 0.99})";
};

TEST_F(SparseSeries, NewtonFindsTheModeInOneStepAndLaplaceIsExact) {
  run(series, "optimize algorithm=newton jacobian=1 save_iterations=1 random seed=1 output file=@mode.csv");
  EXPECT_NEAR(column("x.300", "mode.csv")[1], 0, 1e-9);
  run(series, "laplace mode=@mode.csv draws=2000 random seed=1 output file=@out.csv sig_figs=15");
  EXPECT_THAT(column("log_p__"), testing::Pointwise(testing::DoubleNear(1e-9), column("log_q__")));
  expect_its_moments();
}

TEST_F(SparseSeries, TheWarmUpChoosesASparseMetricWhichItsFileKeeps) {
  run(series, "random seed=1 sample num_warmup=300 adapt save_metric=1 scheme=auto");
  EXPECT_THAT(folder.read("out_warm_up.json"), testing::HasSubstr(R"("metric": "sparse")"));
  expect_its_moments();
  EXPECT_LT(mean_steps(), 20);  // A diagonal metric takes hundreds.

  const double step_size = data_source::from_file(folder.path("out_metric.json")).take("stepsize", {}, false)[0];
  folder.write("kept.json", folder.read("out_metric.json"));
  run(series, concat("random seed=2 init=0 sample num_warmup=20 adapt engaged=0 algorithm=hmc metric_file=@kept.json ",
                     "stepsize=", step_size));
  expect_its_moments();
  EXPECT_LT(mean_steps(), 20);
}

TEST_F(SparseSeries, IndependentParametersAndOtherSchemesGetNoSparseMetric) {
  const std::string sample = "random seed=1 sample num_warmup=150 num_samples=1 adapt save_metric=1 ";
  for (const auto& [data, scheme] : {std::pair{R"({"size": 100, "rho": 0})", "scheme=auto"},
                                     std::pair{R"({"size": 100, "rho": 0.9})", "scheme=auto low_rank=0"},
                                     std::pair{R"({"size": 100, "rho": 0.9})", "scheme=fisher low_rank=1"}}) {
    run(data, sample + scheme);
    EXPECT_THAT(folder.read("out_metric.json"), testing::Not(testing::HasSubstr("basis"))) << scheme;
  }
}

TEST_F(SparseSeries, ACheckpointResumesToTheSameDraws) {
  const std::string data = R"({"size": 100, "rho": 0.99})";
  const auto command = [](const char* more) {
    return concat("random seed=1 sample num_warmup=200 num_samples=40 save_warmup=1 ", more,
                  " adapt scheme=auto output file=@out.csv sig_figs=17");
  };
  run(data, command(""));
  EXPECT_THAT(folder.read("out_warm_up.json"), testing::HasSubstr(R"("metric": "sparse")"));
  const std::vector<double> unbroken = column("x.50");
  int stops = 0;
  for (const char* more = "checkpoint=1e-9"; stops < 20; more = "checkpoint=1e-9 resume=1", ++stops) {
    recorded_series::draws_left = 23;
    if (failure_of([&] { run(data, command(more)); }) != "stopped") break;
  }
  recorded_series::draws_left = 0;
  EXPECT_GE(stops, 9);
  EXPECT_EQ(column("x.50"), unbroken);
}

TEST_F(SparseSeries, AFaultyBasisIsRefusedByName) {
  const auto refusal = [&](int version, const char* sources) {
    folder.write("m.json", concat(R"({"inv_metric": [1, 1, 1], "basis_version": )", version,
                                  R"(, "basis_order": [2, 0], "basis_ends": [1, 2], "basis_weights": [1, 1], )",
                                  R"("basis_sources": )", sources, '}'));
    return failure_of(
        [&] { run(R"({"size": 3, "rho": 0})", "sample num_samples=1 algorithm=hmc metric_file=@m.json"); });
  };
  EXPECT_EQ(refusal(1, "[0, 1]"), "no failure");
  EXPECT_THAT(refusal(2, "[0, 1]"), testing::HasSubstr("m.json', the sparse metric has version 2"));
  EXPECT_THAT(refusal(1, "[0, 2]"), testing::HasSubstr("basis_sources[2] is no coordinate that comes later"));
  EXPECT_THAT(refusal(1, "[3, 1]"), testing::HasSubstr("basis_sources[1] is no coordinate"));
  EXPECT_THAT(refusal(1, "[-1, 1]"), testing::HasSubstr("negative"));
  EXPECT_THAT(refusal(1, "[0]"), testing::HasSubstr("basis_ends must ascend"));
}

TEST(SparseMetric, MovesAsItsMatrixWrittenOutDoes) {
  // w[2] = x[2] + 2 x[0] and w[0] = x[0] - x[1] have the variances 9 and 4, and w[1] = x[1] has 1.
  const double covariance[3][3] = {{5, 1, -10}, {1, 1, -2}, {-10, -2, 29}};
  for (const std::size_t size : {3, 50}) {
    metric geometry(metric_kind::diagonal, size);
    std::vector<double> variances(size, 1);
    variances[0] = 4, variances[2] = 9;
    geometry.set_inverse(variances);
    geometry.set_basis({{2, 0}, {1, 2}, {0, 1}, {2, -1}});
    for (std::size_t j = 0; j < 3; ++j) {
      phase_point from(size), to(size);
      from.gradient[j] = 1;
      geometry.begin_trajectory(from);
      geometry.begin_step(from, 2, to);
      for (std::size_t i = 0; i < 3; ++i) {
        EXPECT_EQ(to.position[i], 2 * covariance[i][j]);
        EXPECT_EQ(geometry.plain_momentum(to.momentum)[i], i == j ? 1 : 0);
      }
    }
  }
}

}  // namespace
}  // namespace stan_math_like::detail::test
