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

marginal_model without_differences(const model& joint, std::vector<std::string> names) {
  return {joint, std::move(names), purpose::draws, {}, [](std::string_view said) { ADD_FAILURE() << said; }};
}

TEST(Marginalize, IsExactForALinearMixedModelHoweverItIsWritten) {
  const doubles wanted = density_at(*model_of_text(mixed_program("", R"(target += multi_normal_lpdf(y | a + b * x,
    add_diag(su^2 * tcrossprod(G) + sv^2 * tcrossprod(H), 0.09));)")),
                                    outer_point);
  const std::pair<std::string, std::string> spellings[] = {
      {plain_effects, linear_body},
      {"vector<multiplier=su>[30] u; array[7] real<offset=a, multiplier=sv> v;",
       priors + "for (n in 1:N) target += normal_lpdf(y[n] | a + b * x[n] + u[g[n]] + v[h[n]], 0.3);"},
      {plain_effects, R"(target += std_normal_lpdf(u) + std_normal_lpdf(v);
                         target += normal_lpdf(y | a + b * x + G * (su * u) + sv * H * v, 0.3);)"},
      {plain_effects, priors + R"(target += normal_lpdf(y | a + b * x + u[g] +
         csr_matrix_times_vector(N, 7, ones_vector(N), h, linspaced_int_array(N + 1, 1, N + 1), v), 0.3);)"}};
  for (const auto& [effects, body] : spellings) {
    const auto joint = model_of_text(mixed_program(effects, body));
    const marginal_model target = without_differences(*joint, {"v", "u"});
    expect_close(density_at(target, outer_point), wanted, 1e-11);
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
                    "y ~ student_t(5, a + u[g], 0.3 + exp(v[h]));"),
        priors + "for (n in 1:N) y[n] ~ normal(a + u[g[n]], v[h[n]] > 0 ? 1 + v[h[n]]^2 / 9 : 1 + v[h[n]]^2 / 7);"
                 "v ~ normal(sin(linspaced_vector(7, 1, 7)), 0.3);"}) {
    const auto joint = model_of_text(mixed_program(plain_effects, body));
    expect_gradient_of_its_value(without_differences(*joint, {"u", "v"}), outer_point);
  }
}

// Each is too large for a replay to spell it out.
TEST(Marginalize, IsExactThroughAlgebraOnMatrices) {
  const auto program = [](const std::string& effects, const std::string& body) {
    return model_of_text(concat(R"(transformed data {
        int J = 600, N = 40;
        array[J] row_vector[2] y; matrix[J, 2] Y; array[N] real x; vector[N] w;
        for (j in 1:J) { y[j] = [sin(j * j), cos(3 * j)]; Y[j] = y[j]; }
        for (n in 1:N) { x[n] = 0.3 * n; w[n] = sin(n); }
      }
      parameters { vector<lower=0>[2] s; cholesky_factor_corr[2] R; )",
                                effects, R"(} model {
      matrix[2, 2] L = diag_pre_multiply(s, R);
      matrix[N, N] K = add_diag(gp_exp_quad_cov(x, s[1], s[2]), 0.01);)",
                                body, '}'));
  };
  const std::string slopes = "target += multi_normal_lpdf(y | [0, 0], add_diag(L * L', 1));";
  const std::string process = "target += multi_normal_lpdf(w | 0 * w, add_diag(K, 1));";
  const std::array<std::string, 3> cases[] = {
      {slopes, "array[J] row_vector[2] z;",
       "target += multi_normal_cholesky_lpdf(z | [0, 0], L); for (j in 1:J) target += normal_lpdf(y[j] | z[j], 1);"},
      {slopes, "matrix[2, J] z;", "target += std_normal_lpdf(to_vector(z)) + std_normal_lpdf(to_vector(Y' - L * z));"},
      {process, "vector[N] z;", "target += multi_normal_lpdf(z | 0 * w, K) + normal_lpdf(w | z, 1);"},
      {process, "vector[N] z;", "target += std_normal_lpdf(z) + normal_lpdf(w | cholesky_decompose(K) * z, 1);"}};
  for (const auto& [closed_form, effects, body] : cases) {
    SCOPED_TRACE(body);
    const auto joint = program(effects, body), known = program("", closed_form);
    const marginal_model target = without_differences(*joint, {"z"});
    for (const doubles& point : {doubles{0.2, -0.4, 0.3}, doubles{-1, 0.5, -0.8}})
      expect_close(density_at(target, point), density_at(*known, point), 1e-10);
  }
}

