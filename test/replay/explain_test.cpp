// What `explain --data` says under each line, and the choice between a loop's fused form and its scalar one.
#include <regex>

#include "stan_math_like/program/program.hpp"
#include "stan_math_like/schedule/context.hpp"
#include "test/common/arrays.hpp"
#include "tools/compiler/front_end.hpp"
#include "tools/runner/explain_run.hpp"
#include "tools/runner/runner.hpp"

namespace stan_math_like::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

/// The model block starts on line 2.
detail::compiler::source_file program_with(int size, const std::string& body, const std::string& rest = "",
                                           const std::string& functions = "") {
  return {"m.stan", "m.stan",
          "functions {" + functions + "} transformed data { int N = " + std::to_string(size) +
              "; vector[N] y; array[N] int k; for (n in 1:N) { y[n] = sin(n * n); k[n] = 1 + n * n % 7 % 3; } } "
              "parameters { real a; real b; real<lower=0> s; vector[3] v; } model {\n" +
              body + "\n}" + rest};
}

class explained {
 public:
  explained(int size, const std::string& body, const std::string& rest = "", const std::string& functions = "")
      : text(detail::runner::explain_run(program_with(size, body, rest, functions), {}, {})) {}

  /// The notes under a line.
  std::string operator[](int line) const {
    std::istringstream lines(text);
    std::string notes;
    int number = 0;
    for (std::string next; std::getline(lines, next);) {
      if (!next.starts_with("      > ")) {
        number = std::atoi(next.c_str());
      } else if (number == line) {
        notes += next + '\n';
      }
    }
    return notes;
  }

  int percent_at(int line) const {
    const std::regex time("time: ([0-9]+)%");
    const std::string notes = (*this)[line];
    int total = 0;
    for (std::sregex_iterator next(notes.begin(), notes.end(), time), end; next != end; ++next)
      total += std::stoi((*next)[1]);
    return total;
  }

  const std::string text;
};

const std::string row_loop = "for (n in 1:N) y[n] ~ student_t(4, a * y[N + 1 - n] + b, s);";

TEST(Explain, ALoopIsCalledFusedOnlyWhereItRunsAsASweep) {
  const explained large(5000, row_loop), middle(20, row_loop), small(10, row_loop);
  EXPECT_THAT(large[2], AllOf(HasSubstr("fused: 5000 iterations in one pass"), HasSubstr("sweep of 5000 rows")));
  EXPECT_THAT(large.text, ContainsRegex("One gradient takes [0-9.]+ "));
  EXPECT_THAT(middle[2], AllOf(HasSubstr("unrolled: 20 iterations"), Not(HasSubstr("> fused"))));
  EXPECT_THAT(small[2], AllOf(HasSubstr("not fused: too few iterations: 10"), HasSubstr("unrolled: 10 iterations"),
                              Not(HasSubstr("> fused"))));
  EXPECT_THAT(explained(3, "v ~ normal(y, s);").text, Not(HasSubstr("fused:")));
}

TEST(Explain, ALoopThatIsGivenUpHasItsReason) {
  const explained wide(
      200, "for (n in 1:20) {\nreal m = a * n; m ~ normal(0, 1);\nfor (i in 1:N) y[i] ~ student_t(4, m, s); }");
  EXPECT_THAT(wide[2], HasSubstr("not fused: an inner loop or a container has over 128 elements"));
  EXPECT_THAT(wide[4], ContainsRegex("200 iterations.*20 times"));
}

TEST(Explain, LinesThatShareAPlanShareItsTime) {
  const explained run(5000, "vector[N] m = exp(a * y);\nb ~ normal(0, 1);\ny ~ student_t(4, m, s);");
  EXPECT_THAT(run[2], HasSubstr("fused: into the plan under line 4"));
  EXPECT_THAT(run[3], Not(HasSubstr("fused")));
  EXPECT_THAT(run[4],
              AllOf(HasSubstr("plan: value and gradient, for lines 2 and 4"), HasSubstr("%, for lines 2 and 4")));
}

TEST(Explain, WorkOnDataAloneOrThatNothingReadsIsNoSweep) {
  const explained run(5000,
                      "vector[N] d; vector[N] u;\nfor (n in 1:N) d[n] = exp(y[n]);\nfor (n in 1:N) u[n] = a * y[n];\n"
                      "target += d[7] * a;");
  EXPECT_THAT(run[3], HasSubstr("constant: 5000 iterations"));
  EXPECT_THAT(run[4], HasSubstr("no pass"));
}

// With no step, the shares rest on counts alone. The forward pass of line 3 costs as much as that of line 4.
TEST(Explain, ScalarSharesCountTheReversePass) {
  const explained run(100,
                      "real h = a; real g = b; for (n in 1:N) {\nh = h * h * h * h * y[n];\n"
                      "g = g + y[n] + y[n] + y[n] + y[n]; }\ntarget += fmin(h, 0) + g;");
  EXPECT_THAT(run.text, HasSubstr("operations of machine code.\n"));
  EXPECT_GT(run.percent_at(4), 10);
  EXPECT_GT(run.percent_at(3), 2 * run.percent_at(4));
  EXPECT_NEAR(run.percent_at(3) + run.percent_at(4), 100, 4);
}

