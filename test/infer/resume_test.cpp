// Checkpoints: a run that stops anywhere and is resumed writes what an unbroken one does.
#include <atomic>

#include "stan_math_like/draws/csv_writer.hpp"
#include "test/infer/model_command.hpp"

namespace stan_math_like::detail::test {
namespace {

using testing::HasSubstr;

/// Ends the run when it is asked for more draws than `fuse`.
struct failing_model : toy_model {
  using toy_model::toy_model;
  static std::unique_ptr<model> make(data_source& data, std::uint64_t /*seed*/) {
    return std::make_unique<failing_model>(data);
  }
  void write_draw(std::span<const double> x, std::span<double> draw, draw_parts parts, rng& random) const override {
    if (--fuse < 0) throw std::runtime_error("the fuse has blown");
    toy_model::write_draw(x, draw, parts, random);
  }

  static inline std::atomic<int> fuse;
};

class Resume : public ModelCommand {
 protected:
  Resume() { make = failing_model::make; }

  /// The failure's message.
  std::string run_for(int draws, const std::string& rest, const std::string& data = R"({"sd": [1, 5], "rho": 0.9})") {
    failing_model::fuse = draws;
    return failure_of([&] { run(data, "random seed=1 sample num_warmup=40 num_samples=10 save_warmup=1 " + rest); });
  }

  /// From the header to the times.
  std::string body_of(const std::string& file) const {
    const std::string text = folder.read(file);
    const std::size_t start = text.find("\nlp__,");
    return text.substr(start, text.find("Elapsed Time") - start);
  }

  static constexpr int unlimited = 1000;
  const std::string always = "checkpoint=1e-9 ";
};

TEST_F(Resume, EqualsAnUnbrokenRunWhereverItStopped) {
  for (const std::string sampler :
       {"algorithm=hmc metric=dense_e stepsize_jitter=0.1", "adapt scheme=fisher", "adapt scheme=fisher low_rank=1",
        "algorithm=hmc engine=static int_time=2 stepsize_jitter=0.1", "algorithm=fixed_param"}) {
    SCOPED_TRACE(sampler);
    const std::string rest = sampler + " output diagnostic_file=@inner.csv sig_figs=17";
    run_for(unlimited, rest);
    const std::string draws = body_of("out.csv");
    const std::string inner = body_of("inner.csv");

    // Every fourth iteration is a stop, the last of the warm-up among them.
    const std::string command = concat(always, "resume=1 ", rest);
    std::string outcome = run_for(4, always + rest);
    int stops = 0;
    for (; outcome == "the fuse has blown" && stops < 20; ++stops) {
      std::ofstream(folder.path("out.csv"), std::ios::app) << "1,2,3\n4,";
      outcome = run_for(4, command);
    }
    EXPECT_EQ(outcome, "no failure");
    EXPECT_GE(stops, 2);
    EXPECT_EQ(body_of("out.csv"), draws);
    EXPECT_EQ(body_of("inner.csv"), inner);
    EXPECT_FALSE(std::filesystem::exists(folder.path("out.csv.checkpoint")));
  }
}

TEST_F(Resume, LeavesAFinishedChainAloneAndRestartsOneWithNoCheckpoint) {
  run_for(unlimited, "num_chains=2");
  const std::string first = folder.read("out_1.csv");
  const std::string second = body_of("out_2.csv");
  std::filesystem::resize_file(folder.path("out_2.csv"), 3000);
  EXPECT_EQ(run_for(50, "num_chains=2 resume=1"), "no failure");
  EXPECT_THAT(said, HasSubstr("Chain [1] Already complete."));
  EXPECT_EQ(folder.read("out_1.csv"), first);
  EXPECT_EQ(body_of("out_2.csv"), second);
}

TEST_F(Resume, RefusesWhatDoesNotMatchAndLosesNothing) {
  run_for(5, always);
  const std::string draws = folder.read("out.csv");
  const std::string saved = folder.read("out.csv.checkpoint");
  EXPECT_THAT(run_for(0, "resume=1 thin=2"), HasSubstr("the run had 'thin = 1' where this one has 'thin = 2'"));
  EXPECT_THAT(run_for(0, "resume=1", R"({"sd": [1]})"), HasSubstr("'parameters = 2'"));
  EXPECT_THAT(run_for(0, "resume=1", R"({"sd": [1, 6]})"), HasSubstr("the log density at its point has changed"));
  EXPECT_THAT(failure_of([&] { run("{}", "sample resume=1"); }), HasSubstr("needs the run's 'random seed='"));
  {
    const csv_writer rival(folder.path("out.csv"), 8, csv_writer::opening::hold);
    EXPECT_THAT(run_for(0, "resume=1"), HasSubstr("another run is still writing it"));
  }
  for (const std::string& damaged : {saved.substr(0, saved.size() - 1), std::string(), saved + 'x'}) {
    folder.write("out.csv.checkpoint", damaged);
    EXPECT_THAT(run_for(0, "resume=1"), HasSubstr("out.csv.checkpoint': it is damaged"));
  }
  folder.write("out.csv.checkpoint", "stanfuse checkpoint 2\n");
  EXPECT_THAT(run_for(0, "resume=1"), HasSubstr("has version 2"));
  EXPECT_EQ(folder.read("out.csv"), draws);

  folder.write("out.csv.checkpoint", saved);
  folder.write("out.csv", draws.substr(0, 100));
  EXPECT_THAT(run_for(0, "resume=1"), HasSubstr("shorter than it was at the checkpoint"));
}

}  // namespace
}  // namespace stan_math_like::detail::test
