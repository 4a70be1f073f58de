// Lifted loops that share the terms of their sums, or whose independence only the data shows. Each is held to its
// scalar form on the tape, and must really have run lifted: their ranges are too long for any other route.
#include "stan_math_like/lanes/lanes.hpp"
#include "test/replay/programs.hpp"

namespace stan_math_like::test {
namespace {

constexpr int shared_size = 140;

/// The loop is on line 2. `ending` reads what it has written.
std::unique_ptr<model> model_around(const std::string& loop, const std::string& ending) {
  const std::string text = detail::concat(
      "transformed data { int N = ", shared_size,
      "; vector[N] y = sin(square(linspaced_vector(N, 1, N))); array[N] int k; array[N] int shuffled; "
      "for (n in 1:N) { k[n] = n * n % 7; shuffled[n] = 1 + n * 9 % N; } matrix[N, 2] X = append_col(y, cos(y)); } "
      "parameters { real a; real<lower=0> s; vector[N] z; } model { vector[N] v = a * y; "
      "matrix[N, N] M = rep_matrix(s, N, N);\n",
      loop, '\n', ending, '}');
  return model_of_text(text);
}

const evaluation_settings as_scalar_loops{.device = device_setting::host, .lift = false, .replay = false};

/// The value, then the gradient.
doubles row_under(const evaluation_context& context, const model& target, const doubles& point) {
  const context_scope entered(context);
  return density_at(target, point);
}

void expect_as_scalar_loop(const std::string& loop, std::size_t lifts,
                           const std::string& ending = "target += log_sum_exp(v) + dot_product(y, sin(v / N));") {
  SCOPED_TRACE(loop);
  const std::unique_ptr<model> target = model_around(loop, ending);
  const evaluation_context scalar(as_scalar_loops), taped({.device = device_setting::host, .replay = false}),
      replaying({.device = device_setting::host});
  rng source(1);
  for (int turn = 0; turn < 2; ++turn) {
    const doubles point = uniforms(source, target->dimension()), wanted = row_under(scalar, *target, point);
    const std::size_t before = detail::lang::lanes::loops_lifted();
    expect_close(row_under(taped, *target, point), wanted, 1e-11);
    EXPECT_EQ(detail::lang::lanes::loops_lifted() - before, lifts);
    expect_close(row_under(replaying, *target, point), wanted, 1e-11);
  }
  const context_scope entered(replaying);
  EXPECT_EQ(report_of(*target).replays, 2);
}

void expect_error_of_scalar_loop(const std::string& loop) {
  const std::unique_ptr<model> target = model_around(loop, "target += sum(v) + sum(M);");
  const auto error_under = [&](const evaluation_settings& settings) {
    return message_of<std::exception>(
        [&] { row_under(evaluation_context(settings), *target, doubles(target->dimension(), 0.5)); });
  };
  const std::string wanted = error_under(as_scalar_loops);
  EXPECT_THAT(wanted, testing::HasSubstr("line 2")) << loop;
  EXPECT_EQ(error_under({.device = device_setting::host}), wanted) << loop;
}

TEST(RunningSums, GiveEachReductionOfSlices) {
  for (const char* loop : {
           "for (n in 1:N) v[n] = normal_lpdf(y[1:n] | a, s) + normal_lpdf(y[(n + 1):N] | z[1], s);",
           "for (n in 1:N) if (k[n] > 1) tail(y, N - n) ~ student_t(3, X[(n + 1):] * z[1:2], s);",
           "for (n in 1:N) v[n] = normal_lccdf(y[2:n] | a * y[1:(n - 1)] + z[shuffled[2:n]], s);",
           "for (n in 1:N) v[n] = z[n] - log_sum_exp(z[n:N]) + prod(inv_logit(4 + head(z, n))) + sum(k[n:N]);",
           "for (n in 1:(N - 30)) v[n] = mean(z[n:(n + 20 + k[n] + n % 4)]) * dot_product(z[n:N], X[n:N, 2]);",
           "for (n in 1:N) v[n] = dot_self(segment(z, n % 2 * 80 + 1, n % 50));",
       }) {
    expect_as_scalar_loop(loop, 1);
  }
}

TEST(RunningSums, GiveEachInnerLoopThatOnlyAdds) {
  for (const char* loop : {
           "for (n in 1:N) { v[n] = 0; for (t in 1:N) v[n] += poisson_lpmf(k[t] | t < n ? s : exp(a)); }",
           "for (n in 1:N) for (t in n:N) { real m = a * z[t]; if (t - 9 >= n) v[n] -= m; else v[n] += sin(m); }",
           "for (n in 1:N) { real lp = a; for (t in 1:N) if (n > t && t > k[n]) lp += z[t]; target += sin(lp); }",
           "for (n in 1:N) for (t in 1:(n - 1)) y[t] ~ normal(z[t], s);",
       }) {
    expect_as_scalar_loop(loop, 1);
  }
}

TEST(RunningSums, LoseNothingToAHugeTermOutsideTheRange) {
  const std::unique_ptr<model> target =
      model_around("vector[N] w = z; w[70] = 1e300 * s; for (n in 1:(N - 19)) v[n] = sum(w[n:(n + 19)] * 2);",
                   "target += v[50] + v[71];");
  const std::size_t before = detail::lang::lanes::loops_lifted();
  doubles point(target->dimension(), 0.25), wanted(point.size() + 1);
  point[1] = 0;
  wanted[0] = 20;
  wanted[2] = 1;  // The Jacobian's.
  for (int n = 50; n <= 90; ++n) wanted[2 + n] = n == 70 ? 0 : 2;
  EXPECT_EQ(row_under(evaluation_context({.device = device_setting::host}), *target, point), wanted);
  EXPECT_GT(detail::lang::lanes::loops_lifted(), before);
}

TEST(RunningSums, KeepAnInfiniteTermToItsOwnRanges) {
  expect_as_scalar_loop(
      "vector[N] w = y; w[30] = 9; w[100] = -9; for (n in 1:N) v[n] = uniform_lpdf(w[1:n] | -2 - s, 20) + "
      "uniform_lpdf(w[n:N] | -20, 2 + s);",
      1, "target += log_sum_exp(v);");
  expect_as_scalar_loop(
      "vector[N] w = z; w[1:9] = rep_vector(negative_infinity(), 9); for (n in 1:N) v[n] = log_sum_exp(w[1:n]);", 1,
      "target += log_sum_exp(v);");
}

TEST(RunningSums, CheckOnlyWhatSomeRangeHolds) {
  expect_as_scalar_loop(
      "vector[N] w = exp(z); w[70] = -1; for (n in 1:N) v[n] = gamma_lpdf(segment(w, n % 2 * 80 + 1, n % 50) | 2, s);",
      1);
  expect_error_of_scalar_loop("for (n in 1:N) v[n] = normal_lpdf(y[1:n] | a, 0.99 + y[1:n]);");
  expect_error_of_scalar_loop("for (n in 1:N) v[n] = normal_lpdf(y[1:(n + 1)] | a, s);");
  expect_error_of_scalar_loop("for (n in 1:N) v[n] = dot_self(head(z, n - 2));");
  expect_error_of_scalar_loop("for (n in 1:N) v[n] = mean(exp(z[2:n]));");
  expect_error_of_scalar_loop("for (n in 1:N) v[n] = dot_product(z[n:], y[n:(N - 1)]);");
}

constexpr const char* reads_both = "target += dot_product(y, sin(v)) + sum(sin(M) .* (y * cos(y)'));";

TEST(CheckedWrites, FuseWhereNoTwoIterationsShareAnElement) {
  for (const char* loop : {
           "for (n in 1:N) { v[shuffled[n]] = z[n] * v[shuffled[n]]; target += exp(v[shuffled[n]]); }",
           "for (n in 1:20) for (t in 1:7) if (k[n] > 0) v[(n - 1) * 7 + t] = z[n] * y[t];",
           "for (n in 1:N) { M[n, n] = a; for (j in (n + 1):N) { M[n, j] = z[n] * y[j]; M[j, n] = M[n, j]; } }",
           "for (n in 1:N) { for (j in 1:n) M[n, j] = z[j] * y[n]; M[n, n] = 1 - sum(M[n, 1:5]); }",
           "for (n in 1:35) { real m = z[n]; for (t in (4 * n - 3):(4 * n - k[n])) { v[t] = m * t; target += m; } }",
           "matrix[N, 3] A = M[:, 1:3]; for (n in 1:N) { A[n, 1] = z[n]; A[n, 2] = a; v[n] = row(A, n) * z[1:3]; }",
       }) {
    expect_as_scalar_loop(loop, 1, reads_both);
  }
}

TEST(CheckedWrites, StayScalarWhereTwoDo) {
  for (const char* loop : {
           "for (n in 1:N) v[k[n] + 1] = z[n];",
           "for (n in 1:N) v[k[n] + 1] = sin(v[k[n] + 1] + z[n]);",
           "for (n in 1:20) for (j in 1:20) { M[n, j] = M[n, j] * z[n]; M[j, n] = M[n, j] + 1; }",
           "for (n in 1:20) { v[n] = a; for (t in 1:30) M[n, 1 + t % 9] = M[n, 1 + t % 9] * z[t] + 1; M[n, n] = 2; }",
       }) {
    expect_as_scalar_loop(loop, 0, reads_both);
  }
  expect_error_of_scalar_loop("for (n in 1:N) v[shuffled[n] + 1] = z[n];");
  expect_error_of_scalar_loop("for (n in 1:N) { M[n, n] = a; for (j in n:(N + 1)) M[j, n] = z[n]; }");
}

TEST(RecordedArray, CopiesWhatIsLeftOfItInOneStep) {
  const std::string edit = "M = exp(z * y'); M[1, 1] /= s; M[9, 9] = a; M[N, N] += M[2, 2];";
  expect_as_scalar_loop(edit, 0, reads_both);
  const std::unique_ptr<model> target = model_around(edit, reads_both);
  const evaluation_context replaying({.device = device_setting::host});
  row_under(replaying, *target, doubles(target->dimension(), 0.5));
  const context_scope entered(replaying);
  EXPECT_LT(report_of(*target).scalar_operations, shared_size * 20);
}

TEST(RecordedArray, KeepsItsSparseHessianThroughACopyAndARunningSum) {
  const std::string neighbours = "target += sum(sin(v[2:N] .* v[1:(N - 1)]));";
  EXPECT_TRUE(has_right_hessian(*model_around("v = lgamma(exp(z * s)); v[1] /= s;", neighbours)));
  EXPECT_TRUE(has_right_hessian(*model_around("for (n in 1:N) v[n] = mean(exp(z[max(1, n - 20):n]));", neighbours)));
}

TEST(LiftedLoop, GivesTheMultinomialsDensity) {
  expect_as_scalar_loop(
      "for (n in 1:N) { array[3] int c = {k[n], 0, 2}; real p = inv_logit(z[n]); c ~ multinomial([p, 0, 1 - p]'); "
      "v[n] = multinomial_logit_lpmf(c | z[1:3] * y[n]); }",
      1);
}

}  // namespace
}  // namespace stan_math_like::test
