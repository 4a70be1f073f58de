// The names of a run's files, what it says of an init file's names, and ranks that would write one file.
#include <map>
#include <set>

#include "stan_math_like/draws/csv_writer.hpp"
#include "test/infer/model_command.hpp"

namespace stan_math_like::detail::test {
namespace {

using testing::HasSubstr;
using testing::IsSupersetOf;
using testing::Not;
using testing::UnorderedElementsAre;

class FileNames : public ModelCommand {
 protected:
  /// The failure's message.
  std::string attempt(const std::string& command) {
    return failure_of([&] { run(R"({"sd": [1, 2]})", command); });
  }
  std::string sample(const std::string& rest) { return attempt("sample num_warmup=20 num_samples=5 " + rest); }

  std::set<std::string> written() const {
    std::set<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator(folder.path("")))
      names.insert(entry.path().filename());
    names.erase("data.json");
    return names;
  }
};

TEST_F(FileNames, SeveralChainsWriteCmdStansNamesAndTheirOwn) {
  sample("num_chains=2 adapt save_metric=1 id=3 output file=@o.csv save_cmdstan_config=1");
  EXPECT_THAT(written(),
              UnorderedElementsAre("o_3.csv", "o_4.csv", "o_metric_3.json", "o_metric_4.json", "o_config.json",
                                   "o_3_metric.json", "o_4_metric.json", "o_3_config.json", "o_4_config.json"));
  EXPECT_EQ(folder.read("o_metric_4.json"), folder.read("o_4_metric.json"));
  EXPECT_EQ(folder.read("o_config.json"), folder.read("o_3_config.json"));
}

TEST_F(FileNames, AListGivesEachChainItsName) {
  sample("num_chains=2 adapt save_metric=1 output file=@a.csv,@b save_cmdstan_config=1");
  EXPECT_THAT(written(), UnorderedElementsAre("a.csv", "b", "b.csv", "a_metric.json", "b_metric.json", "a_config.json",
                                              "b_config.json"));
}

TEST_F(FileNames, ABareNameGetsCsvToo) {
  sample("num_chains=2 output file=@o diagnostic_file=@d");
  EXPECT_THAT(written(), UnorderedElementsAre("o_1", "o_2", "o_1.csv", "o_2.csv", "d_1", "d_2", "d_1.csv", "d_2.csv"));
  EXPECT_EQ(folder.read("o_2.csv"), folder.read("o_2"));

  std::filesystem::create_directory(folder.path("results"));
  EXPECT_EQ(attempt("optimize output file=@results"), "no failure");
  EXPECT_EQ(attempt("generate_quantities fitted_params=@results output file=@g"), "no failure");
  EXPECT_THAT(written(), IsSupersetOf({"results.csv", "g.csv"}));
  EXPECT_THAT(attempt("generate_quantities fitted_params=@o_1.csv output file=@o_1"), HasSubstr("would replace"));
}

TEST_F(FileNames, AListOfAnotherLengthIsRefusedBeforeAnythingIsWritten) {
  for (const char* rest :
       {"num_chains=2 output file=@a.csv,@b.csv,@c.csv", "num_chains=3 output file=@a,@b",
        "num_chains=2 output file=@a,@b.txt,@c", "output file=@a.csv,@b.csv",
        "num_chains=2 output diagnostic_file=@a.csv,@b.csv,@c.csv", "num_chains=2 init=@a.json,@b.json,@c.json"}) {
    EXPECT_THAT(sample(rest), HasSubstr("does not match the number of chains")) << rest;
  }
  EXPECT_TRUE(written().empty());
  EXPECT_EQ(sample("output file=@a=1,b=2.csv"), "no failure");
}

TEST_F(FileNames, GeneratedQuantitiesAreReadBackAsAFinishedChain) {
  sample("");
  attempt("generate_quantities fitted_params=@out.csv output file=@g.csv");
  EXPECT_EQ(column("u", "g.csv").size(), 5U);
  EXPECT_TRUE(read_draws(folder.path("g.csv")).finished);
}

TEST_F(FileNames, AnInitFilesUnknownNamesGetOneWarningEach) {
  const auto warnings = [&](const std::string& json) {
    folder.write("init.json", json);
    EXPECT_EQ(sample("num_chains=2 init=@init.json"), "no failure");
    std::string found;
    for (std::size_t at = 0; (at = said.find("init.json' gives", at)) != std::string::npos;) {
      at += std::string_view("init.json' ").size();
      found += said.substr(at, said.find('\n', at) - at) + '|';
    }
    return found;
  };
  const std::string ignored = "', which is not a parameter, so it is ignored. ";
  EXPECT_EQ(warnings(R"({"x[1]": 0, "x[2]": 0})"),
            "gives 'x[1]" + ignored + "Did you mean 'x'? Give all of its elements, as one array.|");
  EXPECT_EQ(warnings(R"({"X": [0, 0]})"), "gives 'X" + ignored + "Did you mean 'x'?|");
  EXPECT_EQ(warnings(R"({"theta": 0})"), "gives 'theta" + ignored + "It leaves out x.|");
  EXPECT_THAT(warnings(R"({"u": 0})"), HasSubstr("which the model computes"));
  EXPECT_EQ(warnings(R"({"lp__": -1, "x": [0, 0], "u": 0.5, "empty": []})"), "");
}

class LoneRanks : public FileNames {
 protected:
  using variables = std::map<std::string, std::string>;

