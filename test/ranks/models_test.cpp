// A built model on several threads and under mpirun.
#include <set>

#include "stan_math_like/support/rng.hpp"
#include "test/common/arrays.hpp"
#include "test/programs/built_model.hpp"
#include "test/ranks/launch.hpp"
#include "tools/compiler/compiler.hpp"

namespace stan_math_like::test {
namespace {

using detail::concat;
using detail::compiler::outcome;
using detail::compiler::read_source;
using testing::HasSubstr;

constexpr const char* model_path = "test/ranks/shared_work.stan";
constexpr int model_rows = 6001;

detail::compiler::built_model& shared_work() {
  static detail::compiler::built_model model(read_source(model_path));
  return model;
}

std::string data_for(int which, int bad_row = 0, int bad_job = 7) {
  rng source(1);
  std::string x, y, group;
  for (int n = 0; n < model_rows; ++n) {
    const char* const comma = n > 0 ? "," : "";
    x += concat(comma, '[', source.uniform(), ',', source.uniform() - 0.5, ',', source.uniform(), ']');
    y += concat(comma, source() % 5);
    group += concat(comma, 1 + source() % 6);
  }
  return concat(R"({"which": )", which, R"(, "N": )", model_rows, R"(, "bad_row": )", bad_row, R"(, "bad_job": )",
                bad_job, R"(, "X": [)", x, R"(], "y": [)", y, R"(], "group": [)", group, "]}");
}

outcome density(const std::string& data, const std::string& launcher) {
  rng source(2);
  return shared_work().log_density(data, uniforms(source, 16), launcher);
}

/// Each element to 1e-12 of itself.
void expect_same_gradient(const outcome& found, const outcome& expected) {
  ASSERT_EQ(found.row.size(), 17U) << found.output;
  ASSERT_EQ(expected.row.size(), 17U) << expected.output;
  for (std::size_t i = 0; i < found.row.size(); ++i)
    EXPECT_NEAR(found.row[i], expected.row[i], 1e-12 * std::fabs(expected.row[i])) << i;
}

/// Runs a script in a new folder beside the model, which it finds as `$model`, with its data as `$data`.
class session {
 public:
  session(const std::string& name, const std::string& data, const std::string& script)
      : folder_(std::filesystem::path(shared_work().source()).parent_path() / name) {
    std::filesystem::create_directory(folder_);
    std::ofstream(folder_.string() + ".json") << data;
    std::ofstream(folder_.string() + ".sh") << "model=../model data='data file=../" << name << ".json'\n" << script;
    const int code = std::system(concat("cd '", folder_.string(), "' && bash ../", name, ".sh >../log 2>&1").c_str());
    status = WEXITSTATUS(code);
    output = read_source(folder_ / "../log");
  }

  std::set<std::string> files() const {
    std::set<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator(folder_)) names.insert(entry.path().filename());
    return names;
  }

  std::vector<std::string> rows_of(const std::string& file) const {
    std::vector<std::string> rows;
    std::ifstream text(folder_ / file);
    for (std::string line; std::getline(text, line);) {
      if (!line.starts_with('#')) rows.push_back(line);
    }
    return rows;
  }

  int count(std::string_view text) const {
    int found = 0;
    for (std::size_t at = output.find(text); at != std::string::npos; at = output.find(text, at + 1)) ++found;
    return found;
  }

  int status;
  std::string output;

