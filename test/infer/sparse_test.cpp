// The methods that use a sparse Hessian, on a series whose moments are known.
#include "stan_math_like/replay/recorded_function.hpp"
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

  const std::string series = R"({"size": 300, "rho": 0.99})";
};

TEST_F(SparseSeries, NewtonFindsTheModeInOneStepAndLaplaceIsExact) {
  run(series, "optimize algorithm=newton jacobian=1 save_iterations=1 random seed=1 output file=@mode.csv");
  EXPECT_NEAR(column("x.300", "mode.csv")[1], 0, 1e-9);
  run(series, "laplace mode=@mode.csv draws=2000 random seed=1 output file=@out.csv sig_figs=15");
  EXPECT_THAT(column("log_p__"), testing::Pointwise(testing::DoubleNear(1e-9), column("log_q__")));
  expect_its_moments();
}

}  // namespace
}  // namespace stan_math_like::detail::test
