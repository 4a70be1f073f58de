// The registry is the one place that knows functions by name, and the manual lists what it holds.
#include "tools/compiler/form/registry.hpp"

#include <filesystem>
#include <regex>
#include <utility>

#include "test/compiler/compiling.hpp"

namespace stan_math_like::detail::compiler {
namespace {

TEST(Registry, NoOtherCodeComparesAFunctionsName) {
  const std::regex comparison(R"re(name(?: [=!]= |\.(?:starts|ends)_with\(|, )"([\w ]+)")re");
  int files = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator("tools")) {
    const std::filesystem::path& file = entry.path();
    if (!file.has_extension() || file.filename() == "registry.cpp") continue;
    ++files;
    const std::string text = read_source(file);
    for (std::sregex_iterator found(text.begin(), text.end(), comparison), end; found != end; ++found) {
      const std::string words = (*found)[1];
      for (const std::string_view word : split(words, ' ')) {
        EXPECT_FALSE(find_function(word) || traits_of_suffix(word) != 0) << file << " has " << found->str();
      }
    }
  }
  EXPECT_GT(files, 50);
}

TEST(Registry, TheManualListsEachFunction) {
  std::string list, line;
  for (const auto& [name, row] : registry()) {
    if (!row.family.empty()) continue;
    if (line.size() + name.size() + 3 > 120) list += std::exchange(line, "") + '\n';
    line += concat(line.empty() ? "`" : " `", name, '`');
  }
  list += line + '\n';
  EXPECT_TRUE(read_source("doc/stan-functions.md").ends_with("\n\n" + list)) << "It should end with:\n" << list;
}

TEST(Registry, ARowBesideItsMathematicsGivesAllThatTheCheckerNeeds) {
  EXPECT_TRUE(find_function("lambert_w0")->is_elementwise(1));
  for (const char* name : {"gumbel_lpdf", "gumbel_cdf", "gumbel_lcdf", "gumbel_lccdf", "gumbel_rng"}) {
    EXPECT_EQ(find_function(name)->family, "gumbel");
  }
  EXPECT_EQ(find_function("poisson_log_lcdf"), nullptr);
}

}  // namespace
}  // namespace stan_math_like::detail::compiler
