// A thread's state is in `this_thread`, and settings are values in a context.
#include <gmock/gmock.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

namespace {

/// Each as "file: line of code".
std::vector<std::string> lines_with(const std::vector<std::string>& words) {
  std::vector<std::string> found;
  for (const char* root : {"stan_math_like", "tools"}) {
    for (const auto& entry : std::filesystem::recursive_directory_iterator(root)) {
      std::ifstream text(entry.path());
      for (std::string line; entry.is_regular_file() && std::getline(text, line);) {
        const auto is_there = [&](const std::string& word) { return line.find(word) != std::string::npos; };
        if (std::ranges::any_of(words, is_there)) found.push_back(entry.path().filename().string() + ": " + line);
      }
    }
  }
  return found;
}

TEST(Layout, ThereIsOneThreadLocal) {
  EXPECT_THAT(lines_with({"thread_local", "__thread", "pthread_key_create", "thread_specific"}),
              testing::UnorderedElementsAre("thread_state.hpp: extern constinit thread_local thread_state this_thread;",
                                            "thread_state.cpp: constinit thread_local thread_state this_thread;"));
}

// POCL has no other way to be configured.
TEST(Layout, TheEnvironmentIsChangedOnlyForPocl) {
  EXPECT_THAT(lines_with({"setenv", "putenv", "clearenv"}),
              testing::ElementsAre(testing::StartsWith("environment.cpp: void suggest_environment(")));
  const std::vector<std::string> changes = lines_with({"suggest_environment(\""});
  EXPECT_THAT(changes, testing::SizeIs(3));
  EXPECT_THAT(changes, testing::Each(testing::HasSubstr("(\"POCL_")));
}

}  // namespace
