// What the lexer, the parser and the checker accept, and how they word a refusal. The rules are those of Stan's
// reference manual.
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "test/compiler/compiling.hpp"

namespace stan_math_like::detail::compiler {
namespace {

const std::string some_data =
    "data { int i; real r; vector[2] v; row_vector[2] w; matrix[2, 2] m; array[2] int is; array[2] real rs;"
    "array[2, 2] vector[2] vs; array[2] tuple(int, tuple(real, vector[2])) ts; }\n";

std::string grouped(const expr& e) {
  if (e.kind == expr_kind::promote) return grouped(e.args[0]);
  if (e.args.empty()) return e.name;
  std::vector<std::string> parts;
  parts.reserve(e.args.size());
  for (const expr& part : e.args) parts.push_back(grouped(part));
  return concat(e.kind == expr_kind::conditional ? "?" : e.symbol, '(', join(parts, " "), ')');
}

/// What `show` says of the checked expression.
std::string about(const std::string& expression, std::string (*show)(const expr&)) {
  program checked;
  analyze(checked, {"", "", some_data + "generated quantities { print(" + expression + "); }"}, {});
  return show(checked[block_kind::generated_quantities][0].args[0]);
}

std::string type_of(const std::string& expression) {
  return about(expression, [](const expr& e) { return e.of.name(); });
}

std::string in_model(const std::string& statements) { return messages_for(some_data + "model {" + statements + "}"); }

TEST(Parser, FollowsStansPrecedenceAndAssociativity) {
  EXPECT_EQ(about("-r ^ 2 ^ -3", grouped), "-(^(r ^(2 -(3))))");
  EXPECT_EQ(about("1 - 2 - 3 * 4 %/% 5", grouped), "-(-(1 2) *(3 %/%(4 5)))");
  EXPECT_EQ(about("m * v .* v", grouped), ".*(*(m v) v)");
  EXPECT_EQ(about("w * m \\ v", grouped), "*(w \\(m v))");
  EXPECT_EQ(about("r<-1 == 0", grouped), "==(<(r -(1)) 0)");
  EXPECT_EQ(about("i ? 1 : i ? 2 : 1_000", grouped), "?(i 1 ?(i 2 1000))");
}

TEST(Checker, TypesIndexedValues) {
  EXPECT_EQ(type_of("m[1]"), "row_vector");
  EXPECT_EQ(type_of("m[, 1]"), "vector");
  EXPECT_EQ(type_of("m[is, 2:]"), "matrix");
  EXPECT_EQ(type_of("m[is][1]"), "row_vector");
  EXPECT_EQ(type_of("vs[1, :, 2]"), "array[] real");
  EXPECT_EQ(type_of("vs[is]"), "array[,] vector");
  EXPECT_EQ(type_of("ts[1].2.2[1]"), "real");
}

TEST(Checker, TypesOperatorsLiteralsAndVectorisedCalls) {
  EXPECT_EQ(type_of("w * v"), "real");
  EXPECT_EQ(type_of("v * w"), "matrix");
  EXPECT_EQ(type_of("w / m"), "row_vector");
  EXPECT_EQ(type_of("i ^ i"), "real");
  EXPECT_EQ(type_of("abs(is)"), "array[] int");
  EXPECT_EQ(type_of("exp(is)"), "array[] real");
  EXPECT_EQ(type_of("pow(2, vs)"), "array[,] vector");
  EXPECT_EQ(type_of("ldexp(v, is)"), "vector");
  EXPECT_EQ(type_of("poisson_rng(v)"), "array[] int");
  EXPECT_EQ(type_of("append_array(is, rs)"), "array[] real");
  EXPECT_EQ(type_of("rep_array(w, 2, 3)"), "array[,] row_vector");
  EXPECT_EQ(type_of("{(1, 2.0), (1.0, 2)}"), "array[] tuple(real, real)");
  EXPECT_EQ(type_of("[[1, 2], w]"), "matrix");
  EXPECT_EQ(type_of("svd(m)"), "tuple(matrix, vector, matrix)");
}

TEST(Checker, AcceptsEveryKindOfDeclarationStatementAndFunction) {
  EXPECT_EQ(messages_for(R"(
    functions {
      int odd(int n);
      int even(int n) { return n == 0 || odd(n - 1); }
      int odd(int n) { return n != 0 && even(n - 1); }
      real twice(real x) { while (1) { return 2 * x; } }
      vector twice(vector x) { return 2 * x; }
      real grow_jacobian(real x) { jacobian += x; return exp(x); }
      void prior_lp(real x) { x ~ std_normal(); }
      real part_lpmf(array[] int y, int first, int last, real rate) { return poisson_lupmf(y | rate); }
      vector slope(real t, vector y, data real k) { return -k * y; }
    }
    data { int<lower=0> N; array[N] int y; vector[N] least; }
    parameters {
      real<offset=1, multiplier=2> a, b;
      vector<upper=3, lower=least>[N] c;
      cholesky_factor_cov[3] L;
      array[2] tuple(simplex[2], real<lower=a>) t;
      sum_to_zero_matrix[2, 3] z;
    }
    transformed parameters { real d = grow_jacobian(a); }
    model {
      real p; real q;
      (p, q) = (a, 1);
      prior_lp(twice(1));
      for (x in L) { if (x > 0) continue; else if (x < 0) break; }
      profile("counts") { target += reduce_sum(part_lupmf, y, 1, d); }
      y ~ poisson(exp(c)) T[1, 9];
      b ~ normal(0, 1) T[, 2];
      target += ode_rk45(slope, c, 0, {1, 2}, 0.5)[1];
    })"),
            "");
}

TEST(Checker, AcceptsOldSyntaxWithAWarningEach) {
  EXPECT_THAT(messages_for(R"(
    functions { real own_log(real y, int[] k) { return y; } }
    data { int k[2]; }  # counts
    parameters { real x; }
    model {
      real z;
      z <- if_else(x > 0, fabs(x), normal_cdf(x, 0, 1));
      increment_log_prob(normal_log(x, 0, 1) + poisson_ccdf_log(k, 2));
      x ~ own(k);
    })"),
              AllOf(Not(HasSubstr("error")), HasSubstr("m.stan:3:17: sizes after a name"), HasSubstr("'#'"),
                    HasSubstr("'<-'"), HasSubstr("target +="), HasSubstr("write normal_lpdf"),
                    HasSubstr("write poisson_lccdf"), HasSubstr("ends in _log")));
}

TEST(Messages, ShowThePlaceTheLineACaretAndANearName) {
  EXPECT_EQ(messages_for("\xef\xbb\xbfparameters { real sigma; }\r\nmodel { /* σ */ sigm ~ normal(0, 1); }\r\n"),
            "m.stan:2:17: error: 'sigm' is not declared\n"
            "  2 | model { /* σ */ sigm ~ normal(0, 1); }\n"
            "    |                 ^\n"
            "Did you mean 'sigma'?");
}

TEST(Messages, PutAMissingSemicolonWhereItBelongs) {
  EXPECT_THAT(messages_for("data {\n  int N\n\n  real y;\n}"), HasSubstr("m.stan:2:8: error: expected ';'"));
}

TEST(Messages, NameTheCauseOfEachFaultInAStatement) {
  const std::pair<const char*, const char*> cases[] = {
      {"r ~ normall(0, 1);", "Did you mean 'normal'?"},
      {"r ~ normal(0);", "(reals, reals, reals)"},
      {"r ~ poisson(1);", "'poisson_lpmf' cannot take (real, int)"},
      {"r ~ normal_lpdf(0, 1);", "leave out the suffix"},
      {"target += normal_lpdf(r, 0, 1);", "takes '|'"},
      {"target += v * v;", "write '.*'"},
      {"target += v + w;", "'+' cannot take (vector, row_vector)"},
      {"target += v ^ 2;", "write '.^'"},
      {"target += v[1, 2];", "too many indices"},
      {"target += v[r];", "an index must be int"},
      {"target += normal_rng(0, 1);", "draws random numbers"},
      {"target += ts[1].3;", "has no part 3"},
      {"target += 2147483648;", "an integer is at most"},
      {"int k = r;", "must be int, but this is real"},
      {"real i;", "already declared on line 1"},
      {"real<lower=0> x;", "cannot have a constraint"},
      {"real x__;", "two underscores"},
      {"r = 1;", "outside the 'data' block"},
      {"for (n in 1:2) n = 1;", "a loop's variable"},
      {"vector[2] x; x[is][1] = 1;", "only the last brackets"},
      {"break;", "only in a loop"},
      {"return;", "only in a function"},
      {"exp(r);", "is not used"},
      {"jacobian += r;", "only in transformed parameters"},
      {"i ~ bernoulli_logit(r) T[0, 1];", "bernoulli_logit_lcdf"},
      {"target += 2i;", "a complex number cannot be added"},
      {"real x = 1i;", "must be real, but this is complex"},
      {"print(1i < 2);", "'<' cannot take (complex, int)"},
      {"target += dae(r);", "'dae' cannot take 1 arguments"},
      {"/* open", "never closed"},
  };
  for (const auto& [statements, cause] : cases) EXPECT_THAT(in_model(statements), HasSubstr(cause)) << statements;
}

TEST(Messages, NameTheCauseOfEachFaultInAProgram) {
  const std::pair<const char*, const char*> cases[] = {
      {"model { } data { }", "out of order"},
      {"paramters { }", "Did you mean 'parameters'?"},
      {"parameters { int k; }", "cannot hold integers"},
      {"generated quantities { int n = 2; vector[n] v; }", "only on data"},
      {"functions { real f(real x); }", "never defined"},
      {"functions { real f(real x) { if (x > 0) return x; } }", "without returning"},
      {"functions { real f_lpdf(int k) { return 0; } }", "variate"},
      {"functions { real f(data real x) { return x; } } parameters { real a; } model { target += f(a); }", "be data"},
      {"functions { real f(int a, real b) { return b; } real f(real a, int b) { return a; } }"
       "model { target += f(1, 1); }",
       "equally well"},
      {"functions { real f(real t) { return t; } } model { print(ode_rk45(f, [1]', 0, {1.0})); }",
       "needs a function vector f(real, vector)"},
  };
  for (const auto& [text, cause] : cases) EXPECT_THAT(messages_for(text), HasSubstr(cause)) << text;
}

TEST(Limits, DeepOrHugeProgramsAreRefused) {
  EXPECT_THAT(in_model("target += " + repeated("(", 20000)), HasSubstr("200 levels"));
  EXPECT_THAT(in_model(repeated("{", 20000)), HasSubstr("200 levels"));
  EXPECT_THAT(in_model("target += 1" + repeated(" + 1", 20000) + ";"), HasSubstr("500 operations"));
  EXPECT_THAT(in_model(std::string(max_source_bytes, ' ')), HasSubstr("4 MiB"));
  EXPECT_EQ(in_model("target += r" + repeated(" + 1", 400) + ";"), "");
}

TEST(Include, IsFoundOnThePathAndNamedInMessages) {
  std::string folder = std::filesystem::temp_directory_path() / "stanfuse-include-XXXXXX";
  ASSERT_NE(mkdtemp(folder.data()), nullptr);
  std::ofstream(folder + "/outer.stan") << "#include <inner.stan>\n";
  std::ofstream(folder + "/inner.stan") << "\nreal x;";
  std::ofstream(folder + "/self.stan") << "#include self.stan";
  options settings;
  settings.include_paths = {folder};

  EXPECT_EQ(messages_for("data {\n#include \"outer.stan\"\n} model { target += x; }", settings), "");
  EXPECT_THAT(messages_for("data { real x;\n#include outer.stan\n}", settings), HasSubstr("inner.stan:2:6: error"));
  EXPECT_THAT(messages_for("#include self.stan", settings), HasSubstr("include itself"));
  EXPECT_THAT(messages_for("#include absent.stan", settings), HasSubstr("cannot find the included file 'absent.stan'"));
  std::filesystem::remove_all(folder);
}

}  // namespace
}  // namespace stan_math_like::detail::compiler
