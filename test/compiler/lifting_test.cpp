// Which loops are lifted, and the reasons given for the rest. test/programs checks what lifted loops compute.
#include "test/compiler/compiling.hpp"

namespace stan_math_like::detail::compiler {
namespace {

/// The explanation of a model block that starts on line 2.
std::string explained(const std::string& statements, const std::string& functions = "") {
  return translated("functions {" + functions +
                    "} data { int N; array[N] int g; vector[N] y; matrix[N, 3] X; } parameters { real a; vector[3] b; }"
                    "model { vector[N] v; matrix[N, N] M; real s; int k;\n" +
                    statements + "}")
      .explanation;
}

TEST(Lifting, FusesIndependentLoops) {
  for (const char* loop : {
           "for (n in 1:N) v[n] += b[g[n]] * y[n];",
           "for (n in 1:N) { int m = n + k - 1; v[m] = v[m] * X[m] * b; }",
           "for (n in 1:N) if (g[n] == 1) target += normal_lccdf(y[n] | a, 1); else y[n] ~ normal(a, 1);",
           "for (n in 1:N) { s = a * y[n]; y[n] ~ normal(s, 1); }",
           "for (n in 1:N) s += y[n] * a; target += s;",
           "for (n in 1:N) v[g[n]] += a;",
           "for (n in 1:N) { if (g[n] == 0) continue; g[n] ~ categorical_logit(X[n]' * a); }",
           "for (n in 1:N) target += sum(b[1:g[n]]) + prod(segment(y, n, g[n]));",
           "for (n in 1:N) for (t in 2:N) M[n, t] = M[n, t - 1] * a;",
           "for (n in 1:N) y[n] ~ normal(a, 1) T[0, ];",
           "for (x in y) x ~ normal(a, 1);",
           "for (n in 1:N) { int j = 1; while (j <= g[n]) { target += b[j]; j += 1; } }",
       }) {
    EXPECT_THAT(explained(loop), AllOf(HasSubstr("fused: one pass over all"), Not(HasSubstr("scalar:")))) << loop;
  }
}

TEST(Lifting, FusesTwoNestedLoopsAsOneGrid) {
  EXPECT_THAT(explained("for (i in 1:N) for (j in 1:N) M[i, j] = y[i] * v[j];"), HasSubstr("pairs of 'i' and 'j'"));
}

TEST(Lifting, LeavesToTheDataWhatOnlyItCanDecide) {
  for (const char* loop : {
           "for (n in 1:N) v[g[n]] = a;",
           "for (n in 1:N) for (t in 1:3) v[(n - 1) * 3 + t] = y[n] * b[t];",
           "for (n in 1:N) { M[n, n] = a; for (j in 1:(n - 1)) { M[n, j] = y[j]; M[j, n] = M[n, j]; } }",
           "for (n in 1:N) for (t in g[n]:(g[n] + 2)) v[t] = y[n];",
       }) {
    EXPECT_THAT(explained(loop), AllOf(HasSubstr("no two prove to share"), Not(HasSubstr("scalar:")))) << loop;
  }
}

TEST(Lifting, SharesOnlyTermsThatAreTheSameInAllIterations) {
  const auto shares = HasSubstr("running sums");
  EXPECT_THAT(explained("for (n in 1:N) v[n] = normal_lpdf(y[n:N] | X[n:N] * b, a);"), shares);
  EXPECT_THAT(explained("for (n in 1:N) for (t in 1:N) v[n] += t < n ? a : y[t];"), shares);
  for (const char* loop : {
           "for (n in 1:N) v[n] = normal_lpdf(y[1:n] | y[n], a);",
           "for (n in 1:N) v[n] = dot_product(head(y, n), tail(y, n));",
           "for (n in 1:N) v[n] = dot_self(y[n:(n + 3)]);",
           "for (n in 1:N) for (t in 1:n) v[n] += v[n] * y[t];",
           "for (n in 1:N) for (t in 1:n) v[t] += y[t];",
           "for (n in 1:N) for (t in 1:n) { real unused = y[t + N]; v[n] += a; }",
       }) {
    EXPECT_THAT(explained(loop), Not(shares)) << loop;
  }
}

TEST(Lifting, InlinesAFunctionThatReturnsEarly) {
  EXPECT_THAT(explained("for (n in 1:N) g[n] ~ inflated(a);",
                        "real inflated_lpmf(int y, real a) { if (y == 0) return a; return poisson_lupmf(y | a); }"),
              AllOf(HasSubstr("fused: one pass"), HasSubstr("'inflated_lpmf' is inlined")));
}

TEST(Lifting, SplitsOffWhatOnlyReadsFinishedValues) {
  EXPECT_THAT(explained("for (n in 2:N) { v[n] = v[n - 1] * a; y[n] ~ normal(v[n], 1); }"), HasSubstr("split off"));
  EXPECT_THAT(explained("for (n in 2:N) { v[n] = v[n - 1] * a; y[n] ~ normal(v[n + 1], 1); }"),
              Not(HasSubstr("fused:")));
}

TEST(Lifting, GivesTheReasonAndTheLineForALoopLeftScalar) {
  const std::pair<const char*, const char*> cases[] = {
      {"for (n in 2:N)\n v[n] = v[n - 1];", "'v' carries a value from one iteration to the next (line 3)"},
      {"for (n in 1:N) M[1, 1] = y[n];", "'M' may have the same element written by several iterations"},
      {"for (n in 1:N) M[n, 1] = M[1, n];", "'M' carries"},
      {"for (n in 1:N) v[n] = sum(v);", "'v' carries"},
      {"for (n in 1:N) { if (g[n]) s = a; target += s; }", "'s' carries"},
      {"for (n in 1:N) s = y[n];\n\n target += s;", "'s' keeps the last iteration's value for later (line 4)"},
      {"for (n in 1:k) k += 1;", "its bounds"},
      {"for (n in 1:N) if (g[n]) break;", "'break'"},
      {"for (n in 1:N) print(n);", "it prints"},
      {"for (n in 1:N) { int j = 1; while (j <= g[n]) j += 1; target += j; }", "a while loop"},
      {"for (n in 1:N) target += target();", "reads the target"},
      {"for (n in 1:N) { vector[n] w; }", "the size of 'w' differs"},
      {"for (n in 1:N) target += sd(X[n]);", "'sd' has no fused form"},
      {"for (n in 1:N) target += down(n);", "'down' is recursive"},
  };
  for (const auto& [loop, reason] : cases) {
    EXPECT_THAT(explained(loop, "int down(int n) { return n ? down(n - 1) : 0; }"),
                AllOf(HasSubstr(reason), Not(HasSubstr("fused:"))))
        << loop;
  }
}

TEST(Lifting, CanBeTurnedOff) {
  const std::string text = "parameters { vector[99] a; } model { for (n in 1:99) target += a[n]; }";
  options settings;
  settings.lift = false;
  EXPECT_THAT(translated(text).cpp, HasSubstr("lanes::run"));
  EXPECT_THAT(translated(text, settings).cpp, Not(HasSubstr("lanes")));
}

/// The names of the sections of a model block that starts on line 2.
std::vector<std::string> sections_of(const std::string& statements) {
  const std::string head =
      "functions { vector tripled(vector x) { return 3 * x; } real fit(vector x) { return normal_lpdf(x | 0, 1); } }"
      "data { int N; vector[N] y, z; matrix[N, 3] X; } parameters { real a; vector[3] b; vector[N] A, B, C; } model "
      "{\n";
  std::vector<std::string> names;
  for (const section_source& each : translated(head + statements + '}').sections) names.push_back(each.name);
  return names;
}

TEST(Placement, LightWorkAloneIsNoSection) {
  for (const char* statements : {
           "vector[N] D = A + B - C; target += sum(D);",
           "vector[N] D; for (n in 1:N) D[n] = A[n] + 2 * B[n] - C[n];",
           "a ~ normal(b[1], 1); target += sum(tripled(A));",
           "real s = a; for (n in 1:N) s = exp(s) * y[n];",
       }) {
    EXPECT_THAT(sections_of(statements), testing::IsEmpty()) << statements;
  }
}

TEST(Placement, ASectionGrowsUntilOnlyScalarsCross) {
  using testing::ElementsAre;
  EXPECT_THAT(sections_of("a ~ normal(b[1], N);\n vector[N] D = A + B - C;\n y ~ normal(D, a);\n a ~ normal(y[1], 1);"),
              ElementsAre("(lines 3-4)"));
  EXPECT_THAT(sections_of("for (n in 1:N)\n y[n] ~ normal(a, 1);\n target += fit(A);"),
              ElementsAre("(lines 2-3)", "(line 4)"));
  EXPECT_THAT(sections_of("y ~ normal(a, 1); z ~ normal(a, 1);"), ElementsAre("(line 2)"));
}

TEST(Placement, TermsThatShareDataShareASection) {
  EXPECT_THAT(sections_of("y ~ normal(X[, 1] * a, 1);\n A ~ normal(0, 1);\n z ~ normal(X * b, 1);"),
              testing::ElementsAre("(lines 2-4)"));
}

TEST(Placement, AProfileBlockKeepsTheWorkThatFeedsIt) {
  EXPECT_THAT(sections_of("vector[N] mu = X * b;\n profile(\"fit\") { y ~ normal(mu, 1); }\n A ~ normal(0, 1);"),
              testing::UnorderedElementsAre("fit", "(line 4)"));
}

TEST(Placement, TheExplanationMarksTheLinesAndNamesTheSeed) {
  EXPECT_THAT(explained("a ~ normal(0, 1);\nv = X * b;\ny ~ normal(v, 1);"),
              AllOf(HasSubstr("2 | a ~"), HasSubstr("3 # v ="), HasSubstr("4 # y ~"),
                    HasSubstr("section: (lines 3-4), grown from '*' (line 3)")));
}

TEST(Emitter, SpellsStatementsAsAUserOfTheLibraryWould) {
  const std::string text = R"(data { matrix[9, 2] X; vector[9] y; } parameters { vector[2] b; real a; }
    model { vector[9] mu = X * (b - 1) + a; y ~ normal(mu, exp(a)); target += normal_lpdf(b | 0, 1); })";
  EXPECT_THAT(translated(text).cpp,
              AllOf(HasSubstr("matrix_cl<var> mu_ = "), HasSubstr("X_ * (b_ - 1.0) + a_"),
                    HasSubstr("normal_lupdf(c.kept(0b110), y_, mu_, exp(a_))"), HasSubstr("normal_lpdf(b_, ")));
}

TEST(Emitter, KeepsTheUsersTextInsideStrings) {
  options settings;
  settings.model_name = "a\");\n";
  EXPECT_THAT(translated("model { print(\"\\ é\"); }", settings).cpp,
              AllOf(HasSubstr(R"("a\042);\012")"), HasSubstr(R"("\134 \303\251")")));
}

}  // namespace
}  // namespace stan_math_like::detail::compiler
