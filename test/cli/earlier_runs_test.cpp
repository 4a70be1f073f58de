// A built model and the files of earlier runs: draws that were rounded, and a checkpoint from an earlier release.
#include <cmath>

#include "stan_math_like/draws/draw_reader.hpp"
#include "stan_math_like/support/text.hpp"
#include "test/cli/command.hpp"

namespace stan_math_like::detail::test {
namespace {

using testing::DoubleNear;
using testing::HasSubstr;
using testing::Pointwise;

class EarlierRuns : public Command {
 protected:
  int run_model(words arguments) const {
    arguments.insert(arguments.begin(), folder.path("model"));
    return wait_for(start(arguments));
  }
  chain_draws table(const std::string& name) const { return read_draws(folder.path(name)); }
  std::vector<double> column(const std::string& file, const std::string& name) const {
    return column_of(table(file), name);
  }
  static std::vector<double> column_of(const chain_draws& chain, const std::string& name) {
    return chain.columns.at(std::find(chain.names.begin(), chain.names.end(), name) - chain.names.begin());
  }
};

// At 8 digits, each parameter breaks its constraint or meets its edge.
constexpr const char* edge_program = R"(
parameters {
  sum_to_zero_vector[6] z;
  sum_to_zero_matrix[2, 3] Z;
  real<lower=1.0 / 3> third;
  real<lower=0, upper=1> p;
  real<lower=0, upper=1 - p> rest;
  ordered[3] o;
  cholesky_factor_corr[2] L;
  corr_matrix[2] R;
  cov_matrix[2] S;
  simplex[3] s;
}
generated quantities {
  vector[9] copy = [z[2], Z[2, 3], third, p, o[3], L[2, 2], R[1, 2], S[2, 1], s[1]]';
}
)";

constexpr const char* edge_draw = R"({"z": [12345.678, -20000.001, 7654.3211, 33333.333, -11111.111, -22222.221],
  "Z": [[33333.333, 33333.333, -66666.667], [-33333.333, -33333.333, 66666.667]], "third": 0.33333333, "p": 1,
  "rest": 1e-9, "o": [1000, 1000, 1000], "L": [[1, 0], [1, 1e-5]], "R": [[1, 1], [1, 1]],
  "S": [[1, 3.3333334], [3.3333334, 11.111111]], "s": [0.33333333, 0.33333333, 0.33333333]})";

TEST_F(EarlierRuns, RoundedDrawsAreTakenBackAndWrongOnesAreNot) {
  ASSERT_EQ(stanfuse({"build", folder.write("edge.stan", edge_program), "-o", "model"}), 0) << err();
  const auto start_from = [&](std::string draw, const std::string& part = "", const std::string& replacement = "") {
    folder.write("init.json", draw.replace(draw.find(part), part.size(), replacement));
    return run_model({"sample", "algorithm=fixed_param", "num_samples=2", "init=init.json"});
  };
  ASSERT_EQ(start_from(edge_draw), 0) << out();
  // The second draw's simplex has underflowed.
  std::string draws = folder.read("output.csv");
  const std::string thirds = "0.33333333,0.33333333,0.33333333";
  folder.write("draws.csv", draws.replace(draws.rfind(thirds), thirds.size(), "0.25,0,0.75"));

  ASSERT_EQ(run_model({"generate_quantities", "fitted_params=draws.csv", "output", "file=gq.csv"}), 0) << err();
  const std::vector<std::string> copied{"z.2", "Z.2.3", "third", "p", "o.3", "L.2.2", "R.1.2", "S.2.1", "s.1"};
  for (std::size_t i = 0; i < copied.size(); ++i) {
    const std::vector<double> expected = column("draws.csv", copied[i]);
    EXPECT_THAT(column("gq.csv", concat("copy.", i + 1)),
                Pointwise(DoubleNear(1e-6 * std::fabs(expected[0])), expected));
  }
  EXPECT_NEAR(column("gq.csv", "copy.6")[0], 1e-5, 1e-12);
  ASSERT_EQ(run_model({"log_prob", "constrained_params=draws.csv"}), 0) << err();
  for (const double density : column("output.csv", "lp__")) EXPECT_TRUE(std::isfinite(density));

  EXPECT_EQ(stanfuse({"summary", "gq.csv", "--html", "gq.html"}), 0) << err();
  EXPECT_THAT(out(), testing::AllOf(HasSubstr("copy[9]"), testing::Not(HasSubstr("unfinished"))));

  const std::array<std::string, 2> mistakes[] = {
      {"12345.678", "12346.678"}, {"\"p\": 1", "\"p\": 1.00001"}, {"[1000, 1000,", "[1000.001, 1000,"},
      {"1e-9", "-1e-9"},          {"11.111111", "11.11"},         {"0.33333333]", "0.3333]"}};
  for (const auto& [part, replacement] : mistakes)
    EXPECT_EQ(start_from(edge_draw, part, replacement), 1) << replacement;
  // A search that began on an edge would stay there.
  start_from(edge_draw);
  EXPECT_EQ(run_model({"optimize", "init=init.json"}), 1);
  EXPECT_THAT(err(), HasSubstr("Initialization failed"));
}

// The release before the change of basis wrote `stopped.csv` and its checkpoint, and `unbroken.csv` in one go.
TEST_F(EarlierRuns, ACheckpointInTheOldBasisOfZeroSumMatricesGoesOnAsItWouldHave) {
  fs::copy("test/cli/old_basis", folder.path(""));
  ASSERT_EQ(stanfuse({"build", "zero_sum.stan", "-o", "model"}), 0) << err();
  words resume{"sample",        "num_warmup=30", "num_samples=10", "checkpoint=1e-9", "resume=1",        "adapt",
               "save_metric=1", "random",        "seed=1",         "output",          "file=stopped.csv"};
  // It stops once more, so that one of our own checkpoints holds the old coordinates.
  words limited{"/bin/bash", "-c", R"(ulimit -f 4; exec "$@")", "-", "./model"};
  limited.insert(limited.end(), resume.begin(), resume.end());
  ASSERT_EQ(wait_for(start(limited)), 1) << out();
  EXPECT_THAT(err(), HasSubstr("File too large"));
  ASSERT_EQ(run_model(resume), 0) << err();
  EXPECT_THAT(out(), testing::ContainsRegex("Resuming after iteration 3[0-9]"));

  const chain_draws resumed = table("stopped.csv");
  const chain_draws unbroken = table("unbroken.csv");
  for (const std::string& name : unbroken.names) {
    EXPECT_THAT(column_of(resumed, name), Pointwise(DoubleNear(1e-5), column_of(unbroken, name))) << name;
  }

  // A new chain's checkpoint is in the new basis.
  fs::remove(folder.path("stopped.csv"));
  ASSERT_EQ(wait_for(start(limited)), 1) << out();
  EXPECT_THAT(folder.read("stopped.csv.checkpoint"), HasSubstr("basis of sum_to_zero_matrix"));
  EXPECT_EQ(run_model(resume), 0) << err();
}

}  // namespace
}  // namespace stan_math_like::detail::test
