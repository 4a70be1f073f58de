// Holds the draws of the counter-based stream to their distributions, which rows_test.cpp holds to their definitions.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "stan_math_like/rev/operations.hpp"
#include "stan_math_like/rev/stored.hpp"
#include "stan_math_like/runtime/placement.hpp"
#include "test/prob/tables.hpp"

namespace stan_math_like::testing {
namespace {

using detail::array;
using numbers = std::vector<double>;

numbers with_parameters(const detail::primitive& row, std::vector<array> operands, std::span<const double> parameters) {
  for (const double x : parameters) operands.push_back(array::number(x));
  const array result = detail::map(row, operands);
  return {detail::values(result), detail::values(result) + result.size()};
}

numbers fused_draws(const family_rows& rows, std::span<const double> parameters, std::size_t count) {
  const double key = static_cast<double>(rng(count, parameters.size())() >> 11);
  return with_parameters(*rows.fused_draw, {array::number(key), array::number(7), detail::iota(count)}, parameters);
}

/// By the cdf, or for counts that have none, by sums of the density.
numbers chances_up_to(const family_rows& rows, std::span<const double> parameters, numbers at) {
  const auto column = [](const numbers& x) { return array::copy_of(x.data(), x.size(), 1); };
  if (rows.cdf != nullptr) return with_parameters(*rows.cdf, {column(at)}, parameters);
  const numbers terms = with_parameters(*rows.density, {detail::iota(1 + static_cast<int>(at.back()))}, parameters);
  for (double& y : at) {
    const auto last = static_cast<std::ptrdiff_t>(y);
    y = 0;
    for (std::ptrdiff_t k = 0; k <= last; ++k) y += std::exp(terms[k]);
  }
  return at;
}

/// Kolmogorov and Smirnov's distance at 40 quantiles, and the counts in each far tail. A sound sampler fails one such
/// test in 100,000.
void expect_to_follow(const family_entry& entry, std::span<const double> parameters, std::size_t count) {
  SCOPED_TRACE(std::string(entry.rows.name) + ::testing::PrintToString(numbers(parameters.begin(), parameters.end())));
  numbers draws = fused_draws(entry.rows, parameters, count), at;
  ASSERT_TRUE(std::ranges::none_of(draws, [](double y) { return std::isnan(y); }));
  std::ranges::sort(draws);
  for (std::size_t rank = 40; rank < count; rank += (count - 80) / 40) at.push_back(draws[rank]);
  at.push_back(draws[count - 40]);
  // What has underflowed or overflowed stands for a whole range.
  const bool is_count = entry.kinds[0] == 'i';
  std::erase_if(at, [&](double y) { return !is_count && (std::fabs(y) < 1e-300 || std::fabs(y) > 1e300 || y == 1); });
  ASSERT_FALSE(at.empty());
  const numbers expected = chances_up_to(entry.rows, parameters, at);
  const auto size = static_cast<double>(count);
  for (std::size_t k = 0; k < at.size(); ++k) {
    const double found = static_cast<double>(std::ranges::upper_bound(draws, at[k]) - draws.begin());
    const double spread = std::sqrt(size * std::fabs(expected[k] * (1 - expected[k])));
    ASSERT_NEAR(found, size * expected[k], std::min(2.5 * std::sqrt(size), 5.5 * spread + 1)) << "at " << at[k];
  }
}

const family_entry& family_named(std::string_view name) {
  return *std::ranges::find(family_table(), name, [](const family_entry& entry) { return entry.rows.name; });
}

TEST(FusedDraws, AllFamiliesButTwoHaveThemAndFollowTheirDistributions) {
  std::vector<std::string_view> scalar;
  for (const family_entry& entry : family_table()) {
    if (entry.rows.fused_draw != nullptr) expect_to_follow(entry, std::span(entry.points[0]).subspan(1), 20'000);
    if (entry.rows.fused_draw == nullptr && entry.rows.draw != nullptr) scalar.push_back(entry.rows.name);
  }
  std::ranges::sort(scalar);
  EXPECT_EQ(scalar, (std::vector<std::string_view>{"hypergeometric", "von_mises"}));
}

TEST(FusedDraws, FollowThemAtHostileParametersAndWhereMethodsChange) {
  const std::vector<std::pair<std::string_view, std::vector<numbers>>> cases{
      {"normal", {{0, 1}, {1e300, 1e290}, {0, 1e-290}}},
      {"uniform", {{-1e-200, 1e200}}},
      {"gamma", {{1e-3, 1}, {0.3, 1e-100}, {0.999, 1}, {1, 1}, {1.001, 1}, {1e6, 1}, {1.1e6, 1}, {1e9, 1e9}}},
      {"beta", {{0.01, 5}, {0.5, 0.5}, {1e5, 2}, {1e7, 1e7}}},
      {"student_t", {{0.1, 0, 1}, {2, 0, 1}, {1e8, 0, 1}}},
      {"weibull", {{0.01, 1}, {1e4, 1}}},
      {"poisson", {{1e-3}, {1}, {15.999}, {16}, {17.5}, {300}, {1e6}, {1e9}}},
      {"neg_binomial_2", {{1e4, 0.1}, {16, 3}, {1e-2, 1e6}}},
      {"binomial", {{1, 0.5}, {31, 0.5}, {32, 0.5}, {40, 0.6}, {17, 0.99}, {2e9, 7e-9}, {2e9, 1 - 1e-8}, {2e9, 0.5}}},
      {"beta_binomial", {{100, 0.1, 0.1}}},
      {"discrete_range", {{-2147483647, 2147483647}, {-1, 1}}},
  };
  for (const auto& [name, points] : cases) {
    for (const numbers& parameters : points) expect_to_follow(family_named(name), parameters, 100'000);
  }
}

TEST(FusedDraws, AreExactAtTheEdgesAndNaNWhereScalarOnesThrow) {
  const auto only_value = [](std::string_view name, const numbers& parameters) {
    const numbers draws = fused_draws(family_named(name).rows, parameters, 300);
    return std::ranges::count(draws, draws[0]) == 300 ? draws[0] : not_a_number;
  };
  EXPECT_EQ(only_value("bernoulli", {0}), 0);
  EXPECT_EQ(only_value("bernoulli_logit", {800}), 1);
  EXPECT_EQ(only_value("poisson_log", {-800}), 0);
  EXPECT_EQ(only_value("binomial", {0, 0.3}), 0);
  EXPECT_EQ(only_value("binomial", {2e9, 0}), 0);
  EXPECT_EQ(only_value("binomial", {2e9, 1}), 2e9);
  EXPECT_EQ(only_value("gamma", {1e300, 1}), 1e300);
  for (const double y : fused_draws(family_named("uniform").rows, numbers{-1.7e308, 1.7e308}, 300)) {
    EXPECT_LT(std::fabs(y), 1.7e308);
  }

  rng source(1);
  for (const family_entry& entry : family_table()) {
    for (std::size_t i = 1; i < entry.kinds.size() && entry.rows.fused_draw != nullptr; ++i) {
      for (const double odd : {not_a_number, inf, -inf, -1.0, 0.0, 2.0}) {
        point at = entry.points[0];
        at[i] = odd;
        bool throws = false;
        try {
          entry.rows.draw(source, std::span(at).subspan(1));
        } catch (const std::domain_error&) {
          throws = true;
        }
        EXPECT_EQ(std::isnan(fused_draws(entry.rows, std::span(at).subspan(1), 20)[0]), throws)
            << entry.rows.name << " with " << odd << " for parameter " << i;
      }
    }
  }
  EXPECT_TRUE(std::isnan(fused_draws(family_named("poisson").rows, numbers{2e9}, 20)[0]));
}

TEST(FusedDraws, DependOnNeitherTheSideNorTheLength) {
  for (const auto& [name, parameters] :
       {std::pair{"neg_binomial_2", numbers{16, 0.7}}, {"beta_binomial", {100, 2, 3}}, {"student_t", {3, 0, 1}}}) {
    const auto draws = [&, row = family_named(name).rows.fused_draw, given = parameters](std::size_t count) {
      return with_parameters(*row, {array::number(5), array::number(6), detail::iota(count)}, given);
    };
    const numbers few = draws(777), many = draws(50'000);
    EXPECT_TRUE(std::equal(few.begin(), few.end(), many.begin())) << name;
    const detail::side_scope device(detail::side::device);
    const numbers on_device = draws(777);
    for (std::size_t i = 0; i < few.size(); ++i) ASSERT_NEAR(on_device[i], few[i], 1e-12) << name;
  }
}

}  // namespace
}  // namespace stan_math_like::testing