TEST(Explain, AFoldedLoopHasItsLanesAndOneThatCarriesItsReason) {
  const explained folded(1500,
                         "int i = 1; for (n in 1:N) {\nreal h = b;\nfor (t in 1:(2 + k[n])) h = tanh(a * h + y[i]);\n"
                         "y[n] ~ normal(h, s); i += k[n] == 1; }");
  EXPECT_THAT(folded[2], ContainsRegex("folded: 149[0-9] lanes in [2-9] classes"));
  EXPECT_THAT(folded[4], HasSubstr("within the lanes of a folded loop"));
  const explained carried(1500, "real h = a; for (n in 1:N) { h = tanh(b * h + y[n]); y[n] ~ student_t(4, h, s); }");
  EXPECT_THAT(carried[2], AllOf(HasSubstr("not folded: a value from one iteration is used outside it"),
                                HasSubstr("unrolled: 1500 iterations")));
}

TEST(Explain, ABranchHasBothSidesOrIsAGuard) {
  const explained run(3, "if (a > 0) target += b; else target += s;\nint i = 1;\nif (b > 0) i = 2;\ntarget += v[i];");
  EXPECT_THAT(run[2], AllOf(HasSubstr("both sides"), Not(HasSubstr("guard"))));
  EXPECT_THAT(run[4], AllOf(HasSubstr("guard: only one side is recorded"), Not(HasSubstr("both sides"))));
  EXPECT_THAT(run.text, HasSubstr("Of 200 other random points, 1 failed a guard"));
  EXPECT_THAT(explained(5000, "y ~ student_t(4, a, s);").text, Not(HasSubstr("guard")));
}

TEST(Explain, GuardsThatSeldomHoldEndTheReplay) {
  const explained run(3, "int i = 0;\nwhile (i < 100 * square(a)) i += 1;\ntarget += i * b;");
  EXPECT_THAT(run.text, HasSubstr("not replayed, and runs on the tape each time: its decisions go another way"));
  EXPECT_THAT(run[3], AllOf(HasSubstr("guard"), Not(HasSubstr("unrolled"))));
}

TEST(Explain, ACallOnTheTapeIsNamed) {
  EXPECT_THAT(explained(3, "target += a;\ntarget += eigenvalues_sym(v * v')[3];")[3],
              HasSubstr("tape: 'eigenvalues_sym'"));
}

TEST(Explain, AProgramOnTheTapeHasTheReasonItsLineAndItsShares) {
  testing::internal::CaptureStdout();
  const explained run(50000, "b ~ normal(0, 1);\nprint(1);\n" + row_loop);
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "");
  EXPECT_THAT(run.text, HasSubstr("it prints ('m.stan', line 3)"));
  EXPECT_THAT(run[3], HasSubstr("not replayed: it prints"));
  EXPECT_THAT(run[4], AllOf(HasSubstr("fused: 50000 iterations in one pass"), HasSubstr("time: ")));
}

TEST(Explain, GeneratedQuantitiesAndParallelSumsAreRunToo) {
  const std::string draws = "generated quantities { vector[N] r;\nfor (n in 1:N) r[n] = normal_rng(a, s); }";
  EXPECT_THAT(explained(30, "a ~ normal(0, 1);", draws)[4], HasSubstr("with draws it takes 64"));
  EXPECT_THAT(explained(300, "a ~ normal(0, 1);", draws)[4], HasSubstr("fused: 300 iterations"));
  const explained sum(
      300, "target += reduce_sum(f, k, 1, a);", "",
      "real f(array[] int k, int i, int j, real a) { real h = 0; for (x in k) h += sin(a * x); return h; }");
  EXPECT_THAT(sum[2], AllOf(HasSubstr("one call: over 300 items"), Not(HasSubstr("free cores"))));
}

/// How it ran, having agreed with the tape at some points.
replay_report checked_report(int size, const std::string& body) {
  data_source data;
  const std::unique_ptr<model> target =
      detail::runner::start_model(detail::compiler::form_of({program_with(size, body)}, {}), {}, data, 1);
  const evaluation_context taped({.device = device_setting::host, .replay = false});
  const context_scope entered(evaluation_context({.device = device_setting::host}));
  rng source(5);
  for (int trial = 0; trial < 8; ++trial) {
    const doubles point = uniforms(source, target->dimension(), -1.5, 1.5);
    doubles replayed(point.size() + 1), wanted = replayed;
    replayed[0] = target->log_density(point, std::span(replayed).subspan(1), {});
    const context_scope on_tape(taped);
    wanted[0] = target->log_density(point, std::span(wanted).subspan(1), {});
    expect_close(replayed, wanted, 1e-10);
  }
  return dynamic_cast<const detail::lang::program&>(*target).how_it_runs();
}

// Unrolled, the power has three values.
const std::string shared_powers = "for (n in 1:N) target += y[n] * pow(s + b * b, k[n]) * a;";

TEST(CheaperForm, ScalarLoopsAreChosenWhereIterationsShareTheirWork) {
  EXPECT_EQ(checked_report(1000, shared_powers).steps, 0);
  EXPECT_THAT(explained(1000, shared_powers)[2],
              AllOf(HasSubstr("estimated to run faster with scalar loops"), Not(HasSubstr("> fused"))));
}

TEST(CheaperForm, ASweepStaysWhereItIsCheaperOrLong) {
  EXPECT_GT(checked_report(1000, row_loop).steps, 0);
  EXPECT_GT(checked_report(5000, shared_powers).steps, 0);
}

TEST(CheaperForm, ASweepStaysWhereTheScalarLoopWouldNeedGuards) {
  const replay_report report =
      checked_report(300, "for (n in 1:N) { if (y[n] > a) continue; target += y[n] * pow(s + b * b, k[n]); }");
  EXPECT_GT(report.steps, 0);
  EXPECT_EQ(report.replays, 8);
}

}  // namespace
}  // namespace stan_math_like::test
