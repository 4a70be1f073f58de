// Programs that are easy to get wrong, against closed forms and 600-digit arithmetic.
#include <cmath>
#include <utility>

#include "test/programs/built_model.hpp"

namespace stan_math_like::detail::compiler {
namespace {

using testing::AllOf;
using testing::HasSubstr;

built_model& meanings() {
  static built_model model(read_source("test/programs/meanings.stan"));
  return model;
}

outcome meaning(int which, double a, const std::string& environment = "") {
  return meanings().log_density(concat("{\"which\": ", which, '}'), {a}, environment);
}

void expect_meaning(int which, double a, double density, double slope) {
  const outcome got = meaning(which, a);
  ASSERT_TRUE(got.succeeded) << which << ": " << got.output;
  EXPECT_NEAR(got.row[0], density, 1e-12 * (1 + std::fabs(density))) << which;
  EXPECT_NEAR(got.row[1], slope, 1e-10 * (1 + std::fabs(slope))) << which;
}

TEST(Meaning, ATermThatAParameterReachesThroughABranchIsKept) {
  for (const char* environment : {"", "STANFUSE_LIFT=0"}) {
    const auto step = [&](int which, double from, double to) {
      return meaning(which, to, environment).row.at(0) - meaning(which, from, environment).row.at(0);
    };
    // The rows 21 and 22 go from a mean of 3 to one of 0; and 1.5 from normal(3, 2) to normal(0, 1).
    EXPECT_NEAR(step(1, 20.5, 22.5), (18 * 18 + 19 * 19 - 21 * 21 - 22 * 22) / 200.0, 1e-12);
    EXPECT_NEAR(step(2, 1, 2), -1.125 + 1.125 / 4 + std::log(2.0), 1e-12);
  }
}

TEST(Meaning, TruncationCountsEachVariateOnceAndKeepsItsDigitsInTheTail) {
  expect_meaning(3, 0.25, -3.8735204823145975, 4.2215699965265724);
  expect_meaning(4, 0.25, -3.8510854802368682, 4.3184153085885431);
  expect_meaning(5, 0.25, -4.5616133733857269, 1.8124818869495482);
  expect_meaning(6, 0.25, -169.44345921276423, 4.42462353101206);
  expect_meaning(21, 0.25, -4.9637214169984902, -3.028842184395521);
  expect_meaning(22, 0.25, -1473.3377895035231, 39.994980413494133);
}

TEST(Meaning, ARecursiveReduceSumSplitsItsRange) { expect_meaning(7, 2, -55 * 4, -55 * 4); }

TEST(Meaning, AnEndlessRecursionNamesItsFunctionAndLine) {
  EXPECT_THAT(meaning(8, 0).output, AllOf(HasSubstr("function 'endless' recursed"), HasSubstr("line 10")));
  EXPECT_THAT(meaning(9, 0).output, AllOf(HasSubstr("function 'spin' recursed"), HasSubstr("line 12")));
}

TEST(Meaning, AFunctionThatReturnsOnlyInALoopMustRunIt) {
  expect_meaning(10, 1, 1, 0);
  EXPECT_THAT(meaning(10, -1).output, HasSubstr("'first_of' ended without returning a value"));
}

TEST(Meaning, ARaggedLiteralKeepsEachEntrysSize) {
  // At 0 the entries' sums are 2.5, 2 and 3, with slopes 0, 2 and 4.5.
  expect_meaning(11, 0, 273, 24.5 + 0.5);
  EXPECT_THAT(meaning(12, 0).output, HasSubstr("index 3 out of range; expecting index to be between 1 and 2"));
  EXPECT_THAT(meaning(13, 0).output, HasSubstr("row_vector[3] and row_vector[2] must match"));
}

TEST(Meaning, ALoopOverAVariableSeesWhatItWrites) { expect_meaning(14, 2, 2.5 + 1.5 * 2 + 0.5 * 4, 1.5 + 2); }

TEST(Meaning, ASegmentPastTheEndRejects) {
  EXPECT_THAT(meanings().draw("{\"which\": 15}").output,
              AllOf(HasSubstr("Rejecting"), HasSubstr("segment: 2 elements")));
}

TEST(Meaning, ALogOfZeroNamesTheStatementAndTheRow) {
  for (const auto& [which, place] : {std::pair{16, "line 55, row 31."},
                                     {17, "line 56, n = 31."},
                                     {18, "line 19, called from 'model.stan', line 57, n = 3."},
                                     {19, "line 58, row 3."},
                                     {20, "line 59, row 2."}}) {
    EXPECT_THAT(meanings().draw(concat("{\"which\": ", which, '}')).output,
                AllOf(HasSubstr("log(0)"), HasSubstr(place)));
  }
}

}  // namespace
}  // namespace stan_math_like::detail::compiler
