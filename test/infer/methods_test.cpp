// The methods besides sampling, held to closed forms.
#include <cmath>
#include <numbers>
#include <numeric>

#include "stan_math_like/diagnostics/psis.hpp"
#include "stan_math_like/model/column_values.hpp"
#include "test/infer/model_command.hpp"

namespace stan_math_like::detail::test {
namespace {

using testing::ContainsRegex;
using testing::DoubleNear;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

/// Each exp(x[i]) is gamma(5, 1), whose mode is 4; with the Jacobian, x[i] has its mode at log(5) and curvature 5.
struct log_gamma_model : toy_model {
  using toy_model::toy_model;
  double log_density(std::span<const double> x, std::span<double> gradient, density_terms terms) const override {
    const double power = terms.jacobian ? 5 : 4;
    double density = 0;
    for (std::size_t i = 0; i < x.size(); ++i) {
      density += power * x[i] - std::exp(x[i]);
      if (!gradient.empty()) gradient[i] = power - std::exp(x[i]);
    }
    return density;
  }
};

/// Rosenbrock's valley, with its peak at (1, 1). The gradient is wrong by `fault`.
struct valley_model : toy_model {
  explicit valley_model(data_source& data) : toy_model(data), fault(data.take("fault", {}, false)[0]) {}
  double log_density(std::span<const double> x, std::span<double> gradient, density_terms /*terms*/) const override {
    const double across = x[1] - x[0] * x[0];
    if (!gradient.empty()) {
      gradient[0] = 400 * across * x[0] + 2 * (1 - x[0]);
      gradient[1] = -200 * across + fault;
    }
    return -100 * across * across - (1 - x[0]) * (1 - x[0]);
  }
  double fault;
};

template <typename Model>
std::unique_ptr<model> make_variant(data_source& data, std::uint64_t /*seed*/) {
  return std::make_unique<Model>(data);
}

double average(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

constexpr const char* correlated_normal = R"({"sd": [1, 3, 0.5], "rho": 0.7})";
constexpr const char* valley = R"({"sd": [1, 1], "fault": 0})";

TEST_F(ModelCommand, EachOptimiserFindsTheModeWithAndWithoutTheJacobian) {
  for (const std::string algorithm : {"lbfgs", "bfgs", "newton"}) {
    SCOPED_TRACE(algorithm);
    make = make_variant<log_gamma_model>;
    for (const int jacobian : {0, 1}) {
      run(R"({"sd": [1, 1, 1]})", concat("optimize algorithm=", algorithm, " jacobian=", jacobian, " random seed=1"));
      EXPECT_THAT(column("x.3"), ElementsAre(DoubleNear(std::log(4 + jacobian), 1e-4)));
      EXPECT_THAT(column("converged__"), ElementsAre(testing::AnyOf(10, 20, 21, 30, 31)));
      EXPECT_THAT(said, HasSubstr("Optimization terminated normally: \n  Convergence detected"));
    }
    make = make_variant<valley_model>;
    run(valley, "optimize algorithm=" + algorithm + " random seed=2");
    EXPECT_THAT(column("x.2"), ElementsAre(DoubleNear(1, 1e-3)));
    make = toy_model::make;
    run(R"({"sd": [1e-3, 1, 100], "rho": 0.9})", "optimize algorithm=" + algorithm + " init=0");
    EXPECT_THAT(column("lp__"), ElementsAre(0));
  }
}

TEST_F(ModelCommand, SavedIterationsRiseAndTheLimitIsReported) {
  make = make_variant<valley_model>;
  run(valley, "optimize iter=3 save_iterations=1 random seed=2");
  EXPECT_THAT(column("converged__"), ElementsAre(0, 0, 0, 40));
  const std::vector<double> densities = column("lp__");
  EXPECT_TRUE(std::is_sorted(densities.begin(), densities.end()));
  EXPECT_THAT(folder.read("out.csv"), HasSubstr("\nlp__,converged__,x.1,x.2,u\n"));
  EXPECT_THAT(said, HasSubstr("Maximum number of iterations hit"));
}

TEST_F(ModelCommand, AnOptimiserStoppedByAWallSaysSo) {
  folder.write("init.json", R"({"x": [3]})");
  for (const std::string algorithm : {"lbfgs", "bfgs", "newton"}) {
    EXPECT_THAT(
        failure_of([&] { run(R"({"sd": [1], "floor": 1})", "init=@init.json optimize algorithm=" + algorithm); }),
        HasSubstr("Line search failed"));
    EXPECT_THAT(said, HasSubstr("Optimization terminated with error"));
    EXPECT_THAT(column("x.1"), ElementsAre(DoubleNear(1, 1e-3)));
    EXPECT_THAT(column("converged__"), ElementsAre(-1));
  }
}

TEST_F(ModelCommand, LaplaceIsExactForANormal) {
  folder.write("mode.json", R"({"x": [0, 0, 0]})");
  run(correlated_normal, "laplace mode=@mode.json draws=20000 random seed=1");
  expect_mean(product("x.2", "x.2"), 9);
  expect_mean(product("x.2", "x.3"), 0.7 * 3 * 0.5);
  EXPECT_THAT(column("log_p__"), testing::Pointwise(DoubleNear(1e-5), column("log_q__")));
}

TEST_F(ModelCommand, LaplaceTakesTheLastIterateAndSavesItsHessian) {
  make = make_variant<log_gamma_model>;
  run(R"({"sd": [1]})", "optimize jacobian=1 save_iterations=1 random seed=1 output file=@mode.csv");
  run(R"({"sd": [1]})", "laplace mode=@mode.csv calculate_lp=0 random seed=1 output diagnostic_file=@curve.json");
  expect_mean(column("x.1"), std::log(5));
  EXPECT_THAT(column("log_p__"), Each(testing::IsNan()));
  data_source saved = data_source::from_file(folder.path("curve.json"));
  EXPECT_NEAR(saved.take("Hessian", {}, false)[0], -5, 1e-3);
  EXPECT_THAT(failure_of([&] { run(R"({"sd": [1]})", "laplace mode=@out.csv"); }),
              HasSubstr("not the output of optimize"));

  make = make_variant<valley_model>;
  folder.write("saddle.json", R"({"x": [0, 1]})");
  EXPECT_THAT(failure_of([&] { run(valley, "laplace mode=@saddle.json"); }), HasSubstr("does not curve downward"));
}

TEST_F(ModelCommand, APathsDensityIsThatOfItsDraws) {
  // The mean of p / q under q is the normalising constant of p. Twelve dimensions are more than the pairs span.
  run(R"({"sd": [1, 2, 1, 2, 1, 2, 1, 2, 1, 2, 1, 2], "rho": 0.2})",
      "pathfinder num_paths=1 num_draws=20000 history_size=3 random seed=1");
  std::vector<double> ratios = column("lp__");
  const std::vector<double> approximate = column("lp_approx__");
  const double log_constant = 6 * std::log(2 * std::numbers::pi) + 6 * std::log(2) + 5.5 * std::log(1 - 0.04);
  for (std::size_t i = 0; i < ratios.size(); ++i) ratios[i] = std::exp(ratios[i] - approximate[i] - log_constant);
  EXPECT_NEAR(average(ratios), 1, 0.05);
}

TEST_F(ModelCommand, ResamplingPathsCorrectsTheSkewThatANormalMisses) {
  make = make_variant<log_gamma_model>;
  const std::string command = "pathfinder num_draws=5000 num_psis_draws=10000 ";
  run(R"({"sd": [1]})", command + "save_single_paths=1 id=3 random seed=1");
  // digamma(5), against log(5) = 1.609 at the mode.
  EXPECT_NEAR(average(column("x.1")), 1.5061, 0.03);
  EXPECT_EQ(column("x.1").size(), 10000);
  EXPECT_THAT(column("path__", "out_path_6.csv"), Each(6));
  EXPECT_THAT(folder.read("out_path_3.json"), HasSubstr("\"x_center\""));
  EXPECT_THAT(folder.read("out.csv"), ContainsRegex("\nlp_approx__,lp__,path__,x.1,u\n.*seconds .PSIS.\n"));
  run(R"({"sd": [1]})", command + "psis_resample=0 random seed=1");
  EXPECT_EQ(column("x.1").size(), 20000);
  make = toy_model::make;
  EXPECT_THAT(failure_of([&] { run(R"({"sd": [1], "floor": 3})", "pathfinder"); }), HasSubstr("No pathfinders ran"));
}

TEST(Psis, RecoversTheShapeOfAParetoTail) {
  for (const double shape : {0.2, 0.9}) {
    std::vector<double> log_ratios(100'000);
    for (std::size_t i = 0; i < log_ratios.size(); ++i) log_ratios[i] = -shape * std::log((i + 0.5) / 1e5);
    log_ratios.push_back(-HUGE_VAL);
    const smoothed_weights smoothed = smooth_importance_ratios(log_ratios);
    EXPECT_NEAR(smoothed.pareto_k, shape, 0.02);
    EXPECT_NEAR(smoothed.weights[100] / std::exp(log_ratios[100] - log_ratios[0]), 1, 0.02);
    EXPECT_EQ(smoothed.weights.back(), 0);
  }
  EXPECT_THAT(smooth_importance_ratios(std::vector(100, 2.0)).weights, Each(1));
}

TEST_F(ModelCommand, VariationalFindsTheBestNormalOfItsFamily) {
  const std::string effort = " iter=4000 grad_samples=10 tol_rel_obj=1e-9 output_samples=10000 random seed=1";
  run(correlated_normal, "variational algorithm=fullrank" + effort);
  EXPECT_NEAR(average(product("x.2", "x.2")), 9, 0.9);
  EXPECT_NEAR(average(product("x.2", "x.3")), 0.7 * 3 * 0.5, 0.15);
  EXPECT_THAT(said, HasSubstr("The algorithm may not have converged."));
  // A diagonal normal takes the conditional variances.
  run(correlated_normal, "variational" + effort);
  EXPECT_NEAR(average(product("x.2", "x.2")), 9 * (1 - 0.49) / (1 + 0.49), 0.3);
  EXPECT_NEAR(column("x.2")[0], 0, 0.2);
  EXPECT_THAT(
      folder.read("out.csv"),
      ContainsRegex("\nlp__,log_p__,log_g__,x.1,x.2,x.3,u\n# Stepsize adaptation complete.\n# eta = [0-9.]+\n0,0,0,"));
  run(R"({"sd": [10, 10, 10, 10]})", "variational random seed=1");
  EXPECT_THAT(said, HasSubstr("ELBO CONVERGED"));
}

TEST_F(ModelCommand, EarlierDrawsFeedGeneratedQuantitiesAndLogProb) {
  run(correlated_normal,
      "sample num_warmup=20 num_samples=30 save_warmup=1 num_chains=2 output file=@fit.csv sig_figs=17");
  run(correlated_normal, "generate_quantities fitted_params=@fit.csv num_chains=2");
  EXPECT_THAT(folder.read("out_2.csv"), ContainsRegex("\nu\n([^#\n]+\n){50}# \n#  Elapsed Time"));
  run(correlated_normal, "log_prob constrained_params=@fit_2.csv output sig_figs=17");
  const std::vector<double> densities = column("lp__");
  EXPECT_EQ(std::vector(densities.begin() + 20, densities.end()), column("lp__", "fit_2.csv"));

  const std::string again = "generate_quantities fitted_params=@fit_1.csv";
  EXPECT_THAT(failure_of([&] { run(R"({"sd": [1, 1, 1, 1]})", again); }), HasSubstr("no column for the parameter x.4"));
  EXPECT_THAT(failure_of([&] { run(correlated_normal, again + " output file=@fit_1.csv"); }),
              HasSubstr("would replace"));
}

TEST_F(ModelCommand, DiagnoseFailsOnlyAWrongGradient) {
  make = make_variant<valley_model>;
  run(valley, "diagnose init=0");
  EXPECT_THAT(folder.read("out.csv"), ContainsRegex("#  param idx +value +model +finite diff +error\n# +0 +0 +2 +2 "));
  EXPECT_THAT(failure_of([&] { run(R"({"sd": [1, 1], "fault": 1e-3})", "diagnose init=0"); }),
              HasSubstr("1 of 2 deriv"));
}

TEST(ColumnValues, PutsMatricesAndTuplesBackInShape) {
  const std::vector<std::string> names{"m.1.1", "m.2.1", "m.1.2", "m.2.2", "t.1:1", "t.1:2.1", "t.2:1", "t.2:2.1", "s"};
  data_source values = column_values(names)(std::vector<double>{1, 2, 3, 4, 5, 6, 7, 8, -HUGE_VAL});
  EXPECT_THAT(values.take("m", std::vector<std::size_t>{2, 2}, false), ElementsAre(1, 3, 2, 4));
  EXPECT_THAT(values.take("t.2", std::vector<std::size_t>{2, 1}, false), ElementsAre(6, 8));
  EXPECT_THAT(values.take("s", {}, false), ElementsAre(-HUGE_VAL));
}

}  // namespace
}  // namespace stan_math_like::detail::test
