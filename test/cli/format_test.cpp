// `stanfuse format` and `check --pedantic` on files, and the same through the flags of `bin/stanc`.
#include <gmock/gmock.h>

#include "test/cli/command.hpp"

namespace stan_math_like::detail::test {
namespace {

using testing::HasSubstr;
using Formatting = Command;

constexpr const char* untidy_program = "data{real y[2];# c\n}";
constexpr const char* tidy_program = "data {\n  array[2] real y;  // c\n}\n";

TEST_F(Formatting, PrintsOrChecksWithoutWriting) {
  folder.write("a.stan", untidy_program);
  folder.write("b.stan", tidy_program);
  EXPECT_EQ(stanfuse({"format", "a.stan"}), 0);
  EXPECT_EQ(out(), tidy_program);
  EXPECT_EQ(stanfuse({"format", "--check", "a.stan", "b.stan"}), 1);
  EXPECT_EQ(out(), "a.stan: would be reformatted\n");
  EXPECT_EQ(stanfuse({"format", "--check", "b.stan"}), 0);
  EXPECT_EQ(stanfuse({"format", "--check", "--in-place", "a.stan"}), 2);
  EXPECT_EQ(folder.read("a.stan"), untidy_program);
}

TEST_F(Formatting, RewritesThroughALinkAndGoesOnPastAFault) {
  folder.write("broken.stan", "data { real y }");
  const auto mode = fs::perms::owner_read | fs::perms::owner_write | fs::perms::group_read;
  fs::permissions(folder.write("a.stan", untidy_program), mode);
  fs::create_symlink("a.stan", folder.path("link.stan"));
  EXPECT_EQ(stanfuse({"format", "-i", "broken.stan", "missing.stan", "link.stan"}), 1);
  EXPECT_THAT(err(), testing::AllOf(HasSubstr("broken.stan:1:14: error: expected ';'"), HasSubstr("'missing.stan'")));
  EXPECT_EQ(folder.read("broken.stan"), "data { real y }");
  EXPECT_EQ(folder.read("a.stan"), tidy_program);
  EXPECT_TRUE(fs::is_symlink(folder.path("link.stan")));
  EXPECT_EQ(fs::status(folder.path("a.stan")).permissions(), mode);
}

TEST_F(Formatting, LeavesTheFileWholeIfTheWriteFails) {
  const std::string text = untidy_program + ("//" + std::string(5000, 'x'));
  folder.write("a.stan", text);
  EXPECT_EQ(wait_for(start({"/bin/sh", "-c", "ulimit -f 1; exec \"$0\" format -i a.stan", command})), 1);
  EXPECT_THAT(err(), HasSubstr("'a.stan' is left as it was"));
  EXPECT_EQ(folder.read("a.stan"), text);
  for (const fs::path& file : fs::directory_iterator(folder.path(""))) EXPECT_NE(file.extension(), ".part");
}

TEST_F(Formatting, FollowsTheFlagsOfStanc) {
  ASSERT_EQ(stanfuse({"cmdstan-home", "home"}), 0);
  const auto stanc = [&](words flags) {
    flags.insert(flags.begin(), {folder.path("home/bin/stanc"), "a.stan"});
    return wait_for(start(flags));
  };
  folder.write("a.stan", "model{real x;if(1)x<-(1+2);/* c */}");
  EXPECT_EQ(stanc({"--auto-format"}), 0);
  EXPECT_EQ(out(), "model {\n  real x;\n  if (1)\n    x <- (1 + 2);  /* c */\n}\n");
  EXPECT_EQ(stanc({"--auto-format", "--canonicalize", "deprecations,strip-comments", "--max-line-length=14"}), 0);
  EXPECT_EQ(out(), "model {\n  real x;\n  if (1)\n    x = (1\n         + 2);\n}\n");
  EXPECT_EQ(stanc({"--canonicalize=brace"}), 1);
  EXPECT_THAT(err(), HasSubstr("not 'brace'"));
  EXPECT_EQ(stanc({"--auto-format", "--max-line-length=wide"}), 1);
  EXPECT_THAT(err(), HasSubstr("not 'wide'"));
  EXPECT_EQ(stanc({"--print-canonical", "--o=a.stan"}), 0);
  EXPECT_EQ(folder.read("a.stan"), "model {\n  real x;\n  if (1) {\n    x = 1 + 2;  /* c */\n  }\n}\n");
}

TEST_F(Command, WarnsOfLikelyMistakesOnlyIfAsked) {
  folder.write("a.stan", "parameters { real a; } model { real x; print(x); }");
  const std::string unused = "Warning: a.stan:1:19: the parameter 'a' has no effect on the density\n",
                    unset = "Warning: a.stan:1:46: 'x' may be read before it is given a value\n";
  EXPECT_EQ(stanfuse({"check", "a.stan"}), 0);
  EXPECT_EQ(err(), "");
  EXPECT_EQ(stanfuse({"check", "--pedantic", "a.stan"}), 0);
  EXPECT_EQ(err(), unused + unset);
  ASSERT_EQ(stanfuse({"cmdstan-home", "home"}), 0);
  EXPECT_EQ(wait_for(start({folder.path("home/bin/stanc"), "--warn-uninitialized", "a.stan"})), 0);
  EXPECT_EQ(err(), unset);
  const std::string flags = "STANCFLAGS=--warn-pedantic --filename-in-msg=a.stan";
  EXPECT_EQ(wait_for(start({"/usr/bin/env", "-u", "MAKEFLAGS", "make", "-C", "home", flags, folder.path("a")})), 0);
  EXPECT_EQ(err(), unused + unset);
}

}  // namespace
}  // namespace stan_math_like::detail::test