 private:
  std::filesystem::path folder_;
};

constexpr const char* short_run =
    " $model init=0.1 $data sample algorithm=hmc engine=nuts max_depth=3 num_warmup=5 num_samples=5";

TEST(Slicing, OnlyAFunctionThatStaysScalarIsSliced) {
  EXPECT_THAT(detail::compiler::translate(model_path, {}).cpp,
              testing::ContainsRegex("slicing::lifted.*slicing::loops.*slicing::solvers"));
  const outcome calls = shared_work().draw(data_for(0));
  EXPECT_NEAR(calls.columns.at("calls_if_short"), 1, 1e-6);
  EXPECT_NEAR(calls.columns.at("calls_if_long"), 20, 1e-6);
}

TEST(Models, RanksAndThreadsGiveTheGradientOfOne) {
  const std::string data = data_for(0);
  const outcome alone = density(data, "STAN_NUM_THREADS=1");
  EXPECT_EQ(density(data, "STAN_NUM_THREADS=2").row, alone.row);
  expect_same_gradient(density(data, mpirun(2)), alone);
  expect_same_gradient(density(data, mpirun(3)), alone);
}

TEST(Models, LanesOnRanksAndThreadsGiveTheGradientOfTheTape) {
  const std::string data = data_for(2);
  const outcome alone = density(data, "STAN_NUM_THREADS=1");
  expect_same_gradient(alone, density(data, "STANFUSE_REPLAY=0"));
  EXPECT_EQ(density(data, "STAN_NUM_THREADS=2").row, alone.row);
  expect_same_gradient(density(data, mpirun(3)), alone);
}

TEST(Models, SlicesAndJobsGiveTheGradientOfPlainCalls) {
  const std::string data = data_for(1);
  const outcome alone = density(data, "STAN_NUM_THREADS=1");
  expect_same_gradient(alone, density(data_for(11), ""));
  const outcome threads = density(data, "STAN_NUM_THREADS=2"), ranks = density(data, mpirun(2));
  EXPECT_EQ(threads.row, alone.row);
  expect_same_gradient(ranks, alone);
  for (const outcome& run : {alone, threads, ranks}) EXPECT_THAT(run.output, testing::EndsWith("\n\njob 1\njob 5\n"));
}

TEST(Models, AFailureOnOneRankReadsAsItDoesWithoutRanks) {
  for (const auto& [data, wanted] :
       {std::pair{data_for(0, model_rows - 1), "[6000] is -"}, std::pair{data_for(2, model_rows - 1), "sigma is -1.11"},
        std::pair{data_for(1, 0, 5), "job 5 rejects (in 'model.stan', line 40"}}) {
    const outcome alone = density(data, ""), ranks = density(data, mpirun(2));
    ASSERT_THAT(alone.output, HasSubstr(wanted));
    EXPECT_FALSE(ranks.succeeded);
    EXPECT_THAT(ranks.output, HasSubstr(alone.output.substr(alone.output.find("Error: "))));
  }
}

TEST(Models, OnlyOneRankPrintsAndWrites) {
  const session ranks("ranks", data_for(0), concat(mpirun(2), short_run, " num_chains=2"));
  EXPECT_EQ(ranks.status, 0) << ranks.output;
  EXPECT_EQ(ranks.count("num_warmup = 5"), 1);
  EXPECT_THAT(ranks.files(), testing::IsSupersetOf({"output_1.csv", "output_2.csv"}));
  EXPECT_EQ(ranks.rows_of("output_2.csv").size(), 6U);

  // Each rank starts in a folder of its own, so a file that another wrote would show.
  const session apart("apart", data_for(1),
                      concat("mkdir ../other; ", mpirun(1), short_run, " : -n 1 -wdir ../other", short_run));
  EXPECT_EQ(apart.status, 0) << apart.output;
  EXPECT_THAT(apart.files(), testing::Contains("output.csv"));
  EXPECT_EQ(session("other", "", "").files().size(), 0U);
}

TEST(Slicing, DrawsRepeatAtAnyNumberOfThreads) {
  const std::string seeded = concat(short_run, " random seed=3 output sig_figs=17");
  for (const int which : {0, 1}) {
    const auto run = [&](int threads) {
      return session(concat("threads", threads), data_for(which),
                     concat("STANFUSE_DEVICE=host STAN_NUM_THREADS=", threads, seeded));
    };
    const session one = run(1), two = run(2);
    EXPECT_EQ(two.status, 0) << two.output;
    EXPECT_EQ(one.rows_of("output.csv").size(), 6U);
    EXPECT_EQ(one.rows_of("output.csv"), two.rows_of("output.csv"));
  }
}

TEST(Models, ARankWithoutItsDataEndsTheRunAndIsNamed) {
  const session run("missing", data_for(0), concat(mpirun(1), short_run, " : -n 1 $model sample data file=none.json"));
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.output, HasSubstr("cannot read 'none.json': No such file or directory (on rank 1)"));
  EXPECT_EQ(run.files().size(), 0U);
}

TEST(Models, ARankWithAStaleCopyEndsTheRunAndIsNamed) {
  const auto beside = [](const char* preparation, const char* second_rank) {
    return session("stale", data_for(0), concat(preparation, '\n', mpirun(1), short_run, " : -n 1 ", second_rank));
  };
  const session data = beside("sed 's/\\[0[.]/[1./' ../stale.json >old.json", "$model sample data file=old.json");
  EXPECT_EQ(data.status, 1);
  EXPECT_THAT(data.output, HasSubstr("the data file 'old.json' differs from rank 0's (on rank 1)"));

  const session program = beside("cp $model old; echo >>old", "./old sample $data");
  EXPECT_EQ(program.status, 1);
  EXPECT_THAT(program.output, HasSubstr("the executable differs from rank 0's (on rank 1)"));
  EXPECT_THAT(program.files(), testing::Not(testing::Contains("output.csv")));
}

TEST(Models, ADeadRankEndsTheRunWithAnError) {
  const session run("dead", data_for(0),
                    concat(mpirun(2), R"( bash -c 'echo $$ >rank$OMPI_COMM_WORLD_RANK; exec "$@"' - )",
                           "$model sample num_warmup=100000000 $data &\n"
                           "until [ -s output.csv ] || ! kill -0 $!; do sleep 0.05; done\n"
                           "kill -KILL $(cat rank1); wait $!"));
  EXPECT_EQ(run.status, 128 + SIGKILL) << run.output;
  EXPECT_THAT(run.output, HasSubstr("rank 1"));
}

TEST(Models, AModelNeedsNoMpiLibraryToStart) {
  const session run("plain", data_for(0), concat("LD_DEBUG=files", short_run));
  EXPECT_EQ(run.status, 0);
  EXPECT_GT(run.count("libtbb"), 0);
  EXPECT_EQ(run.count("libmpi"), 0);
}

}  // namespace
}  // namespace stan_math_like::test
