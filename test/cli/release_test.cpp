// The files in test/cli/release were written by the first release, f173f1c, on the host. They are never written again.
#include "stan_math_like/draws/draw_reader.hpp"
#include "stan_math_like/schedule/profile_file.hpp"
#include "test/cli/command.hpp"

namespace stan_math_like::detail::test {
namespace {

using testing::HasSubstr;

class Release : public Command {
 protected:
  Release() { fs::copy("test/cli/release", folder.path(""), fs::copy_options::recursive); }

  /// The arguments of `stan.csv`, and of `fixed.csv`.
  const words nuts{"num_warmup=30", "num_samples=20", "save_warmup=1"};
  const words fixed{"num_samples=50", "algorithm=fixed_param"};

  void sample_into(const std::string& file, words arguments) const {
    ASSERT_EQ(stanfuse({"build", "line.stan", "-o", "model"}), 0) << err();
    arguments.insert(arguments.begin(), {folder.path("model"), "sample", "resume=1"});
    arguments.insert(arguments.end(), {"random", "seed=1", "output", "file=" + file});
    ASSERT_EQ(wait_for(start(arguments)), 0) << err();
  }

  /// The warm-up's rows too. Another processor rounds differently.
  void expect_same_rows(const std::string& file, const std::string& unbroken) const {
    const std::vector<std::string> names = read_draws(folder.path(unbroken)).names;
    const chain_draws found = read_columns(folder.path(file), names);
    const chain_draws expected = read_columns(folder.path(unbroken), names);
    ASSERT_EQ(found.names, names);
    EXPECT_TRUE(found.finished);
    for (std::size_t i = 0; i < names.size(); ++i) {
      EXPECT_THAT(found.columns[i], testing::Pointwise(testing::DoubleNear(1e-5), expected.columns[i])) << names[i];
    }
  }
};

TEST_F(Release, ASeedGivesTheSameDraws) {
  sample_into("new.csv", nuts);
  expect_same_rows("new.csv", "stan.csv");
  const words run{"sample",        "line.stan", "--chains=1",          "--warmup=30",       "--draws=10",
                  "--save-warmup", "--seed=1",  "--adaptation=fisher", "--metric=low-rank", "--schedule=schedule.json"};
  ASSERT_EQ(stanfuse(run), 0) << err();
  expect_same_rows("line-draws/run-1/chain_1.csv", "fisher.csv");
}

TEST_F(Release, ItsCheckpointsGoOnAsTheyWouldHave) {
  for (const std::string file : {"in_warm_up.csv", "in_sampling.csv", "in_fixed.csv"}) {
    SCOPED_TRACE(file);
    sample_into(file, file == "in_fixed.csv" ? fixed : nuts);
    EXPECT_THAT(out(), HasSubstr("Resuming after iteration"));
    expect_same_rows(file, file == "in_fixed.csv" ? "fixed.csv" : "stan.csv");
  }
}

TEST_F(Release, ItsStoppedRunGoesOnUnderTheOptionsInItsRunFile) {
  ASSERT_EQ(stanfuse({"sample", "line.stan", "--resume", "run-1"}), 0) << err();
  expect_same_rows("run-1/chain_1.csv", "fisher.csv");
  EXPECT_THAT(folder.read("run-1/chain_1.csv"), HasSubstr("start_datetime = 2026-12-29 13:5"));
}

TEST_F(Release, ItsDrawsAndItsProfileAreRead) {
  ASSERT_EQ(stanfuse({"summary", "fisher.csv"}), 0) << err();
  EXPECT_THAT(out(), testing::ContainsRegex(R"(sigma +0\.8090 +0\.0374 +0\.0769)"));

  const std::vector<section_profile> sections = read_profile(folder.path("profile.json"));
  ASSERT_EQ(sections.size(), 2U);
  EXPECT_EQ(sections[1].name, "rows");
  EXPECT_EQ(sections[1].parent, "(model)");
  EXPECT_EQ(sections[1].places.at(0).runs, 121U);
}

}  // namespace
}  // namespace stan_math_like::detail::test
