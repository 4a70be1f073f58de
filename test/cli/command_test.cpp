// The `stanfuse` command: what it prints, writes and refuses.
#include "test/cli/command.hpp"

#include <sstream>

namespace stan_math_like::detail::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

TEST_F(Command, SampleSummarisesAndNeverOverwritesARun) {
  ASSERT_EQ(stanfuse({"sample", program, "--data", data, "--seed", "1", "--profile"}), 0) << err();
  // The posterior is beta(3, 7), with mean 0.3 and standard deviation 0.138.
  EXPECT_THAT(out(), ContainsRegex("theta +0\\.(29|30). +0\\.00. +0\\.1[34]. "));
  EXPECT_THAT(out(), HasSubstr("4 chains of 1000 draws.\nNo divergences.\n"));
  EXPECT_THAT(out(), HasSubstr("flips"));
  EXPECT_THAT(err(), ContainsRegex("chain 4: 50% 1000/2000 warm-up, step [0-9.]+, depth [0-9.]+, [0-9]+ divergent, "
                                   "[0-9]+ s left\n"));
  EXPECT_THAT(err(), ContainsRegex("chain 4: 100% 2000/2000 sampling, step [0-9.]+, depth [0-9.]+, 0 divergent\n"));
  const std::string run = "my $coin's-draws/run-";
  EXPECT_THAT(folder.read(run + "1/profile.csv"), ContainsRegex("^name,thread_id,total_time,[a-z_,]+\nflips,"));
  const std::string first = folder.read(run + "1/chain_1.csv");

  ASSERT_EQ(stanfuse({"sample", program, "--data", data, "--chains", "1", "--draws", "50"}), 0) << err();
  EXPECT_THAT(err(), Not(HasSubstr("Compiling")));
  EXPECT_EQ(folder.read(run + "1/chain_1.csv"), first);
  EXPECT_THAT(folder.read(run + "2/chain_1.csv"), HasSubstr("num_samples = 50\n"));
  ASSERT_EQ(stanfuse({"summary", run + "1", "--variable", "theta", "--csv"}), 0) << err();
  EXPECT_THAT(out(),
              ContainsRegex("^variable,mean,mcse,sd,5%,50%,95%,ess_bulk,ess_tail,r_hat\ntheta,0\\.[23][^\n]+\n$"));
}

TEST_F(Command, BadDataIsNamedAndLeavesNoFolder) {
  folder.write("data.json", R"({"N": 3, "y": [0, 1]})");
  EXPECT_EQ(stanfuse({"sample", program, "--data", data, "-o", "draws"}), 1);
  EXPECT_THAT(err(), ContainsRegex("variable 'y' .* expected dimensions .3., found dimensions .2."));
  EXPECT_FALSE(fs::exists(folder.path("draws")));
}

TEST_F(Command, RejectedStartsAreCountedWithTheirReason) {
  EXPECT_EQ(stanfuse({"sample", program, "-d", data, "--chains", "1", "--init",
                      folder.write("init.json", R"({"theta": 2})")}),
            1);
  EXPECT_THAT(err(),
              ContainsRegex("rejected 2 initial points. The last reason:\n[^\n]*theta[^\n]*\nError: Initialization"));
  EXPECT_EQ(out(), "");
}

TEST_F(Command, ACommaInAPathIsNotAListOfFiles) {
  ASSERT_EQ(stanfuse({"sample", program, "-d", data, "--chains", "2", "-o", "a,b"}), 0) << err();
  EXPECT_TRUE(fs::exists(folder.path("a,b/run-1/chain_2.csv")));
}

TEST_F(Command, OptimizePrintsTheModeAndFailsWithoutConvergence) {
  ASSERT_EQ(stanfuse({"optimize", program, "-d", data, "-o", "modes", "--seed", "1"}), 0) << err();
  EXPECT_THAT(out(), ContainsRegex("The mode is in modes/run-1/mode.csv\n.*\ntheta +0\\.2(5|499)"));
  ASSERT_EQ(stanfuse({"optimize", program, "-d", data, "--jacobian", "--algorithm", "newton"}), 0) << err();
  EXPECT_THAT(out(), ContainsRegex("\ntheta +0\\.(3|2999)"));
  EXPECT_EQ(stanfuse({"optimize", program, "-d", data, "--iterations", "1", "--init", "0"}), 1);
  EXPECT_THAT(err(), HasSubstr("raise --iterations"));
}

