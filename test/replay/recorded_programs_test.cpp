// Stan programs, replayed. Each is held to the tape at points far from the one that it was recorded at, and to
// differences of its value; and each states how it must have been recorded.
#include <numeric>
#include <set>

#include "stan_math_like/host/machine_code.hpp"
#include "stan_math_like/schedule/context.hpp"
#include "stan_math_like/values/messages.hpp"
#include "test/replay/programs.hpp"
#include "tools/runner/plain_loop.hpp"

namespace stan_math_like::test {
namespace {

constexpr int any_count = -1;

struct recorded_program {
  const char* name;
  const char* body;
  int steps = 0;
  int folded_loops = 0;
  bool has_one_path = true;
  const char* functions = "";
};

const recorded_program recorded_programs[] = {
    {"Recurrence", "real h = a; for (n in 1:200) { h = tanh(b * h + y[n]); y[n + 1] ~ normal(h, s); }"},
    {"RowsWithLoops",
     "target += gamma_lcdf(s | 1 + exp(a), 2) + student_t_lccdf(b | 3, a, s) + lgamma(s) + inv_Phi(inv_logit(a));"},
    {"Reductions",
     "target += max(v) - min(z) + log_sum_exp(z) + softmax(v)[2] + sd(z) + log_softmax(v)[1] + cumulative_sum(z)[9];"},
    {"Transforms",
     "target += simplex_constrain(v)[2] + cholesky_factor_corr_constrain(v, 3)[3, 2] + unit_vector_constrain(v)[1] + "
     "lower_upper_bound_constrain(a, b, b + s) + ordered_constrain(v)[3] + cov_matrix_constrain(v, 2)[1, 2];"},
    {"Branches",
     "real h = 0; vector[20] w; for (n in 1:20) { if (z[n] > h && (a < 0 || !(z[n] <= b))) { real r = sqrt(z[n] - h); "
     "h += r; "
     "w[n] = r; } else if (z[n] < -1) { target += log(-z[n]); w[n] = h; } else w[n] = z[n] < a ? a : log(z[n] - a + "
     "1); } "
     "target += sum(w) * h;"},
    {"EarlyReturns", "real h = a; for (n in 1:20) h = f(h + z[n], s); target += h;", 0, 0, true,
     "real f(real x, real s) { if (s < 0) reject(\"no\"); if (x > 1) return log(x - 1 + s); real t = x * s; "
     "if (x < -1) { t += 1; return t / 9; } return sqrt(1 - x) + t; }"},
    {"BranchOnAnIndex", "int i = 1; if (a > 0) i = 2; target += v[i] * b;", 0, 0, false},
    {"SideThatWouldFail", "int i = 3 + (a > 9); if (a > 9) target += v[i + 1]; else target += a * b;"},
    {"SmallMatrices",
     "matrix[3, 3] A = to_matrix(z[1:9], 3, 3); matrix[3, 3] S = add_diag(tcrossprod(A), s); v ~ multi_normal(y[1:3], "
     "S); "
     "target += sum(A \\ v) / 1000 + determinant(A) + quad_form_sym(S, v) + sum(inverse_spd(S)) + "
     "log_determinant_spd(S);"
     "v' ~ multi_student_t_cholesky(2 + s, y[1:3]', cholesky_decompose(S));"},
    {"CallsOnTheTape",
     "matrix[3, 3] A = to_matrix(z[1:9], 3, 3); target += qr_R(A)[1, 2] * a + sort_asc(v)[2] * b + svd(A).2[1];", 3},
    {"IntegerFromTheTape", "target += z[rank(v, 1) + 1] * a;", any_count, 0, false},
    {"Solver", "target += integrate_1d(f, 0, s, {a}, {0.0}, {0}) * b;", 1, 0, true,
     "real f(real x, real xc, array[] real p, array[] real r, array[] int i) { return cos(p[1] * x); }"},
    {"LongArrays", "vector[N] m = exp(a * y); m[7] = b * m[9]; y ~ student_t(3, m + v[k], s); target += m[11] * z[1];",
     any_count},
    {"HugeConcentration",
     "vector[40] shape = exp(4 + 9 * a + z / 9); real c = exp(4 + 9 * b); "
     "target += (gamma_lpdf(exp(z / 1000) | shape, shape) + beta_lpdf(0.5 | c, c)) / 1e5;",
     any_count, 0, false},
    {"FoldedRecurrences",
     "int i = 0; for (n in 1:900) { i += k[n]; real h = z[1 + i % 40]; target += i * a; for (t in 1:(2 + k[n])) { h = "
     "tanh(v[k[n + t]] * h + y[n + t]); "
     "if (h > b) h *= 0.9; y[n * t % N + 1] ~ normal(h, s); } }",
     any_count, 1},
    {"FoldedRaggedGroups",
     "int pos = 1; for (n in 1:400) { int m = k[n]; matrix[m, m] S = gp_exp_quad_cov(to_array_1d(y[n:(n + m - 1)]), s, "
     "exp(a)); segment(y, pos, m) ~ multi_normal(v[1:m], add_diag(S, 1)); target += gamma_lcdf(s + square(y[n]) | m, "
     "exp(b)); pos += m; }",
     any_count, 1},
    {"FoldedSumInAFunction", "target += tanh(f(y, k, v, s) / 1000);", any_count, 1, true,
     "real f(vector y, array[] int k, vector v, real s) { real lp = s; vector[3] w; int i = 1; for (n in 1:rows(y)) { "
     "w = v * y[i] + s; lp += categorical_logit_lpmf(k[n] | w); if (n == 1400) break; i = i % rows(y) + 1; } return "
     "lp; }"},
    {"FoldedWithOutputs",
     "vector[N] m = rep_vector(b, N); real extra = s; real last; int pos = 1; for (n in 1:500) { "
     "matrix[2, 2] A = [[-s, y[n]], [z[1 + n % 40], -exp(a)]]; vector[2] h = v[1:2]; "
     "for (t in pos:(pos + k[n] - 1)) { h = matrix_exp(A * square(y[t])) * h; m[t] = h[1]; } "
     "pos += k[n]; extra += tanh(h[2]); last = h[2]; target += h[1] * y[n]; } y ~ normal(tanh(m), 1 + square(last)); "
     "target += extra * b;",
     any_count, 1},
    {"StiffExponential", "target += sum(log(matrix_exp([[-3e5 * s, 0], [1e5, -30 * exp(a)]])[2]));"},
    {"LoopThatCarries", "real h = a; for (n in 1:N) { h = tanh(b * h + y[n]); y[n] ~ student_t(4, h, s); }", any_count},
    {"LoopWhoseScratchIsRead",
     "array[2] real h; int i = 1; for (n in 1:N) { h[k[n] > 1 ? 1 : 2] = tanh(b * y[i]); y[n] ~ student_t(4, a * y[i], "
     "s); "
     "i = i % N + 1; } target += h[1] * h[2];",
     any_count},
};

class Recorded : public testing::TestWithParam<recorded_program> {};
INSTANTIATE_TEST_SUITE_P(Programs, Recorded, testing::ValuesIn(recorded_programs),
                         [](const auto& given) { return given.param.name; });

TEST_P(Recorded, AgreesWithTheTapeAndWithDifferences) {
  const recorded_program& program = GetParam();
  const std::unique_ptr<model> target = model_of(program.body, program.functions);
  const evaluation_context taped({.device = device_setting::host, .replay = false});
  for (const bool machine_code : {true, false}) {
    const context_scope entered(evaluation_context({.device = device_setting::host, .machine_code = machine_code}));
    rng source(3);
    for (int trial = 0; trial < 12; ++trial) {
      const doubles point = uniforms(source, target->dimension(), -1.5, 1.5), along = uniforms(source, point.size());
      const doubles replayed = density_at(*target, point);
      const auto value_at = [&](double step) {
        doubles moved = point;
        for (std::size_t i = 0; i < moved.size(); ++i) moved[i] += step * along[i];
        return target->log_density(moved, {}, {});
      };
      const double slope = std::inner_product(along.begin(), along.end(), replayed.begin() + 1, 0.0);
      EXPECT_NEAR((value_at(1e-7) - value_at(-1e-7)) / 2e-7, slope,
                  1e-5 * std::fabs(slope) + 1e-6 * (10 + std::fabs(replayed[0])));
      const context_scope on_tape(taped);
      expect_close(replayed, density_at(*target, point), 1e-10);
    }
    const replay_report report = report_of(*target);
    EXPECT_EQ(report.refusal, "");
    EXPECT_EQ(report.replays, 12);
    EXPECT_EQ(report.recordings == 1, program.has_one_path);
    EXPECT_EQ(report.folded_loops, program.folded_loops);
    // Two sections, with two borders each, stay where they hold a step.
    if (program.steps != any_count) {
      EXPECT_GE(report.steps, program.steps);
      EXPECT_LE(report.steps, program.steps + (program.steps > 0 ? 4 : 0));
    }
  }
}

TEST_P(Recorded, HasAnExactHessianUnlessItUsesTheTapeOrASeries) {
  const std::set<std::string> inexact{"RowsWithLoops", "CallsOnTheTape", "Solver", "FoldedRaggedGroups"};
  EXPECT_EQ(has_right_hessian(*model_of(GetParam().body, GetParam().functions)), !inexact.contains(GetParam().name));
}

TEST(RecordedProgram, AFailureInOneLaneNamesItsLineAndValue) {
  const std::unique_ptr<model> target = model_of(
      "int i = 1; for (n in 1:N) {\n y[n] ~ student_t(4, tanh(b * y[i]), n == 777 ? a : s);\n i = i % N + 1; }");
  doubles point(target->dimension(), 0.5);
  density_at(*target, point);
  EXPECT_EQ(report_of(*target).folded_loops, 1);
  point[0] = -0.25;
  EXPECT_THAT(message_of<std::domain_error>([&] { density_at(*target, point); }),
              testing::AllOf(testing::HasSubstr("is -0.25, but must be"), testing::HasSubstr("line 11")));
}

TEST(RecordedProgram, ACheckBindsOnlyOnTheSideThatIsTaken) {
  const std::unique_ptr<model> target = model_of("if (b > 0) target += normal_lpdf(1 | 0, a); else target += a;");
  doubles point(target->dimension(), 0.5);
  density_at(*target, point);
  point[0] = -2;
  EXPECT_THROW(density_at(*target, point), std::domain_error);
  point[1] = -1;
  EXPECT_EQ(density_at(*target, point)[1], 1);
  EXPECT_EQ(report_of(*target).recordings, 1);
  EXPECT_EQ(report_of(*target).replays, 2);
}

TEST(RecordedProgram, OdesOfManySubjectsRunWithNoTape) {
  const std::unique_ptr<model> target = model_of(
      "for (n in 1:20) target += ode_rk45_tol(f, [s]', 0, {1, 2}, 1e-10, 1e-10, 999, v, k[n], 0.1 * n)[2];"
      "target += ode_bdf(f, rep_vector(s, 40), 0, {2}, v, 1, 0)[1, 40];",
      "vector f(real t, vector y, vector v, int k, real w) { return -(v[1] + (t > 0.5 ? w : k * w / k)) * y; }");
  doubles point(target->dimension(), 0.5);
  density_at(*target, point);
  point[3] = 0.25;
  double value = std::exp(0.5 - 2 * 0.25);
  for (int n = 1; n <= 20; ++n) value += std::exp(0.5 - 2 * (0.25 + 0.1 * n));

  const detail::scoped_value full_tape(detail::this_thread.variables, detail::first_traced - 1);
  const doubles found = density_at(*target, point);
  EXPECT_NEAR(found[0], value + 0.5, 1e-7);
  EXPECT_NEAR(found[3], value + 1, 1e-7);
  EXPECT_NEAR(found[4], -2 * value, 1e-7);
}

doubles draw_at(const model& target, double a, rng random = rng(1)) {
  doubles draw(target.column_names({}).size());
  target.write_draw(doubles(target.dimension(), a), draw, {}, random);
  return draw;
}

TEST(RecordedProgram, DrawsAreReplayedButForTheirRandomNumbers) {
  const std::string start =
      "parameters { real a; } transformed parameters { matrix<lower=0>[2, 2] m = [[a, 2], [3, a * a]]; }";
  const auto plain = model_of_text(start + "generated quantities { real g = m[2, 2] + 1; }");
  const auto random = model_of_text(start + "generated quantities { real g = m[2, 2] + uniform_rng(0, 1); }");
  for (int a = 1; a < 6; ++a) {
    EXPECT_EQ(draw_at(*plain, a), (doubles{1.0 * a, 1.0 * a, 3, 2, 1.0 * a * a, a * a + 1.0}));
    EXPECT_EQ(draw_at(*random, a, rng(a)), (doubles{1.0 * a, 1.0 * a, 3, 2, 1.0 * a * a, a * a + rng(a).uniform()}));
  }
  const auto replays = [](const model& target, draw_parts parts) {
    return dynamic_cast<const detail::lang::program&>(target).how_it_draws(parts).replays;
  };
  EXPECT_EQ(replays(*plain, {}), 5);
  EXPECT_EQ(replays(*random, {}), 0);
  EXPECT_EQ(replays(*random, {.generated_quantities = false}), 5);
  EXPECT_THAT(message_of<std::domain_error>([&] { draw_at(*random, -1); }), testing::HasSubstr("m[1, 1] is -1"));
}

TEST(PlainLoop, GivesTheBitsOfTheTreeOfNodes) {
  const std::string text = R"(
    functions {
      real f(real x, int i, vector w) {
        for (j in 1:rows(w)) { if (j == i) return x * w[j]; if (j > 2 && x < 0) break; }
        return lgamma(1 + abs(x)) + gamma_lcdf(2 | 1 + x * x, 1);
      }
    }
    transformed data {
      vector[4] w = [1, -2, 0.5, 3]';
      array[3] matrix[2, 300] m = rep_array(rep_matrix(1, 2, 300), 3);
      array[300] int k;
      real h = 0.3;
      int c = 0;
      for (i in 1:300) {
        int d = (7 - i) %/% 4 + (5 - i) % 3 * min(i, 9);
        real u;
        k[i] = d * 0;
        if (i % 5 == 0 || (i > 1 && k[i - 1] != 0)) continue;
        u = i > 2 && !(h >= 1) ? m[1 + i % 3][2, i - 2] : -pi();
        h = sin(f(h + u, i % 6, w)) + atan(1.0 / k[i]);
        m[1 + i % 3, 1 + i % 2, i] = h / (d + 0.5) + size(k);
        c -= d;
      }
      while (c < 100000) { c += 7; h = 0.99 * h + sqrt(c > 0); }
    }
    generated quantities { array[3] matrix[2, 300] all = m; real last = h; int count = c; })";
  const std::size_t before = detail::runner::plain_loop::runs();
  const doubles compiled = draw_at(*model_of_text(text), 0);
  if (detail::machine_code::compile({}, 0, false)) {
    EXPECT_EQ(detail::runner::plain_loop::runs(), before + 2);
  }
  const context_scope entered(evaluation_context({.machine_code = false}));
  EXPECT_EQ(draw_at(*model_of_text(text), 0), compiled);
}

TEST(PlainLoop, LeavesErrorsAndOverflowToTheTree) {
  const auto error_in = [](const std::string& statement) {
    return message_of<std::exception>([&] {
      model_of_text("transformed data { vector[900] v; real h = 0; for (i in 1:1000) { h += 1;\n" + statement + " } }");
    });
  };
  EXPECT_THAT(error_in("v[i] = h * h; h += v[1];"), testing::ContainsRegex("index 901 out of range.*line 2"));
  EXPECT_THAT(error_in("h += 1 %/% (700 - i);"), testing::ContainsRegex("1 by 0 is undefined.*line 2"));
  EXPECT_THAT(error_in("h += log1p(500 - i);"), testing::ContainsRegex("is -2, but.*line 2"));
  const auto wraps =
      model_of_text("transformed data { int x = 1; for (i in 1:999) x = x * 3; } generated quantities { int y = x; }");
  unsigned x = 1;
  for (int i = 0; i < 999; ++i) x *= 3;
  EXPECT_EQ(draw_at(*wraps, 0)[0], static_cast<int>(x));
}

TEST(RecordedProgram, PrintsOnceForEachCall) {
  static std::string printed;
  detail::lang::redirect_prints([](const char* text, std::size_t size) { printed.append(text, size); });
  for (const char* body : {"print(a); target += a;", "if (a > 1) print(a); target += a;"}) {
    const std::unique_ptr<model> target = model_of(body);
    printed.clear();
    for (const double a : {1, 2, 3, 0}) density_at(*target, doubles(target->dimension(), a));
    EXPECT_EQ(printed, body[0] == 'p' ? "1\n2\n3\n0\n" : "2\n3\n");
    EXPECT_EQ(report_of(*target).replays, body[0] == 'p' ? 0 : 2);
  }
  detail::lang::redirect_prints(nullptr);
}

}  // namespace
}  // namespace stan_math_like::test