// The values are those of family.stan's first form, in 50 digits.
TEST(Marginalize, MatchesFiftyDigits) {
  const auto joint = model_of_text(R"(
    transformed data { array[12] real x; array[12] int y; for (n in 1:12) { x[n] = 0.4 * n; y[n] = n * n % 7; } }
    parameters { real<lower=0> alpha, rho, eta; vector[12] theta; }
    model { target += multi_normal_lpdf(theta | zeros_vector(12), add_diag(gp_exp_quad_cov(x, alpha, rho), 1e-3));
            target += poisson_log_lpmf(y | theta); })");
  const marginal_model target = without_differences(*joint, {"theta"});
  expect_close(density_at(target, {0.3, -0.2, 0.4}), {-24.719678629257, -2.2767857434128, 2.1914146430792, 1}, 1e-10);
  expect_close(density_at(target, {-9, 0, 0}), {-36.470328395782, 1.0000012861151, 1.0000004103117, 1}, 1e-10);
}

// With a variance v, the mode t of each count y solves y - exp(t) - t / v = 0.
TEST(LaplaceOfBothKinds, FindsTheModeOfHugeCountsAndOfNone) {
  const std::string counts = "transformed data { array[5] int y = {2000000000, 0, 123456789, 1, 987654321}; }";
  const auto joint = model_of_text(counts + R"(parameters { real p; vector[5] t; }
    model { target += normal_lpdf(t | 0, exp(p / 2)) + poisson_log_lpmf(y | t); })");
  const auto embedded = model_of_text(
      concat("functions { matrix K(real p) { return exp(p) * identity_matrix(5); } }", counts, R"(parameters { real p; }
    model { target += laplace_marginal_poisson_log_lpmf(y | {1, 2, 3, 4, 5}, zeros_vector(5), 1, K, (p, )); })"));
  const marginal_model marginal = without_differences(*joint, {"t"});
  for (double p = -12; p < 20; p += 0.02) {
    const long double v = std::exp(static_cast<long double>(p));
    long double value = 0, slope = 0;
    for (const long double y : {2e9, 0.0, 123456789.0, 1.0, 987654321.0}) {
      long double t = 0, reach = 32;
      for (int halvings = 0; halvings < 90; ++halvings, reach /= 2) t += y - std::exp(t) - t / v > 0 ? reach : -reach;
      const long double curvature = v * std::exp(t);
      value += y * t - std::exp(t) - std::lgamma(y + 1) - t * t / (2 * v) - std::log1p(curvature) / 2;
      slope += t * t / (2 * v) - curvature * (1 + t / (1 + curvature)) / (2 * (1 + curvature));
    }
    for (const model* target : std::initializer_list<const model*>{&marginal, embedded.get()}) {
      const doubles found = density_at(*target, {p});
      EXPECT_NEAR(found[0], value, 5e-5) << p;  // The terms that cancel are near 4e10.
      EXPECT_NEAR(found[1], slope, 1e-8 * (1 + std::fabs(slope))) << p;
    }
  }
}

// The covariance is nearly singular, and the counts allow the latent values little room. The two kinds share no
// algebra.
TEST(LaplaceOfBothKinds, AgreeWhereRoundingHidesTheLastSteps) {
  const std::string opening = R"(
    functions { matrix K(array[] real x, vector p) { return add_diag(gp_exp_quad_cov(x, exp(p[1]), exp(p[2])), 1e-6); } }
    data { real level; }
    transformed data {
      array[30] real x; array[30] int y;
      for (n in 1:30) { x[n] = n / 3.0; y[n] = to_int(exp(level + sin(x[n])) + exp(level / 2) * sin(n * n)); }
    }
    parameters { vector[2] p; )";
  for (const char* data : {R"({"level": 8})", R"({"level": 19})"}) {
    const auto embedded = model_with_data(opening + R"(} model {
      target += laplace_marginal_poisson_log_lpmf(y | linspaced_int_array(30, 1, 30), zeros_vector(30), 1, K, (x, p)); })",
                                          data);
    const auto joint = model_with_data(opening + R"(vector[30] t; } model {
      target += multi_normal_lpdf(t | zeros_vector(30), K(x, p)) + poisson_log_lpmf(y | t); })",
                                       data);
    const marginal_model marginal = without_differences(*joint, {"t"});
    for (double scale = -3; scale < 4; ++scale) {
      for (double length = 0; length < 4; length += 0.5) {
        SCOPED_TRACE(concat(data, " at ", scale, ", ", length));
        expect_close(density_at(*embedded, {scale, length}), density_at(marginal, {scale, length}), 1e-6);
      }
    }
  }
}

