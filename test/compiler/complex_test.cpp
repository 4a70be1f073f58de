// What the compiler makes of complex numbers. test/programs and test/peer check what they compute.
#include <set>

#include "test/compiler/compiling.hpp"
#include "tools/compiler/passes/complex_splitter.hpp"

namespace stan_math_like::detail::compiler {
namespace {

translation with_model(const std::string& statements) {
  return translated(
      "data { int N; vector[N] x; complex_vector[N] y; } parameters { complex a; } "
      "model { complex total = 0; complex_vector[N] u; " +
      statements + " target += abs(total + sum(u)); }");
}

TEST(ComplexNumbers, EachOfTheirFunctionsIsInTheProgramThatIsHeldToCmdStan) {
  program checked;
  analyze(checked, load("test/programs/complex.stan", {}), {});
  std::set<std::string> called;
  for_each_body(checked, [&](std::vector<statement>& statements, const function* /*owner*/) {
    for (statement& s : statements) {
      for_each_expression(s, [&](const expr& e) {
        if (complex_overload_for(e) != nullptr) called.insert(e.name);
      });
    }
  });
  for (const auto& entry : complex_overloads()) EXPECT_TRUE(called.contains(entry.first)) << entry.first;
}

TEST(ComplexNumbers, TheirLoopsFuse) {
  for (const char* loop : {"for (n in 1:N) total += exp(1i * x[n]) * a;", "for (n in 1:N) total -= sqrt(1 - a * y[n]);",
                           "for (n in 1:N) u[n] = x[n] > 0 ? y[n] : a;", "for (n in 1:N) u[n] *= a;",
                           "for (z in y) { complex miss = z - a ^ 2; target += -norm(miss); }"}) {
    EXPECT_THAT(with_model(loop).explanation, AllOf(HasSubstr("fused: one pass over all"), Not(HasSubstr("scalar:"))))
        << loop;
  }
}

TEST(ComplexNumbers, OnlyAProgramWithABranchCutPaysForTheSignsOfZeros) {
  EXPECT_THAT(with_model("u = y * a - 1; total = exp(a);").cpp, Not(HasSubstr("signed_sum")));
  EXPECT_THAT(with_model("u = y * a - 1; total = log(a);").cpp, HasSubstr("signed_sum"));
}

TEST(ComplexNumbers, ALongProductGrowsInStepWithItsText) {
  const auto size_with = [](int factors) {
    return with_model("total = a" + repeated(" * a", factors) + ";").cpp.size();
  };
  EXPECT_LT(size_with(200), 11 * size_with(20));
}

TEST(ComplexNumbers, AreRefusedWhereOnlyARealMakesSense) {
  const std::pair<const char*, const char*> cases[] = {
      {"data { complex<lower=0> z; }", "cannot have a constraint"},
      {"data { complex z; } model { z ~ normal(0, 1); }", "cannot take (complex, int, int)"},
      {"data { complex z; } model { if (z) print(1); }", "complex"},
      {"functions { real f(array[] complex z, int i, int j) { return 1; } } model { target += reduce_sum(f, {1i}, 1); "
       "}",
       "cannot slice complex numbers"}};
  for (const auto& [text, cause] : cases) EXPECT_THAT(messages_for(text), AllOf(HasSubstr("error"), HasSubstr(cause)));
}

}  // namespace
}  // namespace stan_math_like::detail::compiler
