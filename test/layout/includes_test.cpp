// Dependencies point down the layers, and generated code parses no third-party header.
#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <regex>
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

/// From the bottom up, as in doc/architecture.md. Folders in one row do not know each other.
const std::vector<std::set<std::string>> layers{{"support"},
                                                {"platform"},
                                                {"mpi"},
                                                {"expr"},
                                                {"plan"},
                                                {"host", "opencl"},
                                                {"record"},
                                                {"runtime"},
                                                {"rev"},
                                                {"schedule", "folding"},
                                                {"replay"},
                                                {"linalg"},
                                                {"fun"},
                                                {"prob"},
                                                {"data"},
                                                {"model"},
                                                {"values"},
                                                {"transforms", "solvers"},
                                                {"builtins"},
                                                {"program"},
                                                {"lanes"},
                                                {"draws", "diagnostics", "optimizers"},
                                                {"samplers"},
                                                {"cmdstan"},
                                                {"bridgestan"},
                                                {"stan_math_like"},
                                                {"form"},
                                                {"front", "passes", "cpp"},
                                                {"compiler"},
                                                {"runner", "format", "pedantic"},
                                                {"cli", "embedded", "fuzz"}};

/// They only lead to a header's present place.
const std::set<fs::path> former_paths{"stan_math_like/linalg/functions.hpp", "stan_math_like/infer/bridgestan.hpp",
                                      "stan_math_like/infer/nuts.hpp",       "stan_math_like/model/generated.hpp",
                                      "stan_math_like/model/program.hpp",    "stan_math_like/model/tensor.hpp"};

/// But for the compiler's, a folder's subfolders are part of it.
std::string folder_of(const fs::path& file) {
  if (file.parent_path().parent_path() == "tools/compiler") return file.parent_path().filename();
  return file.parent_path().has_parent_path() ? *std::next(file.begin()) : *file.begin();
}

std::ptrdiff_t layer_of(const fs::path& file) {
  const auto row = std::ranges::find_if(layers, [&](const auto& names) { return names.contains(folder_of(file)); });
  EXPECT_NE(row, layers.end()) << file << " is in no layer";
  return row - layers.begin();
}

std::vector<fs::path> product_sources() {
  std::vector<fs::path> files;
  for (const char* root : {"stan_math_like", "tools"}) {
    for (const fs::path& file : fs::recursive_directory_iterator(root)) {
      if (file.extension() == ".cpp" || file.extension() == ".hpp") files.push_back(file);
    }
  }
  return files;
}

TEST(Layout, IncludesPointDown) {
  int checked = 0;
  for (const fs::path& file : product_sources()) {
    for (const std::string& name : includes_of(file)) {
      if (name[0] != '"' || former_paths.contains(file)) continue;
      const fs::path included = name.substr(1);
      EXPECT_FALSE(former_paths.contains(included)) << file << " includes " << included;
      EXPECT_TRUE(folder_of(included) == folder_of(file) || layer_of(included) < layer_of(file))
          << file << " includes " << included;
      ++checked;
    }
  }
  EXPECT_GT(checked, 100);
}

/// Each line of code outside `folder` in which `pattern` occurs.
std::string lines_outside(const std::string& folder, const std::regex& pattern) {
  std::string found;
  for (const fs::path& file : product_sources()) {
    std::ifstream text(file);
    for (std::string line; folder_of(file) != folder && std::getline(text, line);) {
      if (std::regex_search(line.substr(0, line.find("//")), pattern)) found += file.string() + ": " + line + '\n';
    }
  }
  return found;
}

// The linker would keep one class's inline functions for both, and say nothing.
TEST(Layout, NoTwoClassesShareAName) {
  const std::regex opening(R"(^namespace ?([\w:]*) \{$)"),
      definition(R"(^(?:class|struct) (\w+)( final)?( :.*| \{.*)$)");
  std::map<std::string, fs::path> owners;
  for (const fs::path& file : product_sources()) {
    std::vector<std::string> spaces;
    std::ifstream text(file);
    std::smatch found;
    for (std::string line; std::getline(text, line);) {
      if (line.starts_with("namespace") && std::regex_match(line, found, opening)) spaces.push_back(found[1]);
      if (line.starts_with("}  // namespace") && !spaces.empty()) spaces.pop_back();
      const bool may_define = line.starts_with("class ") || line.starts_with("struct ");
      if (!may_define || std::ranges::count(spaces, "") > 0 || !std::regex_match(line, found, definition)) continue;
      std::string name;
      for (const std::string& space : spaces) name.append(space).append("::");
      EXPECT_EQ(owners.emplace(name.append(found[1]), file).first->second, file) << name;
    }
  }
  EXPECT_GT(owners.size(), 300U);
}

// A header of C's manner is the system's, but for those of our libraries.
TEST(Layout, OnlyThePlatformFolderKnowsTheOperatingSystem) {
  const std::regex system(
      R"(^#include <(csignal|(?!CL/|rapidjson/|cvodes/|idas/|nvector/|sun|tbb/|xbyak/|asmjit/|immintrin|arm_neon)"
      R"(|mpi\.|getopt\.)[\w/]+\.h)>)"
      R"(|"/(proc|sys)/|::([gs]etenv|mk\w+temp|popen|system)\()");
  EXPECT_EQ(lines_outside("platform", system), "");
}

// The cores are counted below mpi/, so the one variable that divides them among ranks is read there.
TEST(Layout, OnlyTheMpiFolderKnowsMpiAndTheLaunchers) {
  EXPECT_EQ(lines_outside("mpi",
                          std::regex(R"(<mpi\.h>|mpi_link|\b(MPI|OMPI|PMIX?|SLURM)_(?!COMM_WORLD_LOCAL_SIZE)|libmpi)")),
            "");
}

TEST(Layout, GeneratedCodeReachesOnlyOurHeadersAndTheStandardLibrary) {
  std::set<std::string> seen;
  for (std::vector<std::string> open{"stan_math_like/generated.hpp"}; !open.empty();) {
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
