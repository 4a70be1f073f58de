// Second derivatives, held to second differences of densities that are written out again in 50 digits.
#include "stan_math_like/model/hessian.hpp"

#include <boost/multiprecision/cpp_bin_float.hpp>
#include <map>
#include <numeric>
#include <thread>

#include "stan_math_like/fun/functions.hpp"
#include "stan_math_like/linalg/product.hpp"
#include "stan_math_like/optimizers/newton_optimizer.hpp"
#include "stan_math_like/replay/colouring.hpp"
#include "stan_math_like/replay/hessian_query.hpp"
#include "stan_math_like/replay/recorded_function.hpp"
#include "stan_math_like/schedule/context.hpp"
#include "test/replay/programs.hpp"

namespace stan_math_like::test {
namespace {

using big = boost::multiprecision::cpp_bin_float_50;
using bigs = std::vector<big>;

constexpr std::size_t hessian_size = 9;

/// The data of `curved_model`, from 1.
double y_at(int n) { return (n * n % 23 - 11) / 8.0; }
int count_at(int n) { return n * n % 11; }
int group_at(int n) { return n * n % 13 % 6; }

std::unique_ptr<model> curved_model(const std::string& body, int rows = 36, const std::string& functions = "") {
  return model_of_text("functions {" + functions + "} transformed data { int N = " + std::to_string(rows) + R"(;
      vector[N] y; matrix[N, 6] X; array[N] int c; array[N] int g; array[N] int coin;
      for (n in 1:N) {
        y[n] = (n * n % 23 - 11) / 8.0; c[n] = n * n % 11; g[n] = 1 + n * n % 13 % 6; coin[n] = c[n] % 2;
        for (k in 1:6) X[n, k] = ((n + k) * (n + k) % 23 - 11) / 8.0;
      }
    }
    parameters { real a; real b; real<lower=0> s; vector[6] z; }
    model {)" + body + "}");
}

struct parameters {
  big a, b, s;
  bigs z;

