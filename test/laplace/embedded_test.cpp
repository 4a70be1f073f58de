// Stan's embedded Laplace approximation.
#include <map>

#include "test/laplace/support.hpp"
#include "test/programs/built_model.hpp"

namespace stan_math_like::test {
namespace {

using namespace detail;
using testing::HasSubstr;

struct reference {
  int form;
  doubles point;
  /// The log density and its gradient.
  doubles wanted;
};

/// Of family.stan, by Newton's method and differences in 50 digits. CmdStan 2.39 agrees with the first eight as far as
/// its own search converges. The rest have a wide or a narrow prior, a huge shape, outliers, or a start far from the
/// mode.
const reference references[] = {
    {1, {0.3, -0.2, 0.4, 0.5}, {-24.719678629257, -2.2767857434128, 2.1914146430792, 1.0, 0.0}},
    {2, {0.3, -0.2, 0.4, 0.5}, {-25.85716664668, -2.2319294928824, 1.8726986355434, 2.5401522040593, 0.11301164983118}},
    {3, {0.3, -0.2, 0.4, 0.5}, {-27.548837909387, -1.389903105841, -0.44569270412748, 1.0, -5.354843625207}},
    {4, {0.3, -0.2, 0.4, 0.5}, {-23.484446572864, -1.341028983447, 1.5530028125767, -0.53030811240713, 0.0}},
    {5, {0.3, -0.2, 0.4, 0.5}, {-28.974501462029, -3.289175921057, 2.8265225511407, 0.76077897339052, 0.0}},
    {6, {0.3, -0.2, 0.4, 0.5}, {-23.752500047553, -3.0181787017145, 2.1889188397829, 1.0, 1.4376727285369}},
    {7, {0.3, -0.2, 0.4, 0.5}, {-50.723186304299, -0.51740680848061, 1.2025190537969, 1.0, -2.4142967577757}},
    {8,
     {0.3, -0.2, 0.4, 0.5},
     {-25.429704189766, -2.2804965264134, 1.9119722106836, 2.7788366583305, 0.92170194912332}},
    {1, {5, 2, 0, 0}, {-27.824141910495, -2.4634464100147, 5.212777756871, 1.0, 0.0}},
    {1, {-9, 0, 0, 0}, {-36.470328395782, 1.0000012861151, 1.0000004103117, 1.0, 0.0}},
    {2, {1, 0, 13, -6}, {-22.543067453578, 9.753988555671, 8.2422042500598, 0.99999207983558, 3.1105372844448}},
    {4, {2, 0.7, -0.5, -1.5}, {-29.528305725993, -2.8607743873191, 4.7457342945655, 9.9118872066431, 0.0}},
    {6, {1, -1, 0, 40}, {-662.76193238811, 1217.8955257624, 286.10092961747, 1.0, -32.243273902036}},
    {7, {3, 0.5, 0, -20}, {-74.225669215908, -0.83481596305124, 1.6233300364513, 1.0, 1.8767916070012}},
};

std::string family_text() { return compiler::read_source("test/laplace/family.stan"); }
std::string data_of_form(int form) { return concat("{\"form\": ", form, '}'); }

void expect_reference(const doubles& found, const reference& known) {
  ASSERT_EQ(found.size(), known.wanted.size());
  for (std::size_t i = 0; i < found.size(); ++i) {
    EXPECT_NEAR(found[i], known.wanted[i], 2e-9 * std::fmax(1, std::fabs(known.wanted[i])))
        << "form " << known.form << " at " << known.point[0] << ", column " << i;
  }
}

TEST(EmbeddedLaplace, MatchesFiftyDigitsOnTheTapeAndInAReplay) {
  for (const bool replays : {false, true}) {
    const context_scope entered(evaluation_context({.device = device_setting::host, .replay = replays}));
    for (const reference& known : references) {
      const auto target = model_with_data(family_text(), data_of_form(known.form));
      density_at(*target, {0, 0, 0, 0});
      expect_reference(density_at(*target, known.point), known);
      EXPECT_EQ(report_of(*target).replays, replays ? 2U : 0U);
    }
  }
}

TEST(EmbeddedLaplace, IsTheSameInGeneratedCpp) {
  compiler::built_model compiled(family_text(), "STANFUSE_BACKEND=cpp"), run(family_text(), "STANFUSE_BACKEND=runner");
  for (const reference& known : references)
    expect_reference(compiled.log_density(data_of_form(known.form), known.point).row, known);
  const doubles drawn = run.draw(data_of_form(1)).row;
  ASSERT_GT(drawn.size(), 200U);
  expect_close(compiled.draw(data_of_form(1)).row, drawn);
}

TEST(EmbeddedLaplace, DrawsFromTheApproximationThatItSolves) {
  const auto target = model_with_data(family_text(), data_of_form(1));
  const std::vector<std::string> names = target->column_names({});
  constexpr int count = 250;
  std::map<std::string, doubles> columns;
  rng random(1);
  for (doubles draw(names.size()); columns["alpha"].size() < count;) {
    target->write_draw(doubles(4), draw, {}, random);
    for (std::size_t i = 0; i < draw.size(); ++i) columns[names[i]].push_back(draw[i]);
  }
  for (const char* name : {"drawn", "drawn_tol", "ready", "ready_tol"}) {
    double sum = 0, squares = 0;
    for (int draw = 0; draw < count; ++draw) {
      doubles whitened;
      for (int i = 1; i <= 12; ++i) {
        double left = columns.at(concat(name, '.', i))[draw] - columns.at(concat("solved:1.", i))[0];
        for (int j = 1; j < i; ++j) left -= columns.at(concat("solved:2.", i, '.', j))[0] * whitened[j - 1];
        whitened.push_back(left / columns.at(concat("solved:2.", i, '.', i))[0]);
        sum += whitened.back();
        squares += whitened.back() * whitened.back();
      }
    }
    EXPECT_NEAR(sum / (12 * count), 0, 0.07) << name;
    EXPECT_NEAR(squares / (12 * count), 1, 0.1) << name;
  }
}

std::unique_ptr<model> with_likelihood(const std::string& likelihood, const std::string& covariance,
                                       const std::string& body = "target += laplace_marginal(f, (y, s), 1, K, (a, ));",
                                       const std::string& rest = "") {
  return model_of_text(concat("functions { real f(vector t, vector y, real s) {", likelihood,
                              "} matrix K(real a) { return ", covariance, R"(; } }
    transformed data { vector[4] y = [0.5, -1, 2, 0.3]'; }
    parameters { real<lower=0> a, s; } model {)",
                              body, '}', rest));
}

constexpr const char* usual_likelihood = "return normal_lpdf(y | t, s);";
constexpr const char* usual_covariance = "gp_exp_quad_cov({0.0, 0.5, 1, 3}, a, 1)";
constexpr const char* singular_covariance = "a * [1, 2, 0, -1]' * [1, 2, 0, -1]";

// The second likelihood sees only three elements, and the third has a Hessian with no blocks.
TEST(EmbeddedLaplace, IsExactForANormalLikelihood) {
  for (const char* covariance : {usual_covariance, singular_covariance}) {
    for (const char* design : {"identity_matrix(4)", "diag_matrix([1, 0, 2, 1]')",
                               "[[1, 1, 0, 0], [0, 1, 1, 0], [0, 0, 1, 1], [2, 0, 0, 1]]"}) {
      const std::string likelihood = concat("return normal_lpdf(y | ", design, " * t, s);");
      const std::string exact =
          concat("target += multi_normal_lpdf(y | 0 * y, add_diag(quad_form_sym(K(a), ", design, "'), s * s));");
      expect_close(density_at(*with_likelihood(likelihood, covariance), {0.4, -0.7}),
                   density_at(*with_likelihood(likelihood, covariance, exact), {0.4, -0.7}), 1e-11);
    }
  }
}

TEST(EmbeddedLaplace, SolvesForTheMomentsOfANormalPosterior) {
  const auto target = with_likelihood(usual_likelihood, usual_covariance, "", R"(generated quantities {
    real gap;
    { matrix[4, 4] S = inverse(add_diag(inverse(K(a)), s^-2));
      tuple(vector[4], matrix[4, 4]) found = laplace_latent_solve_tol(f, (y, s), 2, K, (a, ), (y, 1e-9, 9, 2, 0, 0));
      gap = max(abs(found.1 - S * y / s^2)) + max(abs(found.2 - cholesky_decompose((S + S') / 2))); } })");
  doubles draw(3);
  rng random(1);
  target->write_draw(doubles{0.4, -0.7}, draw, {}, random);
  EXPECT_LT(draw[2], 1e-11);
}

TEST(EmbeddedLaplace, GivesOneResultForAllSolversAndBlockSizes) {
  const std::string likelihood = "return student_t_lpdf(y | 3, t + 0.3 * t[{2, 1, 4, 3}], s);";
  const auto usual = with_likelihood(likelihood, usual_covariance);
  expect_gradient_of_its_value(*usual, {0.4, -0.7});
  for (const int block : {1, 2, 4}) {
    for (const int solver : {1, 2, 3}) {
      const std::string body = concat("target += laplace_marginal_tol(f, (y, s), ", block,
                                      ", K, (a, ), (y / 2, 1e-8, 100, ", solver, ", 0, 0));");
      expect_close(density_at(*with_likelihood(likelihood, usual_covariance, body), {0.4, -0.7}),
                   density_at(*usual, {0.4, -0.7}), 1e-9);
    }
  }
}

// With one seed, equal approximations give equal draws.
TEST(EmbeddedLaplace, EachReadyLikelihoodIsTheOneThatItNames) {
  const std::array<std::string, 4> kinds[] = {
      {"poisson_log", "{3, 0, 7, 1}", "{2, 1, 4, 3}", "poisson_log_lpmf({0, 3, 1, 7} | t + s * y)"},
      {"neg_binomial_2_log", "{3, 0, 7, 1}", "{2, 1, 4, 3}, s * exp(y)",
       "neg_binomial_2_log_lpmf({0, 3, 1, 7} | t + s * y, s * exp(y))"},
      {"bernoulli_logit", "{1, 0, 2, 1}", "{1, 1, 3, 1}",
       "binomial_logit_lpmf({1, 0, 2, 1} | {1, 1, 3, 1}, t + s * y) - log(3)"}};
  for (const auto& [kind, counts, groups, written] : kinds) {
    const auto results = [&, likelihood = "return " + written + ';'](const std::string& density,
                                                                     const std::string& draw) {
      const auto target = with_likelihood(likelihood, usual_covariance, "target += " + density + ';',
                                          "generated quantities { vector[4] t = " + draw + "; }");
      doubles all(6);
      rng random(1);
      target->write_draw(doubles{0.4, -0.7}, all, {}, random);
      std::ranges::copy(density_at(*target, {0.4, -0.7}), std::back_inserter(all));
      return all;
    };
    const doubles wanted =
        results("laplace_marginal(f, (y, s), 1, K, (a, ))", "laplace_latent_rng(f, (y, s), 1, K, (a, ))");
    for (const std::string tol : {"", "tol_"}) {
      const std::string rest = concat(groups, ", s * y, 1, K, (a, )", tol.empty() ? ")" : ", (y, 1e-9, 50, 2, 9, 1))");
      SCOPED_TRACE(tol + kind);
      expect_close(results(concat("laplace_marginal_", tol, kind, "_lpmf(", counts, " | ", rest),
                           concat("laplace_latent_", tol, kind, "_rng(", counts, ", ", rest)),
                   wanted, 1e-9);
    }
  }
}

TEST(EmbeddedLaplace, RunsInLoopsAndBranchesAndOnDataAlone) {
  const std::string likelihood = R"(real total = 0;
    for (i in 1:4) if (t[i] > y[i]) total -= square(t[i] - y[i]) / s; else total -= 3 * square(t[i] - y[i]);
    return total;)";
  const auto term = [](const std::string& j) { return concat("laplace_marginal(f, (y * ", j, ", s), 1, K, (a, ))"); };
  std::string spelt = "target += laplace_marginal(f, (y, 1.5), 1, K, (2.0, ))";
  const std::string looped = spelt + "; for (j in 1:40) if (a > 0.03 * j) target += " + term("j") + ';';
  for (int j = 1; j <= 33; ++j) spelt += " + " + term(concat(j));
  const auto target = with_likelihood(likelihood, usual_covariance, looped);
  density_at(*target, {1, 1});
  expect_close(density_at(*target, {0, -0.7}),
               density_at(*with_likelihood(likelihood, usual_covariance, spelt + ';'), {0, -0.7}));
  expect_gradient_of_its_value(*target, {0, -0.7}, 1e-6);
}

TEST(EmbeddedLaplace, TakesAnyNumberOfCountsForEachElement) {
  const std::string likelihood = "return poisson_log_lpmf({3, 0, 7, 1, 2, 5} | (t + s * y)[{1, 1, 4, 2, 4, 4}]);";
  const std::string ready =
      "{3, 0, 7, 1, 2, 5} ~ laplace_marginal_poisson_log({1, 1, 4, 2, 4, 4}, s * y, 1, K, (a, ));";
  const auto written = with_likelihood(likelihood, usual_covariance);
  expect_close(density_at(*with_likelihood(likelihood, usual_covariance, ready), {0.4, -0.7}),
               density_at(*written, {0.4, -0.7}));
  expect_gradient_of_its_value(*written, {0.4, -0.7});
}

TEST(EmbeddedLaplace, TakesDifferencesOfALikelihoodWithNoSecondDerivative) {
  expect_gradient_of_its_value(*with_likelihood("return gamma_lccdf(exp(t + y) | 1 + s, 2);", usual_covariance),
                               {0.4, -0.7}, 1e-5);
}

TEST(EmbeddedLaplace, SaysWhatIsWrong) {
  const auto error = [](const std::string& likelihood, const std::string& covariance, const std::string& call) {
    const auto target = with_likelihood(likelihood, covariance, "target += " + call + ';');
    return message_of<std::exception>([&] { density_at(*target, {0, 0}); });
  };
  const auto of_call = [&](const std::string& call) { return error(usual_likelihood, usual_covariance, call); };
  const auto of_options = [&](const std::string& options) {
    return error("return -sum(exp(t + y));", usual_covariance,
                 "laplace_marginal_tol(f, (y, s), 1, K, (a, ), (" + options + "))");
  };
  const std::string usual = "laplace_marginal(f, (y, s), 1, K, (a, ))";
  EXPECT_THAT(of_call("laplace_marginal(f, (y, s), 3, K, (a, ))"), HasSubstr("hessian_block_size is 3"));
  EXPECT_THAT(of_call("laplace_marginal(f, (y, -s), 1, K, (a, ))"), HasSubstr("normal_lpdf: "));
  EXPECT_THAT(of_call("laplace_marginal_poisson_log_lpmf({1} | {5}, y, 1, K, (a, ))"), HasSubstr("y_index[1] is 5"));
  EXPECT_THAT(of_call("laplace_marginal_poisson_log_lpmf({1} | {1}, [1]', 1, K, (a, ))"), HasSubstr("the mean has 1"));
  EXPECT_THAT(of_call("laplace_marginal_bernoulli_logit_lpmf({1, 3, 0, 0} | {2, 2, 2, 2}, y, 1, K, (a, ))"),
              HasSubstr("y[2] is 3"));
  EXPECT_THAT(of_options("y[1:2], 1e-8, 9, 1, 0, 0"), HasSubstr("the initial guess has 2"));
  EXPECT_THAT(of_options("y, 1e-8, 9, 4, 0, 0"), HasSubstr("the solver is 4"));
  EXPECT_THAT(of_options("y * 9, 1e-8, 1, 1, 0, 0"), HasSubstr("still rises after 1 Newton steps"));
  EXPECT_THAT(error(usual_likelihood, "rep_matrix(a, 4, 3)", usual), HasSubstr("square"));
  EXPECT_THAT(error(usual_likelihood, "rep_matrix([a, 2, 3, 4], 4)", usual), HasSubstr("symmetric"));
  EXPECT_THAT(error(usual_likelihood, "diag_matrix([a, -9, 1, 1]')", usual), HasSubstr("not positive semi-definite"));
  EXPECT_THAT(error("return 9 * dot_self(t);", usual_covariance, usual), HasSubstr("curves upward"));
  EXPECT_THAT(error("return 9 * dot_self(t - y);", usual_covariance, usual), HasSubstr("no mode was found"));
  EXPECT_THAT(error("return sum(log(t));", usual_covariance, usual), HasSubstr("not finite at the initial guess"));
}

TEST(EmbeddedLaplace, LeavesAProgramTheFunctionsThatItNamedBeforeTheLibraryDid) {
  const std::unique_ptr<model> target = model_of_text(R"(
    functions {
      real generate_laplace_options(real x) { return x; }
      real laplace_marginal(real x) { return 10 * x; }
      real norm(real x) { return 100 * x; }
      real dae(real x) { return 1000 * x; }
    }
    parameters { real a; }
    model { target += a * (generate_laplace_options(1) + laplace_marginal(2) + norm(3) + dae(4)); })");
  EXPECT_EQ(density_at(*target, {1}), (doubles{4321, 4321}));
}

TEST(EmbeddedLaplace, RefusesCallsThatStanRefuses) {
  const auto error = [](const std::string& call, const std::string& likelihood = usual_likelihood) {
    return message_of<std::exception>([&] { with_likelihood(likelihood, usual_covariance, "print(" + call + ");"); });
  };
  EXPECT_THAT(error("laplace_marginal(f, (y, s), 1, K)"), HasSubstr("cannot take 4 arguments"));
  EXPECT_THAT(error("laplace_marginal(f, (y, s), 1, K, a)"), HasSubstr("must be a tuple"));
  EXPECT_THAT(error("laplace_marginal(f, (s, y), 1, K, (a, ))"), HasSubstr("'f' cannot take (vector, real, vector)"));
  EXPECT_THAT(error("laplace_marginal(y, (y, s), 1, K, (a, ))"), HasSubstr("must name a function"));
  EXPECT_THAT(error("laplace_marginal(f, (y, s), 1, f, (y, y, s))"), HasSubstr("returns matrix"));
  EXPECT_THAT(error("laplace_marginal_tol(f, (y, s), 1, K, (a, ), (y, s, 9, 1, 0, 0))"), HasSubstr("must be data"));
  EXPECT_THAT(error("laplace_latent_solve(f, (y, s), 1, K, (1, ))"), HasSubstr("must be data"));
  EXPECT_THAT(error("laplace_latent_rng(f, (y, s), 1, K, (a, ))"), HasSubstr("draws random numbers"));
  EXPECT_THAT(error("laplace_marginal(f, (y, s), 1, K, (a, ))",
                    "return laplace_marginal_poisson_log_lpmf({1} | {1}, t, 1, K, (s, ));"),
              HasSubstr("no second derivative"));
}

}  // namespace
}  // namespace stan_math_like::test
