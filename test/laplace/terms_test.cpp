// The Hessian of a `term_graph` is held to differences of the ordinary gradient, and its gradient to differences of
// that Hessian.
#include <numeric>
#include <set>

#include "stan_math_like/linalg/factorisations.hpp"
#include "stan_math_like/linalg/precision_factor.hpp"
#include "stan_math_like/model/hessian.hpp"
#include "stan_math_like/model/latent_density.hpp"
#include "stan_math_like/model/vectors.hpp"
#include "test/laplace/support.hpp"

namespace stan_math_like::test {
namespace {

using namespace detail;

/// Returns whether the derivatives were exact. If not, they are checked only with `even_inexact`.
bool check_derivatives(const model& target, const doubles& point, const std::vector<std::uint32_t>& latent,
                       bool even_inexact = false) {
  latent_density density(target, {}, latent);
  EXPECT_NEAR(density.move_to(point), target.log_density(point, {}, {}), 1e-9);
  EXPECT_THAT(std::string(density.inexact_because()), testing::Not(testing::HasSubstr("agree")));
  if (!density.inexact_because().empty() && !even_inexact) return false;
  const sparse_hessian found = density.hessian();
  rng source(3);
  const doubles weights = uniforms(source, found.values.size(), 0.5, 1), direction = uniforms(source, latent.size());
  const doubles pulled = density.pull_back(0.7, weights, direction);
  const bool is_exact = density.inexact_because().empty();
  const auto slope_along = [&](const doubles& x) {
    const doubles all = density_at(target, x);
    double total = 0;
    for (std::size_t k = 0; k < latent.size(); ++k) total += direction[k] * all[1 + latent[k]];
    return total;
  };
  const auto weighted = [&](const doubles& x) {
    double total = 0.7 * density.move_to(x) + slope_along(x);
    const sparse_hessian& moved = density.hessian();
    for (std::size_t j = 0; j < latent.size(); ++j) {
      for (int k = found.starts[j]; k < found.starts[j + 1]; ++k)
        total += (k == found.starts[j] ? 0.5 : 1) * weights[k] * moved(found.rows[k], j);
    }
    return total;
  };
  const doubles product = times(found, direction);
  for (std::size_t k = 0; k < latent.size(); ++k) {
    EXPECT_NEAR(product[k], difference_along(slope_along, point, latent[k]), 1e-6 * (1 + std::fabs(product[k])))
        << "second, " << k;
  }
  for (std::size_t i = 0; i < point.size(); ++i) {
    EXPECT_NEAR(pulled[i], difference_along(weighted, point, i), (is_exact ? 1e-6 : 1e-4) * (1 + std::fabs(pulled[i])))
        << "third, " << i;
  }
  return is_exact;
}

/// Each element-wise function, density and cdf that takes a real, on elements of `p`.
std::vector<std::string> calls_of_rows() {
  std::vector<std::string> calls;
  for (const auto& [name, f] : compiler::registry()) {
    for (const compiler::signature& each : f.signatures) {
      const bool is_row = f.family.empty() ? f.is_elementwise(each.arguments.size()) : f.part_of_family != "random";
      std::string call = name + '(';
      for (std::size_t i = 0; is_row && i < each.arguments.size(); ++i) {
        const bool is_whole = each.arguments[i].find_first_of("rRE") == std::string_view::npos;
        call += i == 0 ? "" : i == 1 && !f.family.empty() ? " | " : ", ";
        call += is_whole ? concat(1 + 2 * i) : concat("p[", i + 1, ']');
      }
      if (call.find('[') != std::string::npos && (calls.empty() || calls.back() != call + ')'))
        calls.push_back(call + ')');
    }
  }
  return calls;
}

// The first point has the zeros at which formulas fold. It counts only where the function is smooth all around it.
TEST(TermGraph, HasThreeDerivativesOfEachRow) {
  const context_scope entered(evaluation_context({.device = device_setting::host}));
  const doubles points[] = {{0, 0, 0.8, 1.1, 0.7}, {0.6, 0.35, 0.8, 1.1, 0.7}, {1.7, 1.3, 0.45, 0.3, 0.2}};
  const std::vector<std::string> calls = calls_of_rows();
  std::set<std::string> exact;
  for (const std::string& call : calls) {
    const auto target = model_of_text("parameters { vector[5] p; } model { target += " + call + "; }");
    std::vector<std::uint32_t> latent(std::ranges::count(call, ',') + std::ranges::count(call, '|') + 1);
    std::iota(latent.begin(), latent.end(), 0U);
    for (const doubles& point : points) {
      SCOPED_TRACE(concat(call, " at ", point[0]));
      const auto is_smooth_by = [&](std::uint32_t i) {
        const auto slope = [&](const doubles& x) { return density_at(*target, x)[1 + i]; };
        const auto bend = [&](const doubles& x) { return difference_along(slope, x, i); };
        return std::fabs(difference_along(slope, point, i) - difference_along(slope, point, i, 3e-3)) < 1e-6 &&
               std::fabs(difference_along(bend, point, i) - difference_along(bend, point, i, 3e-3)) < 1e-4 &&
               std::fabs(difference_along([&](const doubles& x) { return density_at(*target, x)[0]; }, point, i) -
                         slope(point)) < 1e-6;
      };
      try {
        if (!std::ranges::all_of(latent, is_smooth_by)) continue;
      } catch (const std::domain_error&) {
        continue;
      }
      if (check_derivatives(*target, point, latent)) exact.insert(call);
    }
  }
  EXPECT_GT(3 * exact.size(), 2 * calls.size());
  EXPECT_THAT(exact, testing::IsSupersetOf({"lgamma(p[1])", "tan(p[1])", "Phi(p[1])", "bernoulli_logit_lpmf(1 | p[2])",
                                            "neg_binomial_2_lpmf(1 | p[2], p[3])", "beta_lpdf(p[1] | p[2], p[3])"}));
}

bool check_body(const std::string& body) {
  SCOPED_TRACE(body);
  const auto target = model_of_text(R"(
    functions {
      real part(array[] real y, int first, int last, vector mu) { return normal_lpdf(y | sin(mu[first:last]), 1); }
    }
    transformed data {
      int N = 40;
      vector[N] y; matrix[N, 6] X; array[N] int c, g;
      for (n in 1:N) {
        y[n] = sin(n * n); c[n] = n * n % 11; g[n] = 1 + n * n % 13 % 6;
        for (k in 1:6) X[n, k] = (n + k) % 3 == 0 ? cos(n * k) : 0;
      }
    }
    parameters { real a; real<lower=0> s; vector[6] z; }
    model {)" + body + "}");
  rng source(5);
  return check_derivatives(*target, uniforms(source, 8), {2, 3, 4, 5, 6, 7}, true);
}

TEST(TermGraph, HasThemOfWorkOnArraysAndOfControlFlow) {
  for (const char* body : {
           "c ~ neg_binomial_2_log(a + s * z[g], s);",
           "c ~ poisson_log_glm(X, a, s * z); z ~ student_t(3, a, s);",
           "y ~ normal(exp(X * z) .* z[g], s + square(X * z));",
           "target += log_sum_exp(s * z) + prod(z) * max(z) + sd(z) + dot_self(cumulative_sum(z .* z));",
           "g ~ categorical_logit(a * z); c[1:6] ~ multinomial(softmax(z));",
           "target += sum(exp(to_matrix(z, 2, 3) * to_matrix(reverse(z), 3, 2) * s)) + mean(sin(append_row(z, a)));",
           "z[1:3] ~ multi_normal(z[4:6], add_diag(z[1:3] * z[1:3]', s));",
           "for (n in 1:N) target += z[g[n]] > 0 ? sqrt(z[g[n]]) * s : log(a * a - z[g[n]]);",
           "real x = a; for (n in 1:N) { x = tanh(x * s + z[g[n]]); y[n] ~ normal(x, 1); }",
           "int k = 1; while (z[k] < 0 && k < 6) k += 1; target += exp(z[k] * s) + z[1] / (s + z[2]^2);",
           "target += reduce_sum(part, to_array_1d(y), 1, a * z[g]);",
           "for (n in 1:N) target += log_mix(inv_logit(a), normal_lpdf(y[n] | z[g[n]], s), normal_lpdf(y[n] | 0, 2));",
           "target += gamma_lcdf(s | exp(a), 2) * sum(exp(z));",
           "for (k in 1:6) target += lgamma(exp(z[k]) * 3^(k - 3)) / k^3 + normal_lcdf(z[k] + 4 * (k - 4) | a, s);",
       }) {
    for (const bool machine_code : {false, true}) {
      const context_scope entered(evaluation_context({.device = device_setting::host, .machine_code = machine_code}));
      EXPECT_TRUE(check_body(body)) << body;
    }
  }
}

TEST(TermGraph, GivesWayToDifferences) {
  const auto at_zero = model_of_text("parameters { vector[3] p; } model { target += p[1]^3 * p[3] + exp(p[2]); }");
  EXPECT_FALSE(check_derivatives(*at_zero, {0, 0, 2}, {0, 1}, true));
  EXPECT_FALSE(check_body("target += gamma_lcdf(exp(z) | s, 2);"));
  EXPECT_FALSE(check_body("c ~ poisson_log(z[g] * eigenvalues_sym([[s, a], [a, 2]])[2]);"));
}

TEST(TermGraph, KeepsTheZerosOfADesignMatrixAndFollowsADecision) {
  const auto target = model_of_text(R"(parameters { vector[3] z; }
    model { target += sum(exp([[1, 0, 0], [0, 2, 3]] * z)); int k = 1; while (z[k] < 0) k += 1; target += z[k]^3; })");
  latent_density density(*target, {}, {0, 1, 2});
  density.move_to(doubles{1, 1, -1});
  EXPECT_THAT(density.hessian().rows, testing::ElementsAre(0, 1, 2, 2));
  EXPECT_DOUBLE_EQ(density.hessian()(0, 0), std::exp(1) + 6);
  density.move_to(doubles{-1, 1.5, -1});
  EXPECT_DOUBLE_EQ(density.hessian()(1, 1), 4 + 9);
}

TEST(PrecisionFactor, AgreesWithDenseAlgebra) {
  const auto target = model_of_text(R"(parameters { vector[300] u; vector[60] v; } model {
    for (n in 1:1500) target += -exp(u[1 + n % 300] + v[1 + (n * n + n %/% 300) % 59]);
    target += -dot_self(u[2:30] - u[1:29]) - dot_self(v); })");
  rng source(2);
  const sparse_hessian entries = hessian(*target, uniforms(source, 360));
  precision_factor factor(entries);
  EXPECT_THAT(factor.dense_columns(), testing::AllOf(testing::Gt(20U), testing::Lt(120U)));
  ASSERT_TRUE(factor.factor(entries));
  const lu_factors whole(dense_form(entries));
  const dense inverse = whole.solve(dense::identity(360));
  EXPECT_NEAR(factor.log_determinant(), whole.log_abs_determinant(), 1e-9);
  doubles wanted;
  for (std::size_t j = 0; j < 360; ++j) {
    for (int k = entries.starts[j]; k < entries.starts[j + 1]; ++k) wanted.push_back(-inverse(entries.rows[k], j));
  }
  expect_close(factor.inverse_on_pattern(), wanted);
  const doubles x = uniforms(source, 360);
  doubles solved = times(entries, x), drawn = x;
  factor.solve(solved);
  add_multiple(1, x, solved);
  EXPECT_LT(euclidean_norm(solved), 1e-11);
  factor.correlate(drawn);
  EXPECT_NEAR(-inner_product(drawn, times(entries, drawn)), inner_product(x, x), 1e-10);
}

}  // namespace
}  // namespace stan_math_like::test
