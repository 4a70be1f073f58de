// Both back ends take the keys of fused draws in one order. test/draws checks the draws themselves.
#include "test/programs/built_model.hpp"

namespace stan_math_like::detail::compiler {
namespace {

constexpr const char* drawing_program = R"(
  functions {
    real own_rng(real x) { if (x > 50) return gamma_rng(x, 1); return std_normal_rng(); }
    vector many_rng(int N) { vector[N] y; for (n in 1:N) y[n] = exponential_rng(n); return y; }
  }
  generated quantities {
    matrix[70, 8] y;
    array[70] int counts = binomial_rng(linspaced_int_array(70, 1, 70), 0.5);
    vector[70] more = many_rng(70) - to_vector(student_t_rng(3, rep_row_vector(0, 70), 1));
    for (n in 1:70) {
      y[n, 1] = normal_rng(0, 1) - normal_rng(uniform_rng(0, 1), gamma_rng(2, 1));
      y[n, 2] = own_rng(n);
      y[n, 3] = categorical_rng([0.5, 0.5]') + 10 * categorical_logit_rng([0, n / 70.0]');
      y[n, 4] = ordered_logistic_rng(0, [-1, 1]') + 10 * ordered_probit_rng(normal_rng(0, 1), [0, exponential_rng(1)]');
      y[n, 5:6] = to_row_vector(poisson_rng({n, 3}));
      y[n, 7] = bernoulli_rng(0.5) && bernoulli_rng(0.5) ? beta_rng(1, 2) : log_sum_exp([cauchy_rng(0, 1), own_rng(0)]);
      y[n, 8] = counts[discrete_range_rng(1, 70)];
    }
  })";

outcome drawn_on(const char* back_end, const std::string& environment) {
  setenv("STANFUSE_BACKEND", back_end, 1);
  return built_model(drawing_program).draw("{}", environment);
}

TEST(FusedDraws, AreTheSameOnBothBackEnds) {
  const char* const set = std::getenv("STANFUSE_BACKEND");
  const std::string before = set != nullptr ? set : "";
  const outcome run = drawn_on("runner", ""), compiled = drawn_on("cpp", "");
  const outcome scalar = drawn_on("runner", "STANFUSE_LIFT=0");
  setenv("STANFUSE_BACKEND", before.c_str(), 1);
  ASSERT_EQ(run.row.size(), 2 + 700) << run.output;
  EXPECT_THAT(run.row, testing::Pointwise(testing::DoubleNear(1e-11), compiled.row));
  EXPECT_NE(run.columns.at("y.1.1"), scalar.columns.at("y.1.1"));
}

}  // namespace
}  // namespace stan_math_like::detail::compiler
