// The warnings that Stan would refuse a program, whose verdicts are stanc 2.39's, and the pedantic ones.
#include <gtest/gtest.h>

#include "test/compiler/compiling.hpp"
#include "tools/compiler/pedantic/pedantic.hpp"

namespace stan_math_like::detail::compiler {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

const std::string with_parameter = "parameters { real a; } ";

TEST(Refusals, NameTheReasonAndThePlace) {
  EXPECT_EQ(messages_for("data {\n  real lower;\n}"),
            "Warning: m.stan:2:8: 'lower' is a reserved word (Stan 2.39 refuses this)");
  const std::pair<std::string, const char*> cases[] = {
      {"data { real y[2]; }", "old syntax"},
      {"model { print(fabs(1)); }", "old name"},
      {"model { if (1.5) print(1); }", "old syntax"},
      {"model { print(!1.5); }", "negation of a real"},
      {"model { for (var in {1}) print(1); }", "reserved word"},
      {"data { real y_lupdf; }", "may not end in _lupdf"},
      {"functions { real f() return 1; }", "needs braces"},
      {"functions { real ode_rk45(int k) { return 1; } }", "cannot be overloaded"},
      {"functions { int log10(int k) { return 1; } }", "hides the library's"},
      {"functions { real f(data real x); real f(real x) { return x; } }", "as 'data'"},
      {"functions { real f(int f) { return f(1); } }", "hides the function"},
      {"functions { real f(int k) { if (k) return 1; else return 2; print(1); } }", "not every path"},
      {"functions { real f(int k) { while (1) { if (k) break; return 1; } } }", "not every path"},
      {"functions { void f_lp(real y) { target += normal_lupdf(y | 0, 1); } }", "belong in the model"},
      {"functions { real f(array[] real y, int i, int j, real p, int q) { return 1; } "
       "real f(array[] real y, int i, int j, int p, real q) { return 2; } } "
       "model { target += reduce_sum(f, {1.0}, 1, 1, 1); }",
       "several overloads"},
      {with_parameter + "model { print(to_int(a)); }", "must be data"},
      {"functions { void f(data int k) {} } " + with_parameter + "model { f(a > 0); }", "must be data"},
      {"transformed data { vector[poisson_rng(1)] v; }", "drawn at random"},
      {"model { real x; x .*= 2; }", "for containers"},
      {"model { matrix[2, 2] x; x /= x; }", "divide by a matrix"},
      {"model { array[2] int x; x[x[1]] = 1; }", "both assigned to and read"},
      {"model { tuple(int, int) t; (t, t.1) = ((1, 2), 3); }", "twice"}};
  for (const auto& [text, reason] : cases) {
    EXPECT_THAT(messages_for(text), AllOf(HasSubstr(reason), testing::EndsWith("(Stan 2.39 refuses this)"))) << text;
  }
}

TEST(Refusals, SpareWhatStanAccepts) {
  for (const std::string& text : std::vector<std::string>{
           "functions { real map_rect(int k) { return 1; } real step(int k) { return 1; } }",
           "functions { real f(int k) { return 1; } } model { { real f; } print(f(1)); }",
           "functions { real f(int k) { for (i in 1:k) return 1; } real g() { return 1; print(1); } }",
           "functions { void f_lp(real y) { y ~ normal(0, 1); } }",
           with_parameter + "model { print(to_int(size({a}))); } generated quantities { int k = to_int(a); }",
           "model { array[2] int x; array[2] int n; x[n[x[1]]] = 1; }",
           "model { tuple(int, int) t; int t1; (t.1, t.2, t1) = (1, 2, 3); }", "model { vector[2] v; v .*= 2; }"}) {
    EXPECT_EQ(messages_for(text), "") << text;
  }
}

std::vector<std::string> mistakes_in(const std::string& text, scrutiny level = scrutiny::pedantic) {
  return likely_mistakes({"m.stan", "m.stan", text}, {}, level);
}

/// In a model whose parameter `a` has one prior, and is tied to data.
std::string mistakes_with(const std::string& statements, const std::string& functions = "") {
  return join(mistakes_in("functions {" + functions + "} data { real y; vector[2] v; } parameters { real a; }" +
                          "model { a ~ normal(0, 1); " + statements + "}"));
}

TEST(Pedantic, IsSilentOnASoundModel) {
  EXPECT_THAT(mistakes_in("data { int N; vector[N] y; } parameters { real<lower=0, upper=1> p; real<lower=0> s; "
                          "vector[N] z; } model { p ~ uniform(0, 1); s ~ normal(0, 1) T[0, ]; z ~ std_normal(); "
                          "for (n in 1:size(z)) y[n] ~ normal(p + z[n], s) T[p, ]; }"),
              IsEmpty());
}

TEST(Pedantic, CountsPriorsAsTheTermsThatReachDataOnlyThroughTheParameter) {
  EXPECT_THAT(mistakes_in("data { real y; } parameters {\nreal one;\nreal none;\nreal two;\nreal idle;\nreal hub;\n"
                          "real leaf; } transformed parameters { real copy = idle; } model { one ~ normal(0, 1); "
                          "y ~ normal(one + none + two + hub, 1); target += -two ^ 2 + -two ^ 4; "
                          "leaf ~ normal(hub, 1); }"),
              ElementsAre(HasSubstr(":3:6: the parameter 'none' has no prior"), HasSubstr("'two' is in 2 terms"),
                          HasSubstr("'idle' has no effect"), HasSubstr("'leaf' has no prior")));
}

TEST(Pedantic, GivesUpOnPriorsWhereEachTermDependsOnAllBeforeIt) {
  const std::string step = "x = f(x" + repeated(", a", 40) + "); target += x;";
  std::string arguments = "real x";
  for (int i = 0; i < 40; ++i) arguments += concat(", real a", i);
  EXPECT_THAT(mistakes_with("real x = 0;" + repeated(step, 720), "real f(" + arguments + ") { return x; }"),
              HasSubstr("too intricate"));
}

TEST(Pedantic, FollowsAParameterToABranch) {
  const auto steered = HasSubstr("depends on the parameter 'a'");
  EXPECT_THAT(mistakes_with("real x = 0; for (n in 1:2) { if (x > 0) print(1); x = a; }"), steered);
  EXPECT_THAT(mistakes_with("int k = 1; if (a > 0) k = 2; for (n in 1:k) print(n);"), HasSubstr("this loop"));
  EXPECT_THAT(mistakes_with("g(a);", "void f(real x) { if (x > 0) print(1); } void g(real x) { f(2 * x); }"), steered);
  EXPECT_EQ(mistakes_with("f(y);", "void f(real x) { if (x > 0) print(1); }"), "");
  EXPECT_EQ(mistakes_with("real x = a; x = y; if (x > 0) print(1);"), "");
}

TEST(Pedantic, HoldsArgumentsToTheirDistributions) {
  EXPECT_THAT(mistakes_with("real s = a; y ~ normal(0, s);"),
              HasSubstr("argument 2 of normal must be positive, but 'a' is not declared so"));
  EXPECT_THAT(mistakes_with("real s = 1 - 2; y ~ normal(0, s);"), HasSubstr("must be positive, but is -1"));
  EXPECT_THAT(mistakes_with("y ~ normal(a, 100);"), HasSubstr("the constant 100"));
  EXPECT_THAT(mistakes_with("y ~ inv_gamma(0.5, 0.5);"), HasSubstr("inv_gamma(0.5, 0.5) looks vague"));
  EXPECT_THAT(mistakes_in("parameters { real<lower=0> a; vector[2] p; corr_matrix[2] R; real<lower=2, upper=1> b; "
                          "real<lower=0, upper=5> c; } model { a ~ uniform(0, 1); p ~ dirichlet([1, 1]); "
                          "R ~ lkj_corr(2); b ~ std_normal(); c ~ uniform(0, 5); }"),
              ElementsAre(HasSubstr("is not below"), HasSubstr("hard bounds, 0 and 5"), HasSubstr("bounds of 'a'"),
                          HasSubstr("must be a simplex"), HasSubstr("lkj_corr_cholesky")));
}

TEST(Pedantic, LooksAtVariates) {
  EXPECT_THAT(mistakes_with("y * exp(a) ~ normal(0, 1);"), HasSubstr("may need a Jacobian"));
  EXPECT_EQ(mistakes_with("log(y) - sum(v * a) / 2 ~ normal(0, 1);"), "");
  EXPECT_THAT(mistakes_with("y ~ normal(a, 1); if (y > 0) y ~ normal(a, 2);"), HasSubstr("'y' is already given"));
  EXPECT_EQ(mistakes_with("if (y > 0) y ~ normal(a, 1); else y ~ normal(a, 2);"), "");
}

TEST(Uninitialized, NeedsAnAssignmentOnEveryPathThatGoesOn) {
  EXPECT_THAT(
      mistakes_in("data { int k; } transformed data { real never; array[0] real empty; } parameters { real a; }"
                  "model { real one, both, other, sum; vector[2] v; if (k) { one = 1; both = 1; } else both = 2;"
                  "if (k) reject(k); else other = 1; for (n in 1:size(v)) v[n] = 1; sum += 1;"
                  "print(one, both, other, v, empty, never, never); }",
                  scrutiny::uninitialized),
      ElementsAre(HasSubstr("'sum' may be read before"), HasSubstr("'one'"), HasSubstr("'never'")));
}

}  // namespace
}  // namespace stan_math_like::detail::compiler