// The eigenvalues, whose sum is `a`, come from the tape.
TEST(Marginalize, TakesDifferencesWhereItMust) {
  const auto joint = model_of_text(mixed_program(plain_effects, poisson_body));
  const auto taped = model_of_text(mixed_program(plain_effects, priors + R"(target += poisson_log_lpmf(counts |
    sum(eigenvalues_sym([[a, b], [b, 0]])) + b * x + u[g] + v[h]);)"));
  std::vector<std::string> said;
  const marginal_model target(*taped, {"u", "v"}, purpose::draws, {}, [&](auto line) { said.emplace_back(line); });
  density_at(target, {0, 1, 0, 0});
  expect_close(density_at(target, outer_point),
               density_at(marginal_model(*joint, {"u", "v"}, purpose::draws), outer_point), 1e-6);
  EXPECT_THAT(said, testing::ElementsAre(HasSubstr("by differences")));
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

TEST_F(MarginalizeCommand, WarnsOfDrawsOutsideTheSupport) {
  folder.write("m.stan", "parameters { real a, u; } model { a ~ normal(0, 1); u ~ lognormal(a, 1); }");
  folder.write("init.json", R"({"u": 1})");
  ASSERT_EQ(stanfuse({"optimize", "m.stan", "--marginalize", "u", "--seed", "1", "--init", "init.json"}), 0) << err();
  EXPECT_THAT(out() + err(), testing::ContainsRegex("Warning: Laplace.* The model rejects 1[0-9][0-9]: declare the"));
}

// The chains share the searches for the mode, so a search must keep nothing that a result depends on.
TEST_F(MarginalizeCommand, DrawsAreTheSameInAnyPrecisionAndServeLoo) {
  folder.write("m.stan", mixed_program(plain_effects, poisson_body + "su ~ normal(0, 1); sv ~ normal(0, 1);") + R"(
    generated quantities { vector[N] log_lik;
      for (n in 1:N) log_lik[n] = poisson_log_lpmf(counts[n] | a + b * x[n] + u[g[n]] + v[h[n]]); })");
  for (const auto& [precision, threads] : {std::pair{"double", "1"}, {"single", "2"}}) {
    ASSERT_EQ(stanfuse({"sample", "m.stan", "--marginalize", "u,v", "--seed", "1", "--chains", "3", "--warmup", "60",
                        "--draws", "40", "--device", "host", "--precision", precision, "--threads", threads}),
              0)
        << err();
  }
  EXPECT_EQ(read_draws(folder.path("m-draws/run-1/chain_3.csv")).columns,
            read_draws(folder.path("m-draws/run-2/chain_3.csv")).columns);
  EXPECT_EQ(stanfuse({"loo", "m-draws/run-1"}), 0) << err();
  EXPECT_EQ(stanfuse({"generate", "m-draws/run-1"}), 0) << err();
}

}  // namespace
}  // namespace stan_math_like::test
