// `precision=`: what a chain chooses and says, and that its draws, checkpoints and other results stay right.
#include <atomic>

#include "stan_math_like/platform/thread_state.hpp"
#include "stan_math_like/prob/distributions.hpp"
#include "stan_math_like/replay/recorded_function.hpp"
#include "stan_math_like/samplers/sample_chain.hpp"
#include "stan_math_like/schedule/context.hpp"
#include "test/infer/model_command.hpp"

namespace stan_math_like::detail::test {
namespace {

using testing::HasSubstr;
using testing::Not;

/// The location and the log scale of Cauchy data around `centre`.
class located_model : public model {
 public:
  explicit located_model(double centre)
      : density_(2, [centre, y = observations(centre)](const matrix_cl<var>& theta) {
          const auto p = from_matrix_cl<std::vector<var>>(theta);
          return cauchy_lpdf(y, centre + p[0], exp(p[1]));
        }) {}

  static std::unique_ptr<model> make(data_source& data, std::uint64_t /*seed*/) {
    return std::make_unique<located_model>(data.take("centre", {}, false)[0]);
  }

  std::string name() const override { return "located_model"; }
  std::size_t dimension() const override { return 2; }
  double log_density(std::span<const double> x, std::span<double> gradient, density_terms /*terms*/) const override {
    ++(this_thread.rows_in_singles ? calls_in_singles : calls_in_doubles);
    const double fault = this_thread.rows_in_singles && draws_left < spoilt_from ? 20 * x[0] : 0;
    return density_(x, gradient) + fault;
  }
  void write_draw(std::span<const double> x, std::span<double> draw, draw_parts parts, rng& random) const override {
    EXPECT_FALSE(this_thread.rows_in_singles);
    if (--draws_left < 0) throw std::runtime_error("no draws are left");
    model::write_draw(x, draw, parts, random);
  }

  bool is_replayed() const { return density_.report().refusal.empty(); }

  static inline std::atomic<int> calls_in_singles, calls_in_doubles, draws_left, spoilt_from;

 private:
  static matrix_cl<double> observations(double centre) {
    rng source(2);
    std::vector<double> y(1500);
    for (double& next : y) next = centre + std::tan(3.14 * (source.uniform() - 0.5));
    return as_data(to_matrix_cl(y));
  }

  recorded_function density_;
};

class Precision : public ModelCommand {
 protected:
  Precision() {
    make = located_model::make;
    located_model::calls_in_singles = located_model::calls_in_doubles = located_model::spoilt_from = 0;
    located_model::draws_left = 100000;
    ::setenv("STANFUSE_DEVICE", "host", 1);  // So that no timing has a say.
  }
  ~Precision() override { ::unsetenv("STANFUSE_DEVICE"); }

  void sample(double centre, const std::string& rest) {
    run(concat(R"({"centre": )", centre, '}'), "random seed=1 sample num_warmup=100 " + rest);
  }
};

TEST_F(Precision, DoublesAreTheDefaultAndSayNothing) {
  sample(0, "num_samples=10");
  EXPECT_EQ(located_model::calls_in_singles, 0);
  EXPECT_THAT(said + folder.read("out.csv"), Not(HasSubstr("recision")));
}

TEST_F(Precision, AutoTakesSinglesWhereTheyAreHarmless) {
  sample(0, "num_samples=600");
  const variable_summary exact = summariser(1, 600, {})(column("x.1"));
  located_model::calls_in_doubles = 0;
  sample(0, "num_samples=600 precision=auto");
  EXPECT_THAT(said, HasSubstr("Precision: single (the energy error of single is "));
  EXPECT_GT(located_model::calls_in_singles, 5 * located_model::calls_in_doubles);
  const variable_summary rough = summariser(1, 600, {})(column("x.1"));
  EXPECT_NEAR(rough.mean, exact.mean, 4 * std::hypot(rough.mean_error, exact.mean_error));
}

TEST_F(Precision, AutoKeepsDoublesOnDataWithAHugeMean) {
  for (const double centre : {1e6, 1.7e9}) {
    sample(centre, "num_samples=50");
    const std::vector<double> exact = column("x.1");
    sample(centre, "num_samples=50 precision=auto");
    EXPECT_THAT(said, HasSubstr(centre < 1e7 ? "Precision: double (the energy error" : "Precision: double (no sweep"));
    EXPECT_EQ(column("x.1"), exact);
  }
}

TEST_F(Precision, SingleWarnsWhereItDoesHarm) {
  sample(1e6, "num_samples=100 precision=single algorithm=hmc engine=nuts max_depth=4");
  EXPECT_THAT(said, HasSubstr("Precision: single, which may bias the draws"));
}

TEST_F(Precision, AutoLeavesSinglesThatGoWrongDuringTheRun) {
  located_model::spoilt_from = located_model::draws_left - 30;
  sample(0, "num_samples=120 precision=auto");
  EXPECT_THAT(said, testing::ContainsRegex("Precision: single .*Precision: double from iteration 1[0-9]+ on"));
}

TEST_F(Precision, ARunThatIsResumedEqualsAnUnbrokenOne) {
  for (const std::string choice : {"precision=auto", "precision=single adapt scheme=auto"}) {
    const std::string rest = "num_samples=30 save_warmup=1 " + choice + " output sig_figs=17 ";
    located_model::draws_left = 1000;
    sample(0, rest);
    const std::vector<double> whole = column("lp__");
    std::string outcome;
    int stops = -1;
    for (; outcome != "no failure" && stops < 20; ++stops) {
      located_model::draws_left = 11;
      outcome = failure_of([&] { sample(0, concat("checkpoint=1e-9 resume=", int{stops >= 0}, ' ', rest)); });
    }
    EXPECT_GT(stops, 5) << outcome;
    EXPECT_EQ(column("lp__"), whole) << choice;
  }
}

TEST_F(Precision, ACheckpointRefusesAnotherPrecisionAndOtherData) {
  located_model::draws_left = 5;
  failure_of([&] { sample(0, "save_warmup=1 checkpoint=1e-9 precision=single"); });
  EXPECT_THAT(failure_of([&] { sample(0, "save_warmup=1 resume=1"); }), HasSubstr("the run had 'precision = single'"));
  EXPECT_THAT(failure_of([&] { sample(1e15, "save_warmup=1 resume=1 precision=single"); }), HasSubstr("has changed"));
}

TEST_F(Precision, AContextSetsItForAChainInMemoryWhichIsStillReplayed) {
  const evaluation_context context({.precision = precision_setting::singles});
  const context_scope entered(context);
  const located_model target(0);
  sample_chain(target, {.warmup = 20, .draws = 20});
  EXPECT_GT(located_model::calls_in_singles, 100);
  EXPECT_TRUE(target.is_replayed());
}

}  // namespace
}  // namespace stan_math_like::detail::test
