// The manual's listings are those of programs that build and give what they say.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdio>
#include <fstream>
#include <string>

namespace {

std::string unindented(const std::string& line) {
  return line.substr(std::min(line.size(), line.find_first_not_of(' '))) + '\n';
}

/// Returns the text of the program.
std::string expect_listings_in(const char* program, const char* manual) {
  std::string example;
  std::ifstream source(program);
  for (std::string line; std::getline(source, line);) example += unindented(line);

  int listings = 0;
  std::ifstream page(manual);
  for (std::string line; std::getline(page, line);) {
    if (line != "```cpp") continue;
    std::string listing;
    while (std::getline(page, line) && line != "```") listing += unindented(line);
    EXPECT_THAT(example, testing::HasSubstr(listing));
    ++listings;
  }
  EXPECT_GE(listings, 4);
  return example;
}

TEST(Tutorial, EveryListingStandsInTheExample) { expect_listings_in("examples/tutorial.cpp", "doc/tutorial.md"); }

TEST(InferencePage, EveryListingStandsInATestOfPublicNames) {
  EXPECT_THAT(expect_listings_in("test/infer/public_names_test.cpp", "doc/inference.md"),
              testing::Not(testing::HasSubstr("detail")));
}

TEST(Tutorial, ExamplePrintsWhatItsCommentsSay) {
  std::FILE* const program = ::popen(STANFUSE_BUILD_DIR "/test/tutorial", "r");
  std::string output(200, '\0');
  output.resize(std::fread(output.data(), 1, output.size(), program));
  EXPECT_EQ(::pclose(program), 0);
  EXPECT_EQ(output, " 0.5 1.75\n25 30\n  24.25 216.062\n");
}

}  // namespace
