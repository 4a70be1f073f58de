// Second derivatives of the functions of complex numbers. test/peer and test/programs check the first.
#include "test/replay/programs.hpp"

namespace stan_math_like::test {
namespace {

TEST(ComplexHessian, IsExactForEachFunctionOfANumber) {
  std::vector<std::string> formulas{"w / (c + 3)", "w ^ c", "polar(s, get_real(w))", "abs(w) + arg(w) * norm(c)"};
  for (const char* name : {"acos", "acosh", "asin", "asinh", "atan", "atanh", "cos", "cosh", "exp", "log", "log10",
                           "proj", "sin", "sinh", "sqrt", "tan", "tanh"}) {
    formulas.push_back(name + std::string("(w)"));
  }
  for (const std::string& formula : formulas) {
    SCOPED_TRACE(formula);
    // Once on scalars, and once in a fused loop. No point is near a cut.
    const std::string term = detail::concat("complex w = to_complex(1 + square(x), s) * c - 0.1; ",
                                            "target += get_real((1 - 2i) * (", formula, "));");
    const std::string body = detail::concat("complex c = to_complex(2 + square(a), 0.1 * b); { real x = v[1]; ", term,
                                            "} for (x in z) {", term, '}');
    EXPECT_TRUE(has_right_hessian(*model_of(body)));
  }
}

TEST(ComplexHessian, OfAFourierTransformIsLeftToDifferences) {
  EXPECT_FALSE(has_right_hessian(*model_of("target += sum(abs(fft(z)));")));
}

}  // namespace
}  // namespace stan_math_like::test
