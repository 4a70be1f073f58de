// Whole programs, built by the command and run.
#include <cmath>
#include <numbers>

#include "test/programs/built_model.hpp"

namespace stan_math_like::detail::compiler {
namespace {

using testing::AllOf;
using testing::HasSubstr;

int count_of(const std::string& text, const std::string& part) {
  int count = 0;
  for (std::size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

built_model& language_model() {
  static built_model model(read_source("test/programs/language.stan"));
  return model;
}

std::string language_data(int kernel) {
  return concat(R"({"kernel": )", kernel, R"(, "errno": [0.5, 4],)",
                R"("local": [{"1": 7, "2": [1.5, 2.5]}, {"1": 8, "2": [3.5, 4.5]}]})");
}

TEST(Language, StatementsAndExpressionsMeanWhatTheManualSays) {
  const outcome drawn = language_model().draw(language_data(1));
  ASSERT_TRUE(drawn.succeeded) << drawn.output;
  const std::map<std::string, double> expected{
      {"integers.1", -3}, {"integers.2", -1},    {"integers.3", 55},  {"integers.4", 40}, {"integers.5", 2},
      {"integers.6", 3},  {"reals.1", 4},        {"reals.2", -4},     {"reals.3", 3},     {"once.2", 21},
      {"shifted.2", 1},   {"shifted.4", 3},      {"visited", 1234},   {"m.1.1", 2},       {"m.2.1", 1},
      {"copies.2:1", 7},  {"copies.2:2.1", 1.5}, {"copies.2:2.2", 2}, {"left", 8},        {"right.2", 6},
      {"NAN:1", 1},       {"NAN:2.1", 1},        {"scale", 1},        {"cubes", 1188},    {"counted", 6}};
  EXPECT_THAT(drawn.columns, testing::IsSupersetOf(expected));

  EXPECT_EQ(count_of(drawn.output, "noisy \\ 100% ?\?/ 2\n"), 1);
  EXPECT_EQ(count_of(drawn.output, "/ 1\n"), 4);
  EXPECT_THAT(drawn.output, HasSubstr("(7,[1.5,2.5]) [5,6]\n"));
}

TEST(Language, TheDensityHoldsJacobiansTruncationAndOnlyTheConstantsAskedFor) {
  const double a = 0.3, u = -0.2, w = 0.4;
  const outcome got = language_model().log_density(language_data(2), {a, u, w});
  ASSERT_TRUE(got.succeeded) << got.output;

  const double bounded = a + std::exp(u), scaled = 1 + 2 * w, rate = std::exp(a);
  const double jacobians = a + u + std::log(2.0);
  const double normals = -(a - 1) * (a - 1) / 8 - bounded * bounded / 8 - std::log(2 * std::sqrt(2 * std::numbers::pi));
  const double truncated = a - rate * scaled - std::log1p(-std::exp(-3 * rate));
  EXPECT_NEAR(got.row[0], jacobians + normals + truncated + 4, 1e-12);
  EXPECT_NEAR(got.row[1], 2 - (a - 1) / 4 - bounded / 4 - rate * scaled - 3 * rate / std::expm1(3 * rate), 1e-12);
  EXPECT_NEAR(got.row[2], 1 - bounded * std::exp(u) / 4, 1e-12);
  EXPECT_NEAR(got.row[3], -2 * rate, 1e-12);
}

TEST(Language, ARunTimeErrorNamesTheVariableAndTheLine) {
  const outcome got = language_model().log_density(language_data(3), {0, 0, 0});
  EXPECT_FALSE(got.succeeded);
  EXPECT_THAT(got.output, AllOf(HasSubstr("errno"), HasSubstr("model.stan', line 33")));
}

}  // namespace
}  // namespace stan_math_like::detail::compiler