  big row_times_z(int n) const {
    big total = 0;
    for (int k = 0; k < 6; ++k) total += y_at(n + k + 1) * z[k];
    return total;
  }
};

big sum_to(int count, const std::function<big(int)>& term) {
  big total = 0;
  for (int n = 1; n <= count; ++n) total += term(n);
  return total;
}

big softplus(const big& x) { return log(1 + exp(x)); }

struct curved_program {
  const char* name;
  const char* body;
  big (*density)(const parameters& p);  // Up to a constant, and without the Jacobian.
  int rows = 36;
  std::size_t folded_loops = 0;
};

const curved_program curved_programs[] = {
    {"Logistic", "coin ~ bernoulli_logit(a + X * z + b * s * z[g]);",
     [](const parameters& p) {
       return sum_to(36, [&](int n) {
         return -softplus((1 - 2 * (count_at(n) % 2)) * (p.a + p.row_times_z(n) + p.b * p.s * p.z[group_at(n)]));
       });
     }},
    {"NegativeBinomial", "c ~ neg_binomial_2_log(a + b * z[g], s);",
     [](const parameters& p) {
       return sum_to(36, [&](int n) {
         big rising = 1;
         for (int k = 0; k < count_at(n); ++k) rising *= p.s + k;
         const big eta = p.a + p.b * p.z[group_at(n)];
         return big(log(rising) + count_at(n) * (eta - log(p.s)) - (count_at(n) + p.s) * log(1 + exp(eta) / p.s));
       });
     }},
    {"SummarisedSquares", "y ~ normal(a + b * z[g], s); z ~ cauchy(a, 2);",
     [](const parameters& p) {
       const big squares = sum_to(600, [&](int n) { return big(pow(y_at(n) - p.a - p.b * p.z[group_at(n)], 2)); });
       return big(-squares / (2 * p.s * p.s) - 600 * log(p.s) -
                  sum_to(6, [&](int k) { return big(log(4 + pow(p.z[k - 1] - p.a, 2))); }));
     },
     600},
    {"MixtureInALoop", "for (n in 1:N) target += log_mix(inv_logit(b), normal_lpdf(y[n] | a, s), z[g[n]] * y[n]);",
     [](const parameters& p) {
       const big scale = 1 / (p.s * sqrt(2 * acos(big(-1))) * (1 + exp(-p.b))), rest = 1 / (1 + exp(p.b));
       return sum_to(36, [&](int n) {
         return big(log(scale * exp(-pow((y_at(n) - p.a) / p.s, 2) / 2) + rest * exp(p.z[group_at(n)] * y_at(n))));
       });
     }},
    {"SumsInsideFunctions",
     "vector[N] w = a * y + z[g]; target += b * log_sum_exp(w) + square(sum(w)) / s + prod(2 + inv_logit(z));",
     [](const parameters& p) {
       const auto w = [&](int n) { return big(p.a * y_at(n) + p.z[group_at(n)]); };
       big product = 1;
       for (const big& z : p.z) product *= 2 + 1 / (1 + exp(-z));
       return big(p.b * log(sum_to(36, [&](int n) { return big(exp(w(n))); })) + pow(sum_to(36, w), 2) / p.s + product);
     }},
    {"RecurrenceOverAnArray",
     "vector[N] u = sin(b * y + z[g]); real h = a; for (n in 1:N) { h = (h + u[n]) / (1 + s + h * h); target += h; }",
     [](const parameters& p) {
       big h = p.a;
       return sum_to(36, [&](int n) { return h = (h + sin(p.b * y_at(n) + p.z[group_at(n)])) / (1 + p.s + h * h); });
     }},
    {"BranchesWithAnUndefinedSide",
     "real h = 0; for (k in 1:6) { if (z[k] > 0.25) h += sqrt(z[k] - 0.25) * s; else h -= log(1 - z[k]) * b; } "
     "target += h * h + (a > 0.5 ? a ^ 3 : tanh(a) * b);",
     [](const parameters& p) {
       big h = 0;
       for (const big& z : p.z) h += z > 0.25 ? big(sqrt(z - 0.25) * p.s) : big(-log(1 - z) * p.b);
       return big(h * h + (p.a > 0.5 ? big(pow(p.a, 3)) : big(tanh(p.a) * p.b)));
     }},
    {"FoldedTerms",
     "for (n in 1:N) { real h = z[g[n]]; int t = 0; "
     "while (t < 12 + c[n]) { h = (h * b + y[n]) / (1 + h * h + a * a); t += 1; } target += h * s; }",
     [](const parameters& p) {
       std::map<std::array<double, 3>, big> known;
       return sum_to(253, [&](int n) {
         const auto [entry, is_new] = known.try_emplace({y_at(n), 1.0 * count_at(n), 1.0 * group_at(n)});
         big& h = entry->second = is_new ? p.z[group_at(n)] : entry->second;
         for (int t = 0; is_new && t < 12 + count_at(n); ++t) h = (h * p.b + y_at(n)) / (1 + h * h + p.a * p.a);
         return big(h * p.s);
       });
     },
     253, 1}};

/// Zeros sit on the folds and the special cases of formulas, and the last point is far out in the tails.
const doubles curved_points[] = {{0.3, -0.7, 0.2, 0.5, -1.1, 0.9, 0.1, -0.4, 1.3},
                                 doubles(hessian_size),
                                 {-14, 0.9, 9, 17, -0.001, 3e-9, -25, 6, 0.26}};
const doubles curved_direction{1, -0.5, 0.25, 2, -1.5, 0.75, 3, -0.125, 0.5};

doubles product_in_50_digits(const curved_program& program, const doubles& point, const doubles& direction) {
  const big step("1e-11");
  doubles product(point.size());
  for (std::size_t i = 0; i < point.size(); ++i) {
    big total = 0;
    for (const auto [across, along] : {std::array{1, 1}, {1, -1}, {-1, 1}, {-1, -1}}) {
      bigs x(point.begin(), point.end());
      for (std::size_t j = 0; j < x.size(); ++j) x[j] += step * (along * direction[j] + (j == i ? across : 0));
      total += across * along * program.density({x[0], x[1], exp(x[2]), {x.begin() + 3, x.end()}});
    }
    product[i] = static_cast<double>(total / (4 * step * step));
  }
  return product;
}

/// Each element to nine digits of its own, unless it is lost in the rounding of the largest.
void expect_nine_digits(const doubles& found, const doubles& wanted) {
  double largest = 0;
  for (const double x : wanted) largest = std::max(largest, std::fabs(x));
  for (std::size_t i = 0; i < wanted.size(); ++i)
    EXPECT_NEAR(found[i], wanted[i], 1e-9 * std::fabs(wanted[i]) + 1e-14 * largest) << "element " << i;
}

class ExactHessian : public testing::TestWithParam<curved_program> {};
INSTANTIATE_TEST_SUITE_P(Replay, ExactHessian, testing::ValuesIn(curved_programs),
                         [](const auto& info) { return info.param.name; });

TEST_P(ExactHessian, MatchesFiftyDigits) {
  // Trials keep each plan a sweep, where a short one would be unrolled.
  const evaluation_context unrolled({.device = device_setting::host});
  const evaluation_context swept(
      {.device = device_setting::host, .lift = true, .all_trials = true, .machine_code = false});
  const std::unique_ptr<model> target = curved_model(GetParam().body, GetParam().rows);
  for (const doubles& point : curved_points) {
    const doubles wanted = product_in_50_digits(GetParam(), point, curved_direction);
    for (const evaluation_context* context : {&unrolled, &swept}) {
      SCOPED_TRACE(testing::PrintToString(point) + (context == &swept ? " swept" : ""));
      const context_scope entered(*context);
      doubles product(hessian_size);
      const hessian_report report = hessian_times(*target, point, curved_direction, product);
      EXPECT_EQ(report.inexact_because, "");
      expect_close({report.log_density}, {density_at(*target, point)[0]});
      expect_nine_digits(product, wanted);
      const sparse_hessian whole = hessian(*target, point);
      EXPECT_TRUE(whole.is_exact);
      expect_nine_digits(times(whole, curved_direction), wanted);
      EXPECT_EQ(report_of(*target).folded_loops, GetParam().folded_loops);
    }
  }
}

TEST(Hessian, OfALongChainTakesFewProducts) {
  constexpr int size = 3000;
  const std::unique_ptr<model> target = model_of_text(R"(parameters { real m; vector[3000] x; }
    model { x[2:3000] ~ normal(x[1:2999], 0.5); target += -sum(exp(x + m)); })");
  doubles point(size + 1);
  for (int i = 0; i <= size; ++i) point[i] = std::sin(i);
  const sparse_hessian found = hessian(*target, point);
  EXPECT_TRUE(found.is_exact);
  EXPECT_EQ(found.products, 4U);
  EXPECT_EQ(found.values.size(), 3U * size);
  for (int i = 1; i <= size; ++i) {
    const double rate = std::exp(point[i] + point[0]);
    ASSERT_NEAR(found(i, i), -rate - (i == 1 || i == size ? 4 : 8), 1e-13);
    ASSERT_NEAR(found(0, i), -rate, 1e-13);
    ASSERT_NEAR(found(i, i - 1), i == 1 ? -rate : 4, 1e-13);
  }
}

TEST(Hessian, KeepsTheEntriesThatAreZeroOnlyAtItsFirstPoint) {
  const std::unique_ptr<model> target = curved_model("target += a * b * z[1];");
  EXPECT_EQ(hessian(*target, doubles(hessian_size)).values.size(), hessian_size + 3);
  EXPECT_EQ(hessian(*target, curved_points[0])(0, 1), curved_points[0][3]);
}

TEST(Hessian, FollowsEachPathOfABranch) {
  const std::unique_ptr<model> target =
      curved_model("int k = 1; while (k < 6 && z[k] > 0) k += 1; target += a * z[k];");
  doubles point(hessian_size, -1);
  for (std::size_t k = 3; k < hessian_size; point[k++] = 1) {
    const sparse_hessian found = hessian(*target, point);
    EXPECT_TRUE(found.is_exact);
    for (std::size_t j = 0; j < hessian_size; ++j) EXPECT_EQ(found(0, j), j == k ? 1 : 0);
  }
}

TEST(Hessian, MayLeaveOutWhatPassesThroughALongSum) {
  const std::unique_ptr<model> target =
      model_of_text("parameters { vector[500] x; } model { x ~ normal(0, 0.5); sum(x) ~ normal(0, 0.1); }");
  const doubles point(500, 0.5);
  EXPECT_NEAR(hessian(*target, point)(3, 400), -100, 1e-12);
  sparse_hessian found;
  hessian_query asked{.point = point, .whole = &found, .most_entries = 5000};
  EXPECT_FALSE(target->differentiate_twice(asked, {}));
  EXPECT_TRUE(asked.is_too_dense);
  asked.kind = detail::tangent_kind::local;
  ASSERT_TRUE(target->differentiate_twice(asked, {}));
  EXPECT_THAT(found.values, testing::AllOf(testing::SizeIs(500), testing::Each(-4)));
}

TEST(Hessian, TakesDifferencesAndSaysWhyWhereAPartHasNoSecondDerivative) {
  const auto expect_differences = [](const std::string& body, const char* reason, double curvature) {
    const std::unique_ptr<model> target =
        curved_model(body, 1, "vector decay(real t, vector y, real rate) { return -rate * y; }");
    doubles direction(hessian_size), product(hessian_size);
    direction[0] = 1;
    const doubles point(hessian_size);
    EXPECT_THAT(std::string(hessian_times(*target, point, direction, product).inexact_because),
                testing::HasSubstr(reason));
    EXPECT_NEAR(product[0], curvature, 1e-4) << body;
    const sparse_hessian whole = hessian(*target, point);
    EXPECT_FALSE(whole.is_exact);
    EXPECT_NEAR(whole(0, 0), curvature, 1e-4) << body;
  };
  expect_differences("target += ode_rk45_tol(decay, [1]', 0, {2}, 1e-12, 1e-12, 9999, a)[1][1];", "solver", 4);
  expect_differences("target += eigenvalues_sym([[3, a], [a, 1]])[2];", "another function", 1);
  expect_differences("target += hypergeometric_2F1(1, 1, 2, a);", "another function", 2.0 / 3);
  expect_differences("target += gamma_p(1, 1 + a);", "series", -std::exp(-1));
  expect_differences("target += pow(a, 2 + y[1] - y[1]);", "not a number", 2);
}

TEST(Hessian, ThrowsWhatTheModelThrowsAndGoesOn) {
  const std::unique_ptr<model> target = curved_model("a ~ normal(0, b);");
  doubles point(hessian_size, 2), product(hessian_size);
  for (int turn = 0; turn < 2; ++turn) {
    point[1] = -1;
    EXPECT_THAT(message_of<std::domain_error>([&] { hessian_times(*target, point, point, product); }),
                testing::AllOf(testing::HasSubstr("is -1, but must be positive"), testing::HasSubstr("line")));
    EXPECT_THROW(hessian(*target, point), std::domain_error);
    point[1] = 2;
    const sparse_hessian found = hessian(*target, point);
    EXPECT_TRUE(found.is_exact);
    EXPECT_EQ(found(0, 0), -0.25);
  }
  EXPECT_EQ(message_of<std::invalid_argument>([&] { hessian_times(*target, point, doubles(2), product); }),
            "hessian_times: the direction has 2 values, but the dimension is 9");
}

TEST(Hessian, ServesSeveralThreadsAndMayOverwriteItsDirection) {
  const std::unique_ptr<model> target = curved_model(curved_programs[2].body, 600);
  std::vector<doubles> found(3, curved_direction);
  {
    std::vector<std::jthread> threads;
    threads.reserve(found.size());
    for (doubles& x : found) threads.emplace_back([&] { hessian_times(*target, curved_points[0], x, x); });
  }
  const doubles wanted = product_in_50_digits(curved_programs[2], curved_points[0], curved_direction);
  for (const doubles& x : found) expect_nine_digits(x, wanted);
}

TEST(Hessian, OfAFunctionWithAWideMatrixIsExact) {
  constexpr std::size_t rows = 40, size = 700;
  rng source(3);
  const doubles entries = uniforms(source, rows * size), point = uniforms(source, size, -0.1, 0.1);
  const matrix_cl<double> x = matrix_of(entries, rows, size);
  const recorded_function density(size, [&](const matrix_cl<var>& beta) -> var { return sum(exp(x * beta)); });
  doubles wanted(size), product(size);
  for (std::size_t n = 0; n < rows; ++n) {
    double eta = 0;
    for (std::size_t k = 0; k < size; ++k) eta += entries[k * rows + n] * point[k];
    for (std::size_t k = 0; k < size; ++k) wanted[k] += entries[k * rows + n] * std::exp(eta) * eta;
  }
  for (const device_setting device : {device_setting::host, device_setting::opencl}) {
    const evaluation_context context({.device = device});
    const context_scope entered(context);
    EXPECT_EQ(hessian_times(density, point, point, product).inexact_because, "");
    expect_close(product, wanted);
  }
  EXPECT_TRUE(detail::device_is_usable());
  expect_close(times(hessian(density, point), point), wanted);
}

TEST(Hessian, OfCorrelatedEffectsIsExact) {
  EXPECT_TRUE(has_right_hessian(*model_of_text(R"(
    parameters { vector<lower=0>[3] sd_1; cholesky_factor_corr[3] L; matrix[3, 400] z; }
    model {
      matrix[400, 3] r = transpose(diag_pre_multiply(sd_1, L) * z);
      target += sum(sin(r[, 1] + r[, 2] .* r[, 3])) + lkj_corr_cholesky_lpdf(L | 2);
    })")));
}

TEST(Newton, ClimbsALargeSparseDensityThatCurvesUpwardAtItsStart) {
  const std::unique_ptr<model> target = model_of_text(R"(parameters { real m; vector[2000] x; }
    model { x ~ cauchy(m, 1); x[2:2000] ~ normal(x[1:1999], 3); m ~ normal(4, 0.1); })");
  doubles start(2001);
  for (std::size_t i = 0; i < start.size(); ++i) start[i] = 3 * std::sin(static_cast<double>(i * i));
  objective density(*target, {});
  const std::unique_ptr<optimizer> climber = make_newton({density, start});
  int steps = 0;
  while (climber->step() == optimizer_status::running) ++steps;
  EXPECT_THAT(climber->current().position, testing::Each(testing::DoubleNear(4, 1e-7)));
  EXPECT_LT(steps, 60);
}

TEST(Colouring, RecoversRandomPatterns) {
  rng source(5);
  for (std::uint32_t size = 0; size < 60; ++size) {
    std::vector<doubles> wanted(size, doubles(size));
    const double density = 0.3 * source.uniform();
    for (std::uint32_t i = 0; i < size; ++i) {
      for (std::uint32_t j = 0; j <= i; ++j)
        wanted[i][j] = wanted[j][i] = source.uniform() < (j == 7 ? 0.9 : density) ? source.uniform() : 0;
    }
    const auto columns_of = [&](std::uint32_t i) {
      detail::colouring::index_list columns;
      for (std::uint32_t j = size; j-- > 0;) {
        if (wanted[i][j] != 0 || source.uniform() < 0.05) columns.push_back(j);
      }
      return columns;
    };
    const auto multiply = [&](std::span<const double> x, std::span<double> product) {
      for (std::uint32_t i = 0; i < size; ++i)
        product[i] = std::inner_product(x.begin(), x.end(), wanted[i].begin(), 0.0);
      return true;
    };
    sparse_hessian found;
    ASSERT_TRUE(
        detail::colouring::of(size, columns_of, 9999, 9999).value_or(detail::colouring()).recover(multiply, found));
    ASSERT_EQ(found.dimension(), size);
    for (std::uint32_t k = 0; k < size * size; ++k) ASSERT_EQ(found(k / size, k % size), wanted[k / size][k % size]);
  }
}

}  // namespace
}  // namespace stan_math_like::test
