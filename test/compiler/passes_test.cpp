// Each pass alone, on the form that the checker gives, judged by the listing; and the verifier, on forms made wrong.
#include "tools/compiler/passes/passes.hpp"

#include <algorithm>

#include "test/compiler/compiling.hpp"
#include "tools/compiler/form/listing.hpp"
#include "tools/compiler/form/verify.hpp"

namespace stan_math_like::detail::compiler {
namespace {

std::string with_model(const std::string& statements, const std::string& functions) {
  return "functions {" + functions +
         "} data { int N; array[N] int g; vector[N] y; matrix[3, 3] S; } parameters { real a; vector[3] b; } model "
         "{\n" +
         statements + '}';
}

/// The listing after the passes of these names.
std::string after(std::string_view passes, const std::string& statements, const std::string& functions = "") {
  program form;
  analyze(form, {"m.stan", "m.stan", with_model(statements, functions)}, {});
  for (const std::string_view name : split(passes, ' ')) {
    find_called_functions(form);
    std::ranges::find(all_passes(), name, &pass::name)->run(form);
    verify(form);
  }
  find_called_functions(form);
  return listing(form);
}

TEST(Dependence, FollowsDataThroughConditionsIntegersAndIndices) {
  for (const char* statements : {
           "y ~ normal(a < 0 ? 0.0 : 3.0, 1);",
           "y ~ normal(a < 0, 1);",
           "int k = 0; if (a < 0) k = 3; y ~ normal(k, 1);",
           "int k = 0; while (k < a) k += 1; y ~ normal(k, 1);",
           "int j = 0; int k = 0; for (i in 1:2) { y ~ normal(k, 1); k = j; j = a < 0; }",
           "y ~ normal(y[1 + (a < 0)], 1);",
           "y ~ normal(sort_indices_asc(b)[1], 1);",
           "array[2] int k = {0, 0}; k[1 + (a < 0)] = 1; y ~ normal(k[1], 1);",
           "y ~ normal(size(y[1:1 + (a < 0)]), 1);",
           "y ~ normal(sign(a), 1);",
           "y ~ normal(as_data(a < 0), 1);",
       }) {
    EXPECT_THAT(
        after("dependence", statements, "int sign(real x) { return x < 0; } real as_data(data real x) { return x; }"),
        HasSubstr("normal_lpdf<keeps 010>"))
        << statements;
  }
}

TEST(Dependence, KeepsAllTermsWhereAParameterDecidesHowOftenTheyAreAdded) {
  const std::string functions =
      "void add_lp(vector y) { y ~ normal(0, 1); } void early_lp(vector y, real a) { if (a < 0) return; y ~ normal(0, "
      "1); }"
      "real own_lpdf(vector y, real a) { return a < 0 ? normal_lupdf(y | 0, 1) : 0; }"
      "vector some(vector y, real a) { return y[1:1 + (a < 0)]; }";
  for (const char* statements : {
           "if (a < 0) y ~ normal(0, 1);",
           "if (a < 0) {} else y ~ normal(a, 1);",
           "for (n in 1:1 + (a < 0)) y[n] ~ normal(0, 1);",
           "for (n in 1:N) { y[n] ~ normal(0, 1); if (y[n] < a) break; }",
           "for (n in 1:N) { if (y[n] < a) continue; y[n] ~ normal(0, 1); }",
           "real t = 0; while (t < a) { t += 1; y ~ normal(0, 1); }",
           "head(y, 1 + (a < 0)) ~ normal(0, 1);",
           "vector[1 + (a < 0)] w; w ~ normal(0, 1);",
           "for (x in y[1:1 + (a < 0)]) x ~ normal(0, 1);",
           "some(y, a) ~ normal(0, 1);",
           "if (a < 0) add_lp(y);",
           "early_lp(y, a);",
           "y ~ own(a);",
       }) {
    EXPECT_THAT(after("dependence", statements, functions), AllOf(HasSubstr("normal_lpdf("), Not(HasSubstr("keeps"))))
        << statements;
  }
}

TEST(Dependence, DropsWhatStanDropsWhereThatIsRight) {
  const std::string functions =
      "matrix scaled(matrix S, real a) { return S * a; }"
      "real own_lpdf(vector y, real a) { if (a < 0) return negative_infinity(); return normal_lupdf(y | a, 1); }";
  for (const char* statements : {
           "if (g[1] < 0) y ~ normal(a, 1);",
           "if (a < 0) reject(a); y ~ normal(a, 1);",
           "for (n in 1:N) { y[n] ~ normal(a, 1); if (y[n] < a) continue; }",
           "for (k in 1:size(b)) y[k] ~ normal(a, rows(b));",
           "y ~ normal(a, 1) T[a, ];",
           "y[1:3] ~ multi_normal(b, S); y ~ normal(scaled(S, a)[1, 1], 1);",
           "y ~ own(a);",
       }) {
    EXPECT_THAT(after("dependence", statements, functions), HasSubstr("normal_lpdf<keeps 010>")) << statements;
  }
  EXPECT_THAT(after("dependence", "y ~ multi_normal(y, scaled(S, a));", functions), HasSubstr("<keeps 001>"));
}

TEST(Dependence, CopiesAFunctionForEachKindOfCall) {
  EXPECT_THAT(after("dependence", "a ~ own(1); y[1] ~ own(a); target += own_lpdf(a | a);",
                    "real own_lpdf(real y, real m) { return normal_lupdf(y | m, 1); }"),
              AllOf(HasSubstr("<keeps 100>"), HasSubstr("<keeps 010>"), HasSubstr("return normal_lpdf(y, m")));
}

TEST(Dependence, ALongChainOfIntegersIsTakenToDepend) {
  std::string names, steps;
  for (int i = 0; i <= 300; ++i) names += concat("int k", i, " = 0;");
  for (int i = 0; i < 300; ++i) steps += concat('k', i, " = k", i + 1, ';');
  EXPECT_THAT(after("dependence", concat(names, "for (i in 1:N) {", steps, "k300 = a < 0; } y ~ normal(k0, 1);")),
              HasSubstr("normal_lpdf<keeps 010>"));
}

TEST(Ragged, TravelsThroughCallsAndNotThroughDeclaredVariables) {
  const std::string form = after(
      "ragged", "array[2] vector[3] w = {b, b}; target += first(same({b, y})) + w[1, 1] + {{1, 2}, {3, 4}}[1, 1];",
      "array[] vector same(array[] vector x) { return x; } real first(array[] vector x) { return reverse(x)[1, 1]; }");
  EXPECT_THAT(form, AllOf(HasSubstr("first(same<ragged>(array<ragged>(b, y)))"), HasSubstr("reverse<ragged>(x)"),
                          HasSubstr("index(array(array(1, 2)")));
}

TEST(Lift, WritesTheBodyOnLanesAndKeepsTheLoop) {
  EXPECT_THAT(after("lift", "vector[N] v; real s = 0;\nfor (n in 1:N) { v[n] = b[g[n]]; if (g[n]) s += twice(v[n]); }",
                    "real twice(real x) { return 2 * x; }"),
              AllOf(HasSubstr("function twice*(x*: real): real"),
                    HasSubstr("  lifted 1, N  @3\n"
                              "    let n*: int = counter*(0)  @3\n"
                              "    let v*: vector = write_to*(v)  @2\n"
                              "    assign<masked> index*(v*, n*), index*(b, index*(g, n*))  @3\n"
                              "    if index*(g, n*)  @3\n"
                              "      accumulate s, twice*(index*(v*, n*))  @3\n"
                              "  else\n"
                              "    stand_in  @3\n"
                              "      for n: int = 1, N  @3\n")));
}

TEST(Sections, AreStatementsAroundTheHeavyWork) {
  EXPECT_THAT(after("sections", "a ~ normal(0, 1);\ny ~ normal(a, 1);"),
              testing::ContainsRegex("@2\n  start_section \"\\(line 3\\)\".*\n  target.*\n  end_section"));
}

TEST(Slicing, FollowsTheWorkInTheFunction) {
  const auto sliced = [](std::string_view passes, const std::string& body) {
    return after(passes, "target += reduce_sum(part, g, 1, a);",
                 "real part(array[] int k, int i, int j, real a) {" + body + '}');
  };
  const std::string loop = "real s = 0; for (n in 1:size(k)) s += k[n] * a; return s;";
  EXPECT_THAT(sliced("slicing", "return sum(k) * a;"), HasSubstr("reduce_sum<whole>"));
  EXPECT_THAT(sliced("slicing", loop), HasSubstr("reduce_sum<loops>"));
  EXPECT_THAT(sliced("lift slicing", loop), HasSubstr("reduce_sum<lifted>"));
  EXPECT_THAT(sliced("slicing", "return i < j ? reduce_sum(part, k, 1, a) : a;"), HasSubstr("reduce_sum<halves>"));
}

TEST(Guards, WatchTheTargetAndOnlyFunctionsThatMayRecurse) {
  EXPECT_THAT(
      after("guards", "for (i in 1:2) for (j in 1:N) target += down(leaf(j));",
            "int leaf(int n) { return n; } int down(int n) { return n ? down(n - 1) : 0; }"),
      AllOf(HasSubstr("blame i, j"), HasSubstr("guard_stack \"down\""), Not(HasSubstr("guard_stack \"leaf\""))));
}

TEST(Invariants, AreKeptByTheOutermostLoopInWhichTheyHold) {
  const std::string form =
      after("invariants", "real s = 0;\nfor (i in 1:2)\nfor (j in 1:N) s = log(a) * exp(b[i]) * sin(s);");
  EXPECT_THAT(form, testing::ContainsRegex("\n  reserve [^\n]*@3\n  for i[^\n]*\n    reserve [^\n]*@4\n    for j"));
  EXPECT_THAT(form, AllOf(HasSubstr(">(log(a))"), HasSubstr(", sin(s))")));
}

TEST(Increments, AreSplitUnlessTheOrderMatters) {
  EXPECT_THAT(
      after("increments", "target += a + normal_lpdf(y | a, 1) - b[1];"),
      AllOf(HasSubstr("target+= a  "), HasSubstr("target+= normal_lpdf<lazy>"), HasSubstr("target+= minus(index(b")));
  EXPECT_THAT(after("increments", "target += a + target();"), HasSubstr("target+= add(a, target)"));
}

TEST(Unused, FunctionsLoseTheirBodies) {
  program form;
  analyze(form, {"m.stan", "m.stan", with_model("target += f();", "real f() { return 1; } real h() { return 2; }")},
          {});
  find_called_functions(form);
  drop_unused_functions(form);
  EXPECT_FALSE(form.functions[0].body.body.empty());
  EXPECT_TRUE(form.functions[1].body.body.empty());
}

TEST(Verifier, NamesTheRuleThatAFormBreaks) {
  using block = std::vector<statement>;
  const std::pair<void (*)(block&), const char*> faults[] = {
      {[](block& model) { model.erase(model.begin()); }, "line 3: a variable is outside its scope"},
      {[](block& model) { model[0].args[0] = make_int({}, 1); }, "a first value has the wrong type"},
      {[](block& model) { model[1].args[0].args[0] = make_int({}, 1); }, "no signature fits"},
      {[](block& model) { model[1].args[0].lanes = true; }, "a lane is outside lifted code"},
      {[](block& model) { model[1].args[0].kept = 1; }, "only a density"},
      {[](block& model) { model[1].kind = statement_kind::accumulate; }, "wrong side of lifting"},
      {[](block& model) { model.push_back({statement_kind::break_loop}); }, "outside any loop"},
      {[](block& model) { model.push_back({statement_kind::start_section}); }, "never ended"},
  };
  for (const auto& [spoil, message] : faults) {
    program form;
    analyze(form, {"m.stan", "m.stan", with_model("real s = a;\ntarget += exp(s);", "")}, {});
    spoil(form[block_kind::model]);
    EXPECT_THAT([&] { verify(form); }, testing::ThrowsMessage<std::logic_error>(HasSubstr(message)));
  }
}

TEST(Syntax, WhatStanAcceptsIsAccepted) {
  EXPECT_EQ(messages_for("model { if (1) real x = 0; for (i in 1:2) int k; }"), "");
  EXPECT_EQ(messages_for("functions { real f() { for (i in 1:3) { return i; } } }"), "");
  EXPECT_EQ(messages_for("parameters { real a; } model { {a, a} ~ normal(0, 1); if (a > 0) {{a}}[1] ~ normal(0, 1); "
                         "{{}} -a ~ normal(0, 1); }"),
            "");
  EXPECT_THAT(messages_for("transformed data { real x = x; }"), HasSubstr("Warning: m.stan:1:25: the first value"));
  EXPECT_THAT(messages_for("data { matrix[2, 2] A; } transformed data { matrix[2, 2] B = A ^ 2; }"),
              HasSubstr("Warning"));
  EXPECT_THAT(messages_for("model { real x; { x = 1 } }"), HasSubstr("expected ';'"));
}

}  // namespace
}  // namespace stan_math_like::detail::compiler
