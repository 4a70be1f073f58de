// Parameters that are integrated out of an unchanged program.
#include "stan_math_like/model/marginal_model.hpp"

#include <numeric>
#include <thread>

#include "stan_math_like/draws/draw_reader.hpp"
#include "stan_math_like/support/text.hpp"
#include "test/cli/command.hpp"
#include "test/laplace/support.hpp"

namespace stan_math_like::test {
namespace {

using namespace detail;
using testing::HasSubstr;
using purpose = marginal_model::purpose;

/// 150 rows, in 30 groups that are crossed with 7.
std::string mixed_program(const std::string& effects, const std::string& body) {
  return concat(R"(transformed data {
      int N = 150;
      vector[N] x, y; array[N] int g, h, counts;
      matrix[N, 30] G = rep_matrix(0, N, 30); matrix[N, 7] H = rep_matrix(0, N, 7);
      for (n in 1:N) {
        g[n] = 1 + n % 30; h[n] = 1 + n % 7; x[n] = sin(n);
        y[n] = 0.5 + 0.3 * x[n] + cos(g[n] * g[n]) + 0.7 * sin(3 * h[n]) + 0.4 * sin(n * n);
        counts[n] = n * n % 3 + (y[n] > 0.5) * 2 + (y[n] > 1.3) * 4;
        G[n, g[n]] = 1; H[n, h[n]] = 1;
      }
    }
    parameters { real a, b; real<lower=0> su, sv; )",
                effects, "} model {", body, '}');
}

const std::string plain_effects = "vector[30] u; vector[7] v;";
const std::string priors = "target += normal_lpdf(u | 0, su) + normal_lpdf(v | 0, sv);";
const std::string linear_body = priors + "target += normal_lpdf(y | a + b * x + u[g] + v[h], 0.3);";
const std::string poisson_body = priors + "target += poisson_log_lpmf(counts | a + b * x + u[g] + v[h]);";
const doubles outer_point{0.2, -0.4, 0.3, -0.6};

TEST(Marginalize, IsExactForALinearMixedModelHoweverItIsWritten) {
  const doubles wanted = density_at(*model_of_text(mixed_program("", R"(target += multi_normal_lpdf(y | a + b * x,
    add_diag(su^2 * tcrossprod(G) + sv^2 * tcrossprod(H), 0.09));)")),
                                    outer_point);
  const std::pair<std::string, std::string> spellings[] = {
      {plain_effects, linear_body},
      {"vector<multiplier=su>[30] u; array[7] real<offset=a, multiplier=sv> v;",
       priors + "for (n in 1:N) target += normal_lpdf(y[n] | a + b * x[n] + u[g[n]] + v[h[n]], 0.3);"},
      {plain_effects, R"(target += std_normal_lpdf(u) + std_normal_lpdf(v);
                         target += normal_lpdf(y | a + b * x + G * (su * u) + sv * H * v, 0.3);)"}};
  for (const auto& [effects, body] : spellings) {
    const auto joint = model_of_text(mixed_program(effects, body));
    const marginal_model target(*joint, {"v", "u"}, purpose::draws);
    expect_close(density_at(target, outer_point), wanted, 1e-11);
    EXPECT_EQ(target.inexact_because(), "");
    EXPECT_THAT(target.unconstrained_names(), testing::ElementsAre("a", "b", "su", "sv"));
    doubles draw(41);
    rng random(1);
    for (int i = 0; i < 5; ++i) target.write_draw(outer_point, draw, {}, random);
    EXPECT_THAT(target.log_ratios(0, random), testing::ElementsAreArray(std::vector(5, testing::DoubleNear(0, 1e-9))));
  }
}

TEST(Marginalize, HasTheGradientOfItsValue) {
  for (const std::string& body :
       {poisson_body, priors + "counts ~ neg_binomial_2_log(a + b * x + u[g] .* (1 + 0.2 * tanh(v[h])), 3 * su);",
        std::string("u[1] ~ normal(0, 1); u[2:30] ~ normal(b * u[1:29], su); v ~ logistic(0, sv);"
                    "y ~ student_t(5, a + u[g], exp(v[h]));")}) {
    const auto joint = model_of_text(mixed_program(plain_effects, body));
    const marginal_model target(*joint, {"u", "v"}, purpose::draws);
    expect_gradient_of_its_value(target, outer_point);
    EXPECT_EQ(target.inexact_because(), "");
  }
}

// The sparse matrix product runs on the tape.
TEST(Marginalize, TakesDifferencesWhereItMust) {
  const auto joint = model_of_text(mixed_program(plain_effects, poisson_body));
  const auto taped = model_of_text(mixed_program(plain_effects, priors + R"(target += poisson_log_lpmf(counts | a +
    b * x + u[g] + csr_matrix_times_vector(N, 7, ones_vector(N), h, linspaced_int_array(N + 1, 1, N + 1), v));)"));
  const marginal_model target(*taped, {"u", "v"}, purpose::draws);
  expect_close(density_at(target, outer_point),
               density_at(marginal_model(*joint, {"u", "v"}, purpose::draws), outer_point), 1e-6);
  EXPECT_NE(target.inexact_because(), "");
}

TEST(Marginalize, ForDrawsNoResultDependsOnAnotherCall) {
  const auto joint = model_of_text(mixed_program(plain_effects, poisson_body));
  const marginal_model fresh(*joint, {"u", "v"}, purpose::draws), used(*joint, {"u", "v"}, purpose::draws);
  const doubles wanted = density_at(fresh, outer_point);
  std::vector<std::jthread> threads;
  for (const double far : {-3.0, 1.0, 30.0}) {
    threads.emplace_back([&, far] {
      for (int i = 0; i < 5; ++i) {
        EXPECT_TRUE(std::isfinite(density_at(used, {far, 0, 1, 1})[0]));
        EXPECT_EQ(density_at(used, outer_point), wanted);
      }
    });
  }
}

TEST(Marginalize, SaysWhatIsWrong) {
  const auto error = [](const std::string& declaration, const std::string& body, const std::string& name = "effect",
                        bool jacobian = true) {
    const auto joint = model_of_text(concat("parameters { real a; ", declaration,
                                            " effect; } transformed parameters { real t = a; } model {", body, '}'));
    return message_of<std::exception>(
        [&] { marginal_model(*joint, {name}, purpose::mode).log_density(doubles{0.5}, {}, {.jacobian = jacobian}); });
  };
  EXPECT_THAT(error("real", "", "efect"), HasSubstr("Did you mean 'effect'?"));
  EXPECT_THAT(error("real", "", "t"), HasSubstr("'t': it is no parameter with free values. Those are a, effect."));
  EXPECT_THAT(error("real", ""), HasSubstr("flat in some direction"));
  EXPECT_THAT(error("vector[2]", "a ~ normal(sum(effect), 0.3);"), HasSubstr("flat in some direction"));
  EXPECT_THAT(error("real", "target += square(effect);"), HasSubstr("curves upward"));
  EXPECT_THAT(error("real", "target += effect;"), HasSubstr("they have no mode here"));
  EXPECT_THAT(error("real", "1 ~ bernoulli_logit(a + effect);"), HasSubstr("they have no mode here"));
  EXPECT_THAT(error("real", "effect ~ double_exponential(a, 1);"), HasSubstr("they have no mode here"));
  EXPECT_THAT(error("real", "target += log(effect);"), HasSubstr("not finite where the search"));
  EXPECT_THAT(error("real<lower=0>", "effect ~ gamma(2, 1);", "effect", false), HasSubstr("turn 'jacobian' on"));
  EXPECT_EQ(error("real<lower=0>", "effect ~ gamma(2, 1);"), "nothing was thrown");
}

class MarginalizeCommand : public detail::test::Command {
 protected:
  double mean_of(const std::string& file, const std::string& name) const {
    const chain_draws draws = read_draws(folder.path(file));
    const auto& column = draws.columns.at(std::ranges::find(draws.names, name) - draws.names.begin());
    return std::accumulate(column.begin(), column.end(), 0.0) / static_cast<double>(column.size());
  }
};

TEST_F(MarginalizeCommand, OptimizeGivesTheEstimatesOfGlmmTmb) {
  folder.write("m.stan", mixed_program(plain_effects, poisson_body));
  ASSERT_EQ(stanfuse({"optimize", "m.stan", "--marginalize", "u,v", "--seed", "1"}), 0) << err();
  EXPECT_THAT(out(), HasSubstr("checked at 1000 draws: Pareto k = 0."));
  // Of counts ~ x + (1 | g) + (1 | h).
  const std::pair<const char*, double> estimates[] = {{"lp__", -278.029314}, {"a", 0.731999},  {"b", 0.243298},
                                                      {"su", 0.824566},      {"sv", 0.395071}, {"u.1", 0.237317},
                                                      {"v.7", 0.399868}};
  for (const auto& [name, wanted] : estimates)
    EXPECT_NEAR(mean_of("m-modes/run-1/mode.csv", name), wanted, 2e-4) << name;

  EXPECT_EQ(stanfuse({"optimize", "m.stan", "--marginalize", "w"}), 1);
  EXPECT_THAT(err(), HasSubstr("cannot marginalize 'w'"));
}

// The effects are normal given the rest, and mu is too, so all means and variances are known.
TEST_F(MarginalizeCommand, SampleWritesWholeDraws) {
  folder.write("m.stan", R"(parameters { real mu; vector[2] u; }
    model { mu ~ normal(0, 1); u ~ normal(mu, 1); [1, 4] ~ normal(u, 1); }
    generated quantities { real spread = square(u[2] - 2.625); })");
  ASSERT_EQ(stanfuse({"sample", "m.stan", "--marginalize", "u", "--seed", "1", "--chains", "2", "--draws", "3000"}), 0)
      << err();
  EXPECT_THAT(out(), HasSubstr("checked at 6000 draws: it is exact."));
  for (const auto& [name, wanted] : {std::pair{"mu", 1.25}, {"u.1", 1.125}, {"u.2", 2.625}, {"spread", 0.625}})
    EXPECT_NEAR(mean_of("m-draws/run-1/chain_2.csv", name), wanted, 0.08) << name;
  EXPECT_EQ(stanfuse({"sample", "m.stan", "--resume"}), 0) << err();
  EXPECT_EQ(stanfuse({"sample", "m.stan", "--resume", "--marginalize", "mu"}), 1);
  EXPECT_THAT(err(), HasSubstr("it ran with --marginalize 'u'"));
}

}  // namespace
}  // namespace stan_math_like::test
