// Runs that are stopped, killed, resumed or short of disk, and what stays the same from run to run.
#include <cmath>

#include "stan_math_like/support/text.hpp"
#include "test/cli/command.hpp"

namespace stan_math_like::detail::test {
namespace {

using testing::EndsWith;
using testing::HasSubstr;

/// The side of a pseudo-terminal at which a user sits.
class test_terminal {
 public:
  test_terminal() { EXPECT_EQ(::unlockpt(descriptor_), 0); }
  ~test_terminal() { ::close(descriptor_); }

  const char* path() const { return ::ptsname(descriptor_); }
  void press_control_c() const { EXPECT_EQ(::write(descriptor_, "\x03", 1), 1); }
  /// Returns after `last`, or once no program has it open.
  std::string shown(char last = 0) const {
    std::string text;
    for (char letter = 0; !text.ends_with(last) && ::read(descriptor_, &letter, 1) == 1;) text += letter;
    return text;
  }

 private:
  int descriptor_ = ::posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
};

/// From the header to the times.
std::string draws_in(const std::string& file) {
  const std::size_t start = file.find("\nlp__,");
  return file.substr(start, file.find("Elapsed Time") - start);
}

TEST_F(Command, ATerminalShowsBarsAndCtrlCLeavesWholeRowsThatSummaryReads) {
  const test_terminal terminal;
  const pid_t child = start({"/usr/bin/env", "TERM=xterm", command, "sample", program, "-d", data, "-o", "draws",
                             "--chains", "1", "--draws", "100000000"},
                            terminal.path());
  wait_for_size("draws/run-1/chain_1.csv", 10'000, child);
  // Ctrl-C makes a terminal discard what has not been read.
  EXPECT_THAT(terminal.shown(']'), testing::ContainsRegex("chain 1 \\[\\.{10}\\]"));
  terminal.press_control_c();
  EXPECT_THAT(terminal.shown(), HasSubstr("The draws so far are in draws/run-1"));
  EXPECT_EQ(wait_for(child), -SIGINT);
  EXPECT_THAT(folder.read("draws/run-1/chain_1.csv"), EndsWith("\n"));
  ASSERT_EQ(stanfuse({"summary", "draws/run-1"}), 0) << err();
  EXPECT_THAT(out(), HasSubstr("unfinished"));
}

TEST_F(Command, ATerminatedRunLeavesWholeRowsAndNoScratch) {
  const pid_t child =
      start({command, "sample", program, "-d", data, "-o", "draws", "--chains", "1", "--draws", "100000000"});
  wait_for_size("draws/run-1/chain_1.csv", 10'000, child);
  ::kill(child, SIGTERM);
  EXPECT_EQ(wait_for(child), -SIGTERM);
  EXPECT_THAT(folder.read("draws/run-1/chain_1.csv"), EndsWith("\n"));
  EXPECT_TRUE(fs::is_empty(cache->path("cache/scratch")));
}

TEST_F(Command, AKilledRunIsReadableAndResumesToTheDrawsOfAnUnbrokenOne) {
  const words common{command, "sample", program, "-o", "draws", "--checkpoint", "0.01"};
  const auto with = [&](words more) {
    more.insert(more.begin(), common.begin(), common.end());
    return more;
  };
  const words first = with({"-d", data, "--seed", "5", "--chains", "2", "--draws", "150000", "--thin", "20", "--device",
                            "host", "--threads", "1"});
  ASSERT_EQ(wait_for(start(first)), 0) << err();

  // The command and the model together, and then the command alone, which the model must not outlive.
  const test_terminal terminal;
  pid_t child = start(first, terminal.path());
  wait_for_size("draws/run-2/chain_1.csv", 100'000, child);
  ::kill(-child, SIGKILL);
  ASSERT_EQ(wait_for(child), -SIGKILL);
  EXPECT_EQ(stanfuse({"summary", "draws/run-2"}), 0) << err();
  child = start(with({"--resume", "--threads", "1"}));
  wait_for_size("draws/run-2/chain_2.csv", 100'000, child);
  ::kill(child, SIGKILL);
  ASSERT_EQ(wait_for(child), -SIGKILL);

  EXPECT_EQ(wait_for(start(with({"--resume", "--seed", "6"}))), 1);
  EXPECT_THAT(err(), HasSubstr("cannot resume 'draws/run-2': it ran with --seed '5', not '6'"));
  const std::string other = folder.write("other.json", R"({"N": 8, "y": [1, 0, 0, 0, 0, 0, 1, 0]})");
  EXPECT_EQ(wait_for(start(with({"--resume", "-d", other}))), 1);
  EXPECT_THAT(err(), HasSubstr("other.json' is missing, or has changed"));

  ASSERT_EQ(wait_for(start(with({"--resume", "draws/run-2", "--chains", "2"}))), 0) << err();
  EXPECT_THAT(out(), HasSubstr("Chain [2] Resuming after iteration"));
  for (const std::string file : {"chain_1.csv", "chain_2.csv"}) {
    EXPECT_TRUE(draws_in(folder.read("draws/run-2/" + file)) == draws_in(folder.read("draws/run-1/" + file))) << file;
  }
  EXPECT_EQ(stanfuse({"sample", program, "--resume"}), 1);
  EXPECT_THAT(err(), HasSubstr("holds no run"));
}

TEST_F(Command, AFullDiskIsAnErrorAndLeavesWholeRows) {
  ASSERT_EQ(stanfuse({"build", program, "-o", "model"}), 0) << err();
  EXPECT_EQ(wait_for(start({"./model", "sample", "data", "file=data.json", "output", "file=/dev/full"})), 1);
  EXPECT_THAT(err(), HasSubstr("cannot write '/dev/full': No space left on device"));

  // The limit must leave room for the model's executable.
  const std::string limit = concat("--fsize=", fs::file_size(folder.path("model")) + 1000);
  EXPECT_EQ(wait_for(start({"/usr/bin/prlimit", limit, command, "sample", program, "-d", data, "-o", "draws",
                            "--chains", "1", "--draws", "100000000", "--sig-figs", "17"})),
            1);
  EXPECT_THAT(err(), HasSubstr("cannot write 'draws/run-1/chain_1.csv'"));
  EXPECT_THAT(folder.read("draws/run-1/chain_1.csv"), EndsWith("\n"));
}

TEST_F(Command, ASeedRepeatsBitForBitAtAnyNumberOfThreads) {
  constexpr int rows = 60'000;
  std::string doses;
  std::string responses;
  for (int i = 1; i <= rows; ++i) {
    doses += concat(i == 1 ? '[' : ',', 1e-3 * i);
    responses += concat(i == 1 ? '[' : ',', 3 + std::sin(i));
  }
  const std::string many =
      folder.write("many.json", concat(R"({"N":)", rows, R"(,"dose":)", doses, R"(],"y":)", responses, "]}"));
  // Alone, a chain spreads its rows over the cores; among others, it has one.
  int run = 0;
  for (const auto& [chains, threads] : {std::pair{"1", "1"}, {"1", "2"}, {"1", "0"}, {"3", "2"}}) {
    ASSERT_EQ(stanfuse({"sample",      fs::absolute("examples/dose_response.stan"),
                        "-d",          many,
                        "-o",          "draws",
                        "--seed",      "1",
                        "--warmup",    "30",
                        "--draws",     "5",
                        "--max-depth", "3",
                        "--sig-figs",  "17",
                        "--device",    "host",
                        "--chains",    chains,
                        "--threads",   threads}),
              0)
        << err();
    EXPECT_EQ(draws_in(folder.read(concat("draws/run-", ++run, "/chain_1.csv"))),
              draws_in(folder.read("draws/run-1/chain_1.csv")));
  }
}

TEST_F(Command, MemoryIsFlatOverAHundredThousandGradients) {
  ASSERT_EQ(stanfuse({"build", fs::absolute("examples/dose_response.stan"), "-o", "model"}), 0) << err();
  // With so short a step each draw takes 63 gradients, and its row has under 200 bytes.
  const pid_t child = start({"/usr/bin/env", "STANFUSE_DEVICE=host", "ASAN_OPTIONS=quarantine_size_mb=0", "./model",
                             "sample", "num_warmup=0", "num_samples=1000000", "adapt", "engaged=0", "algorithm=hmc",
                             "stepsize=1e-9", "engine=nuts", "max_depth=6", "init=0", "data",
                             "file=" + fs::absolute("examples/dose_response.json").string()});
  const auto pages_after = [&](std::uintmax_t bytes) {
    wait_for_size("output.csv", bytes, child);
    long total = 0;
    long resident = 0;
    std::ifstream(concat("/proc/", child, "/statm")) >> total >> resident;
    return resident;
  };
  const long before = pages_after(20'000);
  const long after = pages_after(fs::file_size(folder.path("output.csv")) + 200 * 100'000 / 63);
  ::kill(child, SIGTERM);
  ASSERT_EQ(wait_for(child), -SIGTERM) << err();
  EXPECT_GT(before, 0);
  // The file's buffer may still be filling; eight bytes for each gradient would be 195 pages.
  EXPECT_LE(after, before + 64);
}

}  // namespace
}  // namespace stan_math_like::detail::test