  std::string sample_under(const variables& launcher, const std::string& rest = "") {
    for (const auto& [name, value] : launcher) ::setenv(name.c_str(), value.c_str(), 1);
    std::string outcome = sample(rest);
    for (const auto& [name, value] : launcher) ::unsetenv(name.c_str());
    return outcome;
  }

  static variables mpich(int rank) { return {{"PMI_SIZE", "2"}, {"PMI_RANK", concat(rank)}}; }
  static variables srun(int rank, int step = 0) {
    return {{"SLURM_JOB_ID", "7"},
            {"SLURM_STEP_ID", concat(step)},
            {"SLURM_STEP_NUM_TASKS", "2"},
            {"SLURM_PROCID", concat(rank)}};
  }
};

TEST_F(LoneRanks, LeaveOneAnothersFilesAloneAndWriteTheirOwn) {
  for (const auto& [first, second] : {std::pair(mpich(0), mpich(1)), std::pair(srun(0), srun(1))}) {
    EXPECT_EQ(sample_under(first), "no failure");
    EXPECT_THAT(said, HasSubstr("Warning: This is rank 0 of 2"));
    const std::string draws = folder.read("out.csv");
    EXPECT_THAT(sample_under(second), HasSubstr("out.csv': another rank"));
    EXPECT_EQ(folder.read("out.csv"), draws);
    EXPECT_EQ(sample_under(second, "output file=@own.csv"), "no failure");
    EXPECT_EQ(sample_under(first), "no failure");
  }
  EXPECT_EQ(sample_under(srun(1, 1)), "no failure");
  EXPECT_EQ(column("u").size(), 5U);
}

TEST_F(LoneRanks, RefuseAFileThatIsBeingWritten) {
  const csv_writer rival(folder.path("out.csv"), 8, csv_writer::opening::hold);
  EXPECT_THAT(sample_under(mpich(1)), HasSubstr("another rank"));
}

TEST_F(LoneRanks, ABatchScriptsOnlyProcessIsNotWarned) {
  for (int run = 0; run < 2; ++run) {
    EXPECT_EQ(sample_under({{"SLURM_JOB_ID", "7"}, {"SLURM_NTASKS", "4"}, {"SLURM_PROCID", "0"}}), "no failure");
    EXPECT_THAT(said, Not(HasSubstr("Warning")));
  }
}

}  // namespace
}  // namespace stan_math_like::detail::test