TEST_F(Command, KeepAndDropChooseTheVariables) {
  ASSERT_EQ(stanfuse({"sample", "--drop", "odds", program, "-d", data, "-o", "draws"}), 0) << err();
  EXPECT_THAT(folder.read("draws/run-1/chain_1.csv"), HasSubstr("energy__,theta\n"));
  ASSERT_EQ(stanfuse({"sample", program, "-d", data, "-o", "draws", "--keep", "odds,lp__"}), 0) << err();
  EXPECT_THAT(folder.read("draws/run-2/chain_1.csv"), HasSubstr("energy__,odds\n"));
  EXPECT_EQ(stanfuse({"sample", program, "-d", data, "-o", "draws", "--keep", "odd"}), 1);
  EXPECT_THAT(err(), HasSubstr("cannot keep 'odd': the variables written are theta, odds"));
  EXPECT_FALSE(fs::exists(folder.path("draws/run-3")));
}

TEST_F(Command, EachMetricGetsAWarmUpThatSuitsIt) {
  ASSERT_EQ(stanfuse({"sample", program, "-d", data, "-o", "draws"}), 0) << err();
  EXPECT_THAT(folder.read("draws/run-1/chain_1.csv"), ContainsRegex("scheme = auto\n.*low_rank = true"));
  ASSERT_EQ(stanfuse({"sample", program, "-d", data, "-o", "draws", "--metric", "dense"}), 0) << err();
  EXPECT_THAT(folder.read("draws/run-2/chain_1.csv"), ContainsRegex("scheme = stan.*metric = dense_e\n"));
  EXPECT_EQ(stanfuse({"sample", program, "--metric", "low-rank", "--adaptation", "stan"}), 1);
  EXPECT_THAT(err(), HasSubstr("--adaptation stan does not estimate --metric low-rank"));
}

TEST_F(Command, TheCacheIsPrivateBoundedAndSurvivesDamageAndRaces) {
  ASSERT_EQ(stanfuse({"build", "--cpp", program}), 0) << err();
  EXPECT_EQ(fs::status(cache->path("cache/models")).permissions(), fs::perms::owner_all);
  for (const auto& entry : fs::directory_iterator(cache->path("cache/models"))) {
    std::fstream(entry.path()).seekp(static_cast<std::streamoff>(entry.file_size() / 2)) << "#scribble#";
  }
  const std::string huge = cache->write("cache/models/1234567890123", "");
  fs::resize_file(huge, std::uintmax_t{1} << 30);

  const pid_t rival = start({command, "build", "--cpp", program, "-o", "rival"});
  ASSERT_EQ(stanfuse({"build", "--cpp", program, "-o", "model"}), 0) << err();
  ASSERT_EQ(wait_for(rival), 0);
  EXPECT_FALSE(fs::exists(huge));
  EXPECT_THAT(folder.read("model"), Not(HasSubstr("#scribble#")));

  folder.write("point.json", R"({"params_r": [0]})");
  ASSERT_EQ(wait_for(start({"./model", "log_prob", "unconstrained_params=point.json", "data", "file=data.json"})), 0)
      << err();
  // 10 log(1/2), and 3 - 10 / 2.
  EXPECT_THAT(folder.read("output.csv"), testing::EndsWith("lp__,g_theta\n-6.9314718,-2\n"));
}

TEST_F(Command, BuildNeverReplacesTheProgram) {
  EXPECT_EQ(stanfuse({"build", program, "-o", program}), 1);
  EXPECT_EQ(folder.read(program), coin_program);
}

TEST_F(Command, CheckAndExplainReadTheProgram) {
  EXPECT_EQ(stanfuse({"check", program}), 0);
  EXPECT_EQ(stanfuse({"explain", program, "--emit", "cpp"}), 0);
  EXPECT_THAT(out(), HasSubstr("make_model"));
  EXPECT_EQ(stanfuse({"explain", program}), 0);
  EXPECT_THAT(out(), HasSubstr("depend on sizes"));
  EXPECT_EQ(stanfuse({"explain", program, "--data", data}), 0);
  EXPECT_THAT(out(), ContainsRegex("One gradient takes .* time: [0-9]+%"));
  EXPECT_EQ(stanfuse({"explain", program, "--data", folder.write("none.json", "{}")}), 1);
  EXPECT_THAT(err(), HasSubstr("none.json"));
  EXPECT_EQ(stanfuse({"check", folder.write("wrong.stan", "model {\n  target += missing;\n}\n")}), 1);
  EXPECT_THAT(err(), HasSubstr("target += missing;"));
}

