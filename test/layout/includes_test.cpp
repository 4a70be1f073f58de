// Dependencies point down the layers, and generated code parses no third-party header.
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace {

namespace fs = std::filesystem;

/// Each with its opening quote or bracket.
std::vector<std::string> includes_of(const fs::path& file) {
  std::vector<std::string> names;
  std::ifstream text(file);
  for (std::string line; std::getline(text, line);) {
    if (line.starts_with("#include ")) names.push_back(line.substr(9, line.find_first_of("\">", 10) - 9));
  }
  return names;
}

int layer_of(const fs::path& file) {
  static const std::map<fs::path, int> layers{{"stan_math_like/support", 0}, {"stan_math_like/expr", 1},
                                              {"stan_math_like/plan", 2},    {"stan_math_like/host", 3},
                                              {"stan_math_like/opencl", 3},  {"stan_math_like/runtime", 4},
                                              {"stan_math_like/rev", 5},     {"stan_math_like/schedule", 6},
                                              {"stan_math_like/fun", 7},     {"stan_math_like/prob", 7},
                                              {"stan_math_like/linalg", 7},  {"stan_math_like/model", 8},
                                              {"stan_math_like/infer", 9},   {"stan_math_like", 10},
                                              {"tools/compiler", 11},        {"tools/cli", 12},
                                              {"tools/cli/options", 12},     {"tools/fuzz", 12}};
  return layers.at(file.parent_path());
}

TEST(Layout, IncludesPointDownAndTheExecutorsDoNotKnowEachOther) {
  int checked = 0;
  for (const char* root : {"stan_math_like", "tools"}) {
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(root)) {
      const fs::path& file = entry.path();
      for (const std::string& name : includes_of(file)) {
        if (name[0] != '"') continue;
        const fs::path included = name.substr(1);
        const bool across_executors =
            layer_of(file) == 3 && layer_of(included) == 3 && file.parent_path() != included.parent_path();
        EXPECT_TRUE(layer_of(included) <= layer_of(file) && !across_executors) << file << " includes " << included;
        ++checked;
      }
    }
  }
  EXPECT_GT(checked, 100);
}

TEST(Layout, GeneratedCodeReachesOnlyOurHeadersAndTheStandardLibrary) {
  std::set<std::string> seen;
  for (std::vector<std::string> open{"stan_math_like/model/generated.hpp"}; !open.empty();) {
    const std::string file = open.back();
    open.pop_back();
    for (const std::string& name : includes_of(file)) {
      EXPECT_TRUE(name[0] == '"' || name.find('/') == std::string::npos) << file << " includes " << name;
      if (name[0] == '"' && seen.insert(name).second) open.push_back(name.substr(1));
    }
  }
  EXPECT_GT(seen.size(), 20U);
}

}  // namespace
