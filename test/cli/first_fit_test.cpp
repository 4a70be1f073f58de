// What `stanfuse sample` does for a program as a newcomer writes it, and what it says about the fit.
#include <sstream>

#include "stan_math_like/support/text.hpp"
#include "test/cli/command.hpp"

namespace stan_math_like::detail::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class FirstFit : public Command {
 protected:
  /// Eight schools, centred. `prior` is line 6.
  int sample_schools(const std::string& prior, words more = {}) const {
    folder.write("m.stan",
                 concat("data { int J; vector[J] y; vector[J] s; }\nparameters { real mu;\n",
                        "  real<lower=0> tau;\n  vector[J] theta; }\n",
                        "model { mu ~ normal(0, 5); tau ~ cauchy(0, 5);\n", prior, "\n  y ~ normal(theta, s); }\n"));
    more.insert(more.begin(), {"sample", "m.stan", "-d", "schools.json", "--seed", "1", "--device", "host"});
    return stanfuse(more);
  }

  /// From the summary's table.
  double low_quantile_of(const std::string& name) const {
    std::istringstream row(out().substr(out().find('\n' + name + ' ') + name.size() + 1));
    double figure = 0;
    row >> figure >> figure >> figure >> figure;
    return figure;
  }

  const std::string centred = "theta ~ normal(mu, tau);";
  const std::string schools = folder.write(
      "schools.json", R"({"J": 8, "y": [28, 8, -3, 7, -1, 1, 18, 12], "s": [15, 10, 16, 11, 9, 11, 10, 18]})");
};

// By quadrature the quantile is 0.246. Its standard error here is 0.015.
TEST_F(FirstFit, ACentredPriorIsFoundHoweverItIsSpelt) {
  for (const std::string& prior : words{centred, "for (j in 1:J) theta[j] ~ normal(mu, tau);",
                                        "target += normal_lpdf(theta[1:4] | mu, sqrt(square(tau)));"
                                        "for (j in 5:J) target += normal_lupdf(theta[j] | mu, tau);"}) {
    ASSERT_EQ(sample_schools(prior, {"--draws", "2500"}), 0) << err();
    EXPECT_NEAR(low_quantile_of("tau"), 0.246, 0.06) << prior;
    EXPECT_THAT(out(), HasSubstr("No divergences.\nThe warm-up chose the centring of theta.")) << prior;
  }
}

// The density rises for ever as the walk goes through the data and `noise` shrinks, far from all of the mass.
TEST_F(FirstFit, NoChainStartsInTheNeckOfALikelihood) {
  folder.write("m.stan", R"(
    transformed data { array[100] real y = normal_rng(linspaced_vector(100, 0, 2), 1); }
    parameters { real<lower=0> noise; real<lower=0> drift; vector[100] h; }
    model { noise ~ normal(0, 2); drift ~ std_normal(); h[2:] ~ normal(h[:99], drift); y ~ normal(h, noise); })");
  ASSERT_EQ(stanfuse({"sample", "m.stan", "--seed=1", "--chains=8", "--warmup=100", "--draws=20", "--max-depth=5"}), 0);
  EXPECT_GT(low_quantile_of("noise"), 0.6);
}

TEST_F(FirstFit, AdviceAndThePageShowWhereDivergencesGather) {
  ASSERT_EQ(sample_schools(centred, {"--adaptation", "stan"}), 0) << err();
  const auto names_the_place = ContainsRegex(
      "They gather where tau is low: [0-9]+% of them lie below [0-9.]+, against [0-9]+% of the other draws.\n"
      " *It is declared on line 3 and used on lines 5 and 6.\n");
  EXPECT_THAT(out(), names_the_place);
  ASSERT_EQ(stanfuse({"summary", "m-draws/run-1", "--html", "page.html"}), 0) << err();
  const std::string page = folder.read("page.html");
  EXPECT_THAT(page.substr(0, page.find("Estimates")), names_the_place);
  EXPECT_THAT(page, HasSubstr("log(tau) against theta[1]"));
  EXPECT_THAT(page, HasSubstr(R"(class="dots mark" d="M)"));
}

TEST_F(FirstFit, DivergencesWithNoPatternBlameNoParameter) {
  std::string text = "lp__,divergent__,a,b\n";
  for (int i = 0; i < 1000; ++i) text += concat("0,", int{i % 25 == 0}, ',', i * 37 % 101, ',', i * i % 997, '\n');
  ASSERT_EQ(stanfuse({"summary", folder.write("draws.csv", text)}), 0) << err();
  EXPECT_THAT(out(), HasSubstr("They do not gather at either end of any parameter that was read."));
}

TEST_F(FirstFit, TwoSeparateModesAreReportedEvenByOneChain) {
  folder.write("m.stan",
               "parameters { real x; } model {"
               "  target += log_mix(0.3, normal_lpdf(x | -10, 1), normal_lpdf(x | 10, 1)); }");
  ASSERT_EQ(stanfuse({"sample", "m.stan", "--seed", "1", "--chains", "8"}), 0) << err();
  EXPECT_THAT(out(), HasSubstr("the chains disagree"));
  ASSERT_EQ(stanfuse({"sample", "m.stan", "--seed", "1", "--chains", "1"}), 0) << err();
  EXPECT_THAT(out(), ContainsRegex("more than one mode.*roughly (0.4|2) times the mass.*There x is -?10, while"));

  folder.write("m-draws/run-2/chain_1_warm_up.json", R"({"version": 1, "restarts": [20], "modes": [3]})");
  ASSERT_EQ(stanfuse({"summary", "m-draws/run-2"}), 0) << err();
  EXPECT_THAT(out(), HasSubstr("The warm-up of chain 1 was stuck, and started again."));
  folder.write("m-draws/run-2/chain_1_warm_up.json", "{");
  ASSERT_EQ(stanfuse({"summary", "m-draws/run-2"}), 0) << err();
  EXPECT_THAT(out(), HasSubstr("chain_1_warm_up.json' are left out: the file is damaged."));
}

TEST_F(FirstFit, FromStartsWithTheLatestRunOnNewDataToo) {
  EXPECT_EQ(sample_schools(centred, {"--from"}), 1);
  EXPECT_THAT(err(), HasSubstr("cannot start from 'm-draws': there is no such run"));
  ASSERT_EQ(sample_schools(centred, {"--chains", "2", "--format", "arrow"}), 0) << err();
  ASSERT_EQ(sample_schools(centred, {"--from", "--warmup", "0", "--draws", "2500"}), 0) << err();
  EXPECT_NEAR(low_quantile_of("tau"), 0.246, 0.06);
  EXPECT_EQ(folder.read("m-draws/run-2/chain_4_metric.json"), folder.read("m-draws/run-1/chain_2_metric.json"));
  EXPECT_THAT(out(), Not(HasSubstr("Note:")));

  folder.write("schools.json", R"({"J": 3, "y": [28, 8, -3], "s": [15, 10, 16]})");
  ASSERT_EQ(sample_schools(centred, {"--from", "m-draws/run-1"}), 0) << err();
  EXPECT_THAT(out(), HasSubstr("The earlier run gives initial values only. It lacks theta, or has other sizes there."));
  EXPECT_EQ(sample_schools(centred, {"--from", "--init", "0"}), 2);
}

}  // namespace
}  // namespace stan_math_like::detail::test
