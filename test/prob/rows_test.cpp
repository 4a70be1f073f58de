// Puts every entry of the tables through `check_function`, and holds the manual and the compiler to the tables.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <set>
#include <sstream>

#include "test/prob/tables.hpp"
#include "tools/compiler/form/registry.hpp"

namespace stan_math_like::testing {
namespace {

/// A few seeded entries, unless the full suite is asked for.
template <typename Entry>
std::vector<Entry> device_sample(std::vector<Entry> table, std::size_t count) {
  std::shuffle(table.begin(), table.end(), rng(1));
  if (!testing_fully()) table.erase(table.begin() + static_cast<std::ptrdiff_t>(count), table.end());
  return table;
}

class EachFunction : public ::testing::TestWithParam<function_entry> {};
class EachFunctionOnDevice : public EachFunction {};
class EachFamily : public ::testing::TestWithParam<family_entry> {};
class EachFamilyOnDevice : public EachFamily {};

const auto function_title = [](const auto& info) { return std::string(info.param.row.untyped->name); };
const auto family_title = [](const auto& info) { return std::string(info.param.rows.name); };

INSTANTIATE_TEST_SUITE_P(Table, EachFunction, ::testing::ValuesIn(function_table()), function_title);
INSTANTIATE_TEST_SUITE_P(Table, EachFunctionOnDevice, ::testing::ValuesIn(device_sample(function_table(), 4)),
                         function_title);
INSTANTIATE_TEST_SUITE_P(Table, EachFamily, ::testing::ValuesIn(family_table()), family_title);
INSTANTIATE_TEST_SUITE_P(Table, EachFamilyOnDevice, ::testing::ValuesIn(device_sample(family_table(), 1)),
                         family_title);

TEST_P(EachFunction, MatchesItsDefinition) { check_function(facts_of(GetParam())); }
TEST_P(EachFunctionOnDevice, AgreesWithTheHost) { check_function_on_device(facts_of(GetParam())); }

TEST(OnDevice, SizesAroundTheVectorAndGroupWidthsAgreeWithTheHost) {
  constexpr std::size_t sizes[] = {0, 1, 9, 256, 3, 4, 5, 7, 8, 15, 16, 17, 31, 32, 33, 255, 257};
  check_function_on_device(facts_of(function_table()[0]),
                           std::span(sizes).first(testing_fully() ? std::size(sizes) : 4));
}

TEST_P(EachFamily, MatchesItsDefinition) {
  for (const function_facts& facts : facts_of(GetParam())) check_function(facts);
}

TEST_P(EachFamilyOnDevice, AgreesWithTheHost) {
  for (const function_facts& facts : facts_of(GetParam())) check_function_on_device(facts);
}

TEST_P(EachFamily, ProptoDropsOnlyWhatTheVariablesCannotChange) {
  const family_entry& entry = GetParam();
  const known_value full = evaluate_row(*entry.rows.density, entry.points[0]);
  EXPECT_EQ(evaluate_row(*entry.rows.density, full.at, 0).value, 0);
  for (std::size_t i = 0; i < entry.kinds.size(); ++i) {
    if (entry.kinds[i] != 'r') continue;
    const auto kept = static_cast<detail::kept_terms>(1 << i);
    point moved = full.at;
    moved[i] += 0.125;
    const known_value partial = evaluate_row(*entry.rows.density, full.at, kept);
    EXPECT_NEAR(partial.slopes[i], full.slopes[i], 1e-13) << "argument " << i;
    EXPECT_NEAR(evaluate_row(*entry.rows.density, moved, kept).value - partial.value,
                evaluate_row(*entry.rows.density, moved).value - full.value, 1e-13)
        << "argument " << i;
    for (const known_value& edge : entry.edges) {
      // At the very edge of the support, -infinity may come from a term that is constant.
      if (edge.value != -inf || edge.at[0] == 0 || edge.at[0] == inf) continue;
      EXPECT_EQ(evaluate_row(*entry.rows.density, edge.at, kept).value, -inf)
          << "argument " << i << " at " << edge.at[0];
    }
  }
}

/// The chance of at most `y`, which `MatchesItsDefinition` has checked.
double chance_up_to(const family_entry& entry, double y) {
  point at = entry.points[0];
  at[0] = y;
  if (entry.rows.cdf != nullptr) return evaluate_row(*entry.rows.cdf, at).value;
  double sum = 0;
  for (int k = 0; k <= y; ++k) {
    at[0] = k;
    sum += entry.density(at).rounded();
  }
  return sum;
}

TEST(Draws, FollowTheirDistributions) {
  constexpr int count = 20000;
  for (const family_entry& entry : family_table()) {
    if (entry.rows.draw == nullptr) continue;
    rng source(7);
    std::vector<double> draws(count);
    for (double& y : draws) y = entry.rows.draw(source, std::span(entry.points[0]).subspan(1));
    std::sort(draws.begin(), draws.end());
    for (const double share : {0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99}) {
      const double y = draws[static_cast<std::size_t>(share * count)];
      const double found = static_cast<double>(std::upper_bound(draws.begin(), draws.end(), y) - draws.begin()) / count;
      const double expected = chance_up_to(entry, y);
      EXPECT_NEAR(found, expected, 4 * std::sqrt(std::fabs(expected * (1 - expected)) / count) + 1e-12)
          << entry.rows.name << " at " << y;
    }
  }
}

TEST(Draws, RefuseParametersThatAreNotNumbers) {
  rng source(7);
  for (const family_entry& entry : family_table()) {
    for (std::size_t i = 1; i < entry.kinds.size() && entry.rows.draw != nullptr; ++i) {
      for (const double bad : {not_a_number, inf}) {
        point at = entry.points[0];
        at[i] = bad;
        EXPECT_THROW(entry.rows.draw(source, std::span(at).subspan(1)), std::domain_error) << entry.rows.name;
      }
    }
  }
}

std::set<std::string> function_names() {
  std::set<std::string> names;
  for (const function_entry& entry : function_table()) names.emplace(entry.row.untyped->name);
  return names;
}

TEST(Tables, HoldAllThatTheCompilerCallsByRow) {
  std::set<std::string> names = function_names();
  // The operators are tested with the arrays.
  names.insert({"minus", "add", "subtract", "divide", "elt_multiply", "elt_divide"});
  for (const family_entry& entry : family_table()) {
    for (const auto* row : {entry.rows.density, entry.rows.cdf, entry.rows.lcdf, entry.rows.lccdf}) {
      if (row != nullptr) names.emplace(row->name);
    }
    if (entry.rows.draw != nullptr) names.insert(std::string(entry.rows.name) + "_rng");
  }
  for (const auto& [name, row] : detail::compiler::registry()) {
    if (!row.family.empty() || row.is_elementwise(1) || row.is_elementwise(2) || row.is_elementwise(3)) {
      EXPECT_TRUE(names.contains(name)) << name;
    }
  }
}

std::string generated_manual() {
  std::ostringstream text;
  text << "| letter | element-wise functions |\n| --- | --- |";
  char letter = 0;
  for (const std::string& name : function_names()) {
    if (name[0] != letter) text << (letter == 0 ? "\n| " : " |\n| ") << name[0] << " |";
    letter = name[0];
    text << " `" << name << '`';
  }
  text << " |\n\n| density | arguments | `_cdf`, `_lcdf`, `_lccdf` | `_rng` |\n| --- | --- | --- | --- |\n";
  for (const family_entry& entry : family_table()) {
    text << "| `" << entry.rows.density->name << "` |";
    for (const argument& each : entry.rows.density->arguments) text << ' ' << each.name;
    text << " | " << (entry.rows.cdf != nullptr ? "yes" : "no") << " | " << (entry.rows.draw != nullptr ? "yes" : "no")
         << " |\n";
  }
  return text.str();
}

TEST(Tables, AreTheOnesInTheManual) {
  std::ostringstream manual;
  manual << std::ifstream("doc/functions.md").rdbuf();
  EXPECT_TRUE(manual.str().ends_with(generated_manual())) << "doc/functions.md must end with:\n" << generated_manual();
}

}  // namespace
}  // namespace stan_math_like::testing
