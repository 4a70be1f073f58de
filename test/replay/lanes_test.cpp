// Folded loops on each executor, held to derivatives by hand and to closed forms.
#include "stan_math_like/folding/scan.hpp"
#include "stan_math_like/fun/functions.hpp"
#include "stan_math_like/opencl/device_stage.hpp"
#include "stan_math_like/replay/recorded_function.hpp"
#include "stan_math_like/schedule/context.hpp"
#include "stan_math_like/schedule/section.hpp"
#include "test/replay/executors.hpp"
#include "test/replay/programs.hpp"

namespace stan_math_like::test {
namespace {

class Lanes : public on_each_executor {};
INSTANTIATE_TEST_SUITE_P(Replay, Lanes, all_executors());

constexpr std::size_t subjects = 1001;

/// Some subjects have no step, and a few have many.
std::size_t steps_of(std::size_t lane) { return lane % 100 == 7 ? 60 : lane % 5 == 4 ? 0 : 30; }
double input_at(std::size_t lane, std::size_t t) { return std::sin(static_cast<double>(lane * lane + 3 * t)); }

/// The sum of the squared ends of `h = tanh(p[1] * h + input)` from `p[0]`, and its gradient, by the chain rule.
doubles recursions_by_hand(const doubles& p) {
  doubles all(3);
  for (std::size_t lane = 0; lane < subjects; ++lane) {
    double h = p[0], by_start = 1, by_weight = 0;
    for (std::size_t t = 0; t < steps_of(lane); ++t) {
      const double next = std::tanh(p[1] * h + input_at(lane, t)), slope = 1 - next * next;
      by_start *= slope * p[1];
      by_weight = slope * (h + p[1] * by_weight);
      h = next;
    }
    all = {all[0] + h * h, all[1] + 2 * h * by_start, all[2] + 2 * h * by_weight};
  }
  return all;
}

var recursions_as_terms(const std::vector<var>& p) {
  return sum_over_lanes(subjects, [&](std::size_t lane) {
    var h = p[0];
    for (std::size_t t = 0; t < steps_of(lane); ++t) h = tanh(p[1] * h + input_at(lane, t));
    return h * h;
  });
}

var recursions_as_scan(const std::vector<var>& p) {
  const auto step = [&](std::vector<var>& path, std::size_t lane, std::size_t t) {
    if (t < steps_of(lane)) path.push_back(tanh(p[1] * path.back() + input_at(lane, t)));
    return t < steps_of(lane);
  };
  var total;
  for (const std::vector<var>& path : scan(std::vector(subjects, std::vector{p[0]}), step))
    total += path.back() * path.back();
  return total;
}

TEST_P(Lanes, RecursionsGiveTheirGradientWithNoLaunchForEachStep) {
  for (const auto recursions : {recursions_as_terms, recursions_as_scan}) {
    const recorded_function f(2, [&](const matrix_cl<var>& p) {
      const std::vector<var> each = p;
      return in_section("subjects", [&] { return recursions(each); });
    });
    doubles found(3);
    for (const doubles& p : {doubles{0.3, 0.9}, doubles{-40, -1.2}, doubles{1e-9, 3}}) {
      found[0] = f(p, std::span(found).subspan(1));
      expect_close(found, recursions_by_hand(p), 1e-9);
    }
    EXPECT_EQ(f.report().folded_loops, 1);
    EXPECT_EQ(f.report().replays, 3);

    const doubles p{1, 1};
    const std::size_t launches = detail::device_usage_so_far().launches;
    f(p, std::span(found).subspan(1));
    // The lanes and their sums, for each pass.
    const std::size_t each_gradient = recursions == recursions_as_terms ? 2 : 4;
    EXPECT_EQ(detail::device_usage_so_far().launches - launches, on_device() ? each_gradient : 0);
    EXPECT_NEAR(recursions({0.3, 0.9}).val(), recursions_by_hand({0.3, 0.9})[0], 1e-9);
  }
}

void expect_folded_and_right(const model& target) {
  const evaluation_context taped({.device = device_setting::host, .replay = false});
  rng source(5);
  for (int trial = 0; trial < 2; ++trial) {
    const doubles point = uniforms(source, target.dimension(), -1.5, 1.5), replayed = density_at(target, point);
    const context_scope on_tape(taped);
    expect_close(replayed, density_at(target, point), 1e-9);
  }
  EXPECT_EQ(report_of(target).refusal, "");
  EXPECT_EQ(report_of(target).replays, 2);
  EXPECT_EQ(report_of(target).folded_loops, 1);
}

TEST(FoldedLoops, RareLongLanesStayOnTheHostBesideAKernel) {
  const context_scope entered(evaluation_context({.device = device_setting::opencl}));
  for (const std::string end : {"target += h; }", "ends[n] = h; } target += log_sum_exp(ends);"}) {
    const std::size_t launches = detail::device_usage_so_far().launches;
    expect_folded_and_right(
        *model_of("vector[400] ends; int at = 0; for (n in 1:400) { real h = z[1 + n % 40]; "
                  "for (t in 1:(n == 300 ? 4000 : 30)) { at = at % N + 1; h = tanh(a * h + y[at]); } " +
                  end));
    EXPECT_GE(detail::device_usage_so_far().launches - launches, 4);
  }
}

TEST(Chains, OneLongRecursionHasItsClosedForm) {
  constexpr std::size_t steps = 200000;
  const recorded_function f(2, [&](const matrix_cl<var>& given) {
    const std::vector<var> p = given;
    var level = p[0];
    return sum_over_lanes(steps, [&](std::size_t t) {
      level = level * p[1] * p[1] + static_cast<double>(t % 2);
      return level * (t + 1 == steps ? 1.0 : 0.0);
    });
  });
  for (const double root : {0.5, 1 - 1e-6}) {
    const double keep = root * root, all = std::pow(keep, steps), fed = (1 - all) / (1 - keep * keep);
    const double by_keep = 3 * steps * all / keep + (2 * keep * fed - steps * all / keep) / (1 - keep * keep);
    doubles found(3);
    found[0] = f(doubles{3, root}, std::span(found).subspan(1));
    expect_close(found, {3 * all + fed, all, 2 * root * by_keep}, 1e-9);
  }
  EXPECT_EQ(f.report().folded_loops, 1);
  EXPECT_EQ(f.report().replays, 2);
  EXPECT_LT(f.report().scalar_operations, 100);
}

TEST(Chains, ShortStepsShareALaneUnlessTheirDataSteerThem) {
  for (const char* step : {"h = sqrt(s + inv_logit(a) * h * h + square(y[at] - b));",
                           "if (y[at] > 0) h = tanh(a * h + y[at]); else h = inv_logit(b * h) - s;"}) {
    expect_folded_and_right(
        *model_of(detail::concat("real h = v[1]; for (t in 1:90001) { int at = 1 + t % N; ", step,
                                 " target += h * y[at]; if (t == 89990) break; } target += h * z[1];")));
  }
}

TEST(Chains, SubjectsWhoseDataChooseWhatTheyUpdate) {
  const auto target = model_of(R"(
    vector[300] last; real total = 0; int at = 0;
    for (n in 1:300) {
      vector[3] q = v;
      for (t in 1:(n % 50 == 0 ? 0 : 20 + n % 40)) {
        at = at % N + 1;
        int c = 1 + (y[at] > -0.5) + (y[at] > 0.5);
        c ~ categorical_logit(s * q);
        if (k[at] > 1) q[c] += inv_logit(z[1 + n % 40]) * (y[n] - q[c]); else total += tanh(q[1] * b);
        if (q[2] > a) q[2] *= 0.9;
      }
      last[n] = q[3];
    }
    target += log_sum_exp(last) * sin(total / 1000);)");
  for (const bool machine_code : {true, false}) {
    const context_scope entered(evaluation_context({.device = device_setting::host, .machine_code = machine_code}));
    expect_folded_and_right(*target);
  }
  const doubles point(target->dimension(), 0.3);
  const auto on_threads = [&](int threads) {
    const context_scope entered(evaluation_context({.device = device_setting::host, .threads = threads}));
    return density_at(*target, point);
  };
  EXPECT_EQ(on_threads(1), on_threads(2));
  EXPECT_TRUE(has_right_hessian(*target));
}

TEST(Chains, IterationsThatReadOneAnotherAndHoldLoops) {
  expect_folded_and_right(*model_of(R"(
    vector[40] h = z; array[500] real path;
    for (t in 1:500) {
      vector[40] old = h;
      for (r in 1:40) {
        if (y[t + 23 * r] > 0) h[r] = tanh(a * old[r] + b * old[1 + r % 40] + y[r]);
        y[t + r] ~ student_t(4, h[r], s);
      }
      path[t] = h[1];
    }
    target += sum(h) * mean(path);)"));
}

TEST(Chains, TheFilterAndTheMarginalOfTheLibrary) {
  expect_folded_and_right(*model_of(
      "append_row(y', y' / 2) ~ gaussian_dlm_obs(to_matrix(z[1:8], 4, 2), to_matrix(z[9:24], 4, 4) / 5, [s, exp(a)]', "
      "diag_matrix(exp(z[25:28])), z[29:32], identity_matrix(4));"));
  expect_folded_and_right(*model_of(R"(
    matrix[3, 3] moves = [softmax(v)', softmax(z[1:3])', softmax(z[4:6])'];
    for (n in 1:100) {
      matrix[3, 5 + n % 3] fit;
      for (t in 1:cols(fit)) fit[:, t] = -square(y[7 * n + t] - v) / s;
      target += hmm_marginal(fit, moves, [0, 0.25, 0.75]');
    })"));
}

/// Logistic growth at the rate `s`, to 1, from `exp(a) / k`, starting at the time `b`.
constexpr const char* growth =
    "vector f(real t, vector x, real rate) { return rate * x .* (1 - x); }"
    "array[] real g(real t, array[] real x, array[] real p, array[] real r, array[] int i) {"
    "  return {p[1] * x[1] * (1 - x[1])}; }";

TEST_P(Lanes, EachSubjectsOdeTakesItsOwnSteps) {
  const std::string loop = "for (n in 1:100) { array[2] real ts = {2 + square(y[n]), 3.0 + n % 9}; ";
  const std::string start = "exp(a) / k[n]";
  const auto exact =
      model_of(loop + "for (t in ts) target += y[n] * inv(1 + (inv(" + start + ") - 1) * exp(-s * (t - b))); }");
  for (const std::string& call :
       {"ode_rk45_tol(f, [" + start + "]', b, ts, 1e-10, 1e-10, 9999, s)",
        "ode_ckrk_tol(f, [" + start + "]', b, ts, 1e-10, 1e-10, 9999, s)",
        "integrate_ode_rk45(g, {" + start + "}, b, ts, {s}, {0.0}, {0}, 1e-10, 1e-10, 9999)"}) {
    const auto target = model_of(detail::concat(loop, "target += y[n] * sum(", call, "[:, 1]); }"), growth);
    rng source(1);
    for (int trial = 0; trial < 4; ++trial) {
      const doubles point = uniforms(source, target->dimension(), -1.5, 1.5);
      expect_close(density_at(*target, point), density_at(*exact, point), 1e-7);
    }
    EXPECT_EQ(report_of(*target).folded_loops, 1) << call;
    EXPECT_EQ(report_of(*target).replays, 4) << call;
  }
}

TEST_P(Lanes, AnOdeInALaneTakesTheStepsOfOneAlone) {
  const auto target = model_of(
      "for (n in 1:200) target += y[n] * sum(ode_rk45_tol(f, [exp(a) / k[n]]', 0, {s, s + n % 9}, 1e-3, 1e-3, 99, "
      "s)[:, 1]);",
      growth);
  const evaluation_context taped({.device = device_setting::host, .replay = false});
  for (const double at : {0.1, -1.0, 1.2}) {
    const doubles point(target->dimension(), at), in_lanes = density_at(*target, point);
    const context_scope on_tape(taped);
    expect_close(in_lanes, density_at(*target, point), 1e-10);
  }
  EXPECT_EQ(report_of(*target).folded_loops, 1);
}

TEST(FoldedOdes, InAReduceSumOrElseInSlices) {
  for (const std::string solver : {"ode_rk45_tol", "ode_bdf_tol"}) {
    const std::string part =
        "real part(array[] int k, int first, int last, real rate) { real total = 0; for (i in k) total += " + solver +
        "(f, [0.5 / i]', 0, {3}, 1e-10, 1e-10, 9999, rate)[1, 1]; return total; }";
    const auto target = model_of("target += reduce_sum(part, k[1:100], 1, s);", growth + part);
    const auto exact = model_of("for (i in k[1:100]) target += inv(1 + (2 * i - 1) * exp(-3 * s));");
    const doubles point(target->dimension(), 0.2);
    expect_close(density_at(*target, point), density_at(*exact, point), 1e-7);
    EXPECT_EQ(report_of(*target).folded_loops, solver == "ode_rk45_tol" ? 1 : 0);
    EXPECT_LT(report_of(*target).steps, 9);
  }
}

TEST(FoldedOdes, AsTheJobsOfMapRect) {
  const std::string job =
      "vector job(vector rate, vector start, data array[] real ts, data array[] int none) {"
      "  return to_vector(ode_rk45_tol(f, inv_logit(start), 0, ts, 1e-10, 1e-10, 9999, rate[1])[:, 1]); }";
  const auto target = model_of(
      "array[40] vector[1] starts; for (j in 1:40) starts[j, 1] = z[j];"
      "target += y[1:80]' * map_rect(job, [s]', starts, rep_array({1.0, 3.0}, 40), rep_array(0, 40, 0));",
      growth + job);
  const auto exact =
      model_of("for (j in 1:40) target += y[2 * j - 1] * inv_logit(z[j] + s) + y[2 * j] * inv_logit(z[j] + 3 * s);");
  rng source(1);
  const doubles point = uniforms(source, target->dimension());
  expect_close(density_at(*target, point), density_at(*exact, point), 1e-7);
  EXPECT_EQ(report_of(*target).folded_loops, 1);
}

TEST(FoldedLoops, HoldTheShortPlansOfTheirIterations) {
  expect_folded_and_right(
      *model_of("for (n in 1:40) y[n:(n + 13)] ~ multi_normal(rep_vector(z[n], 14), "
                "add_diag(gp_exp_quad_cov(to_array_1d(y[(20 * n):(20 * n + 13)]), s, exp(a)), exp(b)));"));
}

TEST_P(Lanes, ASolverThatFailsForOneSubjectSaysSo) {
  const auto target = model_of(
      "for (n in 1:200)\n target += ode_rk45_tol(f, [0.1]', 0, {5 + y[n]}, 1e-6, 1e-6, 60, n == 177 ? s : 1 / s)[1, "
      "1];",
      growth);
  doubles point(target->dimension(), 0.0);
  density_at(*target, point);
  EXPECT_EQ(report_of(*target).folded_loops, 1);
  point[2] = 9;  // 5 + y[177] is 5.8614.
  EXPECT_THAT(message_of<std::domain_error>([&] { density_at(*target, point); }),
              testing::AllOf(testing::HasSubstr("the time 5.8614"), testing::HasSubstr("line 11")));
}

}  // namespace
}  // namespace stan_math_like::test