TEST_F(Command, WithNoPlatformAutoSaysSoOnceAndOpenclFails) {
  const auto without_drivers = [&](words arguments) {
    arguments.insert(arguments.begin(),
                     {"/usr/bin/env", "OCL_ICD_FILENAMES=", "OCL_ICD_VENDORS=" + folder.path("none"), command});
    return wait_for(start(arguments));
  };
  const std::string notice = "no OpenCL platform was found";
  EXPECT_EQ(without_drivers({"sample", program, "--data", data, "--device", "auto"}), 0);
  const std::string said = out() + err();
  EXPECT_THAT(said, HasSubstr(notice + "; running on the host"));
  EXPECT_EQ(said.find(notice), said.rfind(notice));
  EXPECT_EQ(without_drivers({"sample", program, "--data", data, "--device", "opencl"}), 1);
  EXPECT_THAT(err(), HasSubstr(notice));
  EXPECT_EQ(without_drivers({"devices"}), 0);
  EXPECT_THAT(out(), HasSubstr(notice));
}

TEST_F(Command, DevicesListsWhatCanBeChosen) {
  EXPECT_EQ(stanfuse({"devices"}), 0);
  EXPECT_THAT(out(), ContainsRegex("leave the host run on [0-9]+:[0-9]+"));
  EXPECT_EQ(stanfuse({"sample", program, "--data", data, "--device", "7:7"}), 1);
  EXPECT_THAT(err(), HasSubstr("no OpenCL device 7:7"));
}

TEST_F(Command, AGradientOfTheBundledModelIsOneLaunchThatStoresNothing) {
  const std::string model = fs::absolute("examples/dose_response.stan");
  const std::string doses = fs::absolute("examples/dose_response.json");
  EXPECT_EQ(stanfuse({"explain", model, "--data", doses, "--emit", "opencl"}), 0);
  EXPECT_THAT(out(), ContainsRegex("sweep of 1000 rows: .* 0 arrays stored.*__kernel"));

  EXPECT_EQ(stanfuse({"sample", model, "--data", doses, "--device", "opencl", "--profile", "--seed", "1", "--init", "0",
                      "--chains", "1", "--warmup", "0", "--draws", "10"}),
            0);
  std::istringstream line(out().substr(out().find(" opencl ") + 8));
  double runs = 0;
  double time = 0;
  double launches = 0;
  line >> runs >> time >> time >> time >> launches;
  EXPECT_GE(runs, 10);
  EXPECT_EQ(launches, runs);
}

TEST_F(Command, AWrongCommandLineExitsWithTwo) {
  EXPECT_EQ(stanfuse({}), 2);
  EXPECT_EQ(stanfuse({"sample", program, "--chains", "0"}), 2);
  EXPECT_THAT(err(), HasSubstr("--chains"));
  EXPECT_EQ(stanfuse({"sample", "--help"}), 0);
  EXPECT_THAT(out(), HasSubstr("Examples:"));
}

TEST_F(Command, SummaryAdvisesOnWhatWentWrong) {
  for (const int chain : {1, 2}) {
    std::string text = "# max_depth = 3\nlp__,treedepth__,divergent__,a.1.2\n";
    for (int i = 0; i < 20; ++i)
      text += std::string(i < 3 ? "0,3,1," : "0,2,0,") + std::to_string(100 * chain + i) + '\n';
    folder.write(std::to_string(chain) + ".csv", text + "# 1 seconds (Total)\n");
  }
  ASSERT_EQ(stanfuse({"summary", "1.csv", "2.csv"}), 0) << err();
  EXPECT_THAT(out(), ContainsRegex("a.1,2. +159\\.5 "));
  EXPECT_THAT(out(), HasSubstr("6 of 40 draws (15.0%) ended in a divergence"));
  EXPECT_THAT(out(), HasSubstr("6 of 40 draws (15.0%) reached the greatest tree depth"));
  EXPECT_THAT(out(), HasSubstr("R-hat is above 1.01 for 1 variable (worst: a[1,2]"));
  EXPECT_THAT(out(), HasSubstr("effective sample size is below 200"));
  EXPECT_EQ(stanfuse({"summary", "1.csv", folder.write("3.csv", "lp__,b\n1,2\n")}), 1);
  EXPECT_THAT(err(), HasSubstr("different columns"));
}

}  // namespace
}  // namespace stan_math_like::detail::test
