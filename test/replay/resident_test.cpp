// Chains that keep their vectors on the device, held to the host's from the same random numbers.
#include <fstream>
#include <thread>

#include "stan_math_like/cmdstan/chain_crew.hpp"
#include "stan_math_like/model/precision_model.hpp"
#include "stan_math_like/opencl/device_list.hpp"
#include "stan_math_like/samplers/auto_sampler.hpp"
#include "stan_math_like/samplers/residence.hpp"
#include "stan_math_like/schedule/profile.hpp"
#include "test/infer/files.hpp"
#include "test/replay/resident_chains.hpp"

namespace stan_math_like::test {
namespace {

using detail::centred_model;
using detail::metric;
using detail::nuts;
using testing::Each;
using testing::Gt;
using testing::HasSubstr;

constexpr int many_effects = 8200;

/// Direction k spreads evenly over the coordinates that leave k when divided by the rank.
void set_metric(metric& geometry, std::size_t rank, double scale) {
  const std::size_t size = geometry.dimension(), each = rank == 0 ? 0 : size / rank;
  rng source(rank);
  detail::metric_correction correction{uniforms(source, rank, 0.3, 3), doubles(rank * size)};
  for (std::size_t i = 0; i < each * rank; ++i) correction.directions[i % rank * size + i] = 1 / std::sqrt(each);
  geometry.set_correction(correction);
  geometry.set_inverse(uniforms(source, size, 0.5 * scale, scale));
}

/// Returns the deepest level.
std::size_t centre_all(centred_model& target, nuts& chain) {
  const doubles point(chain.current().position.begin(), chain.current().position.end());
  const std::vector<detail::nested_coordinate> hierarchy = detail::find_hierarchy(target.plain(), point);
  std::vector<detail::centring_choice> choices;
  choices.reserve(hierarchy.size());
  for (const detail::nested_coordinate& each : hierarchy)
    choices.push_back({each.coordinate, 0.5 * static_cast<double>(each.coordinate % 3), {0.1, 0.2}});
  target.map = {hierarchy, choices};
  chain.move_to(target.map.from_model(point));
  return hierarchy.back().level;
}

std::optional<section_profile> profile_of_the_chain() {
  for (const section_profile& next : section_profiles()) {
    if (next.name == "(chain)") return next;
  }
  return std::nullopt;
}

// Bounds, two levels, bins of very different sizes, a product, a maximum, and a stored array with one element assigned.
TEST(ResidentChain, FollowsTheHostUnderEachMetricAndCentringInBothShapes) {
  const auto target = model_of_text(R"(
    transformed data {
      int J = 1100; int N = 5000;
      array[N] int g; array[J] int region; matrix[N, 3] x; vector[N] y;
      for (n in 1:N) { g[n] = n % 2 == 0 ? 3 : 1 + n * 7 % (J - 9); y[n] = sin(n * n); x[n] = [cos(n), sin(n), y[n] / 3]; }
      for (j in 1:J) region[j] = 1 + j * j % 5;
    }
    parameters { real mu; real<lower=0> tau; vector[3] beta; vector[5] r; vector[J] a; vector<lower=0>[J] s; }
    model {
      r ~ normal(mu, 1);
      a ~ normal(r[region], tau);
      y ~ normal(a[g] + x * beta, s[g]);
      vector[J] b = a .* s;
      b[500] = lgamma(tau);
      b ~ logistic(0, 1);
      target += -log_sum_exp(a);
    })");
  const chain_plan plan{.step_size = 0.002,
                        .transitions = 4,
                        .max_depth = 3,
                        .before = [](int n, auto& centred, auto& geometry, auto& chain) {
                          set_metric(geometry, n == 2 ? 11 : n == 3 ? 2 : 0, 1 + n);
                          if (n != 1) return;
                          EXPECT_EQ(centre_all(centred, chain), 1U);
                        }};
  const chain_trace wanted = follow(*target, all_on_host, plan);
  ASSERT_EQ(wanted.steps, 28U);
  for (const bool gpu_shape : {false, true}) {
    const detail::scoped_value shape(detail::this_thread.forces_gpu_shape, gpu_shape);
    const chain_trace found = follow(*target, resident, plan);
    expect_the_same_chain(found, wanted);
    EXPECT_EQ(found.host_gradients, 0U);
    EXPECT_EQ(found.counted_gradients, wanted.counted_gradients);
  }
}

TEST(ResidentChain, TurnsWhereTheHostDoes) {
  const auto target = varying_effects(30);
  for (const int static_steps : {0, 5}) {
    const chain_plan plan{.step_size = 0.11, .transitions = 12, .max_depth = 8, .static_steps = static_steps};
    const chain_trace wanted = follow(*target, all_on_host, plan), found = follow(*target, resident, plan);
    expect_the_same_chain(found, wanted);
    EXPECT_EQ(found.host_gradients, 0U);
    EXPECT_LT(wanted.steps, 12U * 127);
  }
}

TEST(ResidentChain, MovesAFewNumbersInAStepAndFourVectorsInADraw) {
  const auto target = varying_effects(many_effects);
  const chain_trace few = follow(*target, resident, {.step_size = 1e-5, .max_depth = 3});
  const chain_trace many = follow(*target, resident, {.step_size = 1e-5, .max_depth = 6});
  ASSERT_EQ(many.steps - few.steps, 3U * 56);
  EXPECT_LE(many.bytes[2] - few.bytes[2], 56 * 10 * sizeof(double));
  EXPECT_LE(many.launches[2] - few.launches[2], 56U * 10);
  EXPECT_LE(few.bytes[2], (4 * target->dimension() + 100) * sizeof(double));
  EXPECT_GE(few.bytes[2], 3 * target->dimension() * sizeof(double));
}

TEST(ResidentChain, LeavesRejectionsGuardsAndNanToTheHost) {
  const auto target = varying_effects(30, R"(
    if (a[1] > 1) reject("a[1] is too large");
    if (a[2] > 0.3) a[3:4] ~ normal(0.1, 3); else a[3:4] ~ normal(0.2, 3);
    target += 0.01 * normal_lpdf(0 | 0, 0.8 - a[7]);
    target += 0.01 * sqrt(a[8] + 0.7);
    target += a[9] > 1.2 ? negative_infinity() : 0;)");
  const chain_plan plan{.step_size = 0.1, .transitions = 40, .max_depth = 4};
  const chain_trace wanted = follow(*target, all_on_host, plan), found = follow(*target, resident, plan);
  expect_the_same_chain(found, wanted);
  EXPECT_EQ(found.rejections, wanted.rejections);
  EXPECT_THAT(wanted.rejections, testing::Contains(HasSubstr("a[1] is too large")));
  EXPECT_THAT(wanted.rejections, testing::Contains(HasSubstr("normal_lpdf")));
  EXPECT_GT(found.host_gradients, 0U);
  EXPECT_LT(found.host_gradients, wanted.host_gradients);
}

TEST(ResidentChain, DivergesWhereTheHostDoes) {
  const auto target = varying_effects(30);
  for (const double step_size : {3.0, 1e200}) {
    const chain_trace wanted = follow(*target, all_on_host, {step_size}),
                      found = follow(*target, resident, {step_size});
    expect_the_same_chain(found, wanted);
    EXPECT_EQ(found.shapes[2], 1);
    EXPECT_THAT(found.launches, Each(Gt(0U)));
  }
}

TEST(ResidentChain, TakesUpThePathThatNowHolds) {
  const auto target = varying_effects(30, "if (mu > 2) a[1:2] ~ normal(0, 3);");
  std::size_t late_gradients = 0;
  const chain_plan plan{.step_size = 1e-3, .transitions = 6, .before = [&](int n, auto&, auto&, auto& chain) {
                          if (n == 1) chain.move_to(doubles(32, 2.5));
                          if (n >= 4) late_gradients = report_of(*target).replays - late_gradients;
                        }};
  const chain_trace wanted = follow(*target, all_on_host, plan);
  EXPECT_EQ(std::exchange(late_gradients, 0), 15U);
  expect_the_same_chain(follow(*target, resident, plan), wanted);
  EXPECT_EQ(late_gradients, 0U);
}

TEST(ResidentChain, SaysWhyItStaysOnTheHost) {
  const auto expect_refusal = [](const model& target, const evaluation_settings& settings, const chain_plan& plan,
                                 const char* why) {
    testing::internal::CaptureStderr();
    const chain_trace found = follow(target, settings, plan);
    EXPECT_EQ(testing::internal::GetCapturedStderr(),
              detail::concat("stanfuse: a chain keeps its vectors on the host, since ", why, '\n'));
    expect_the_same_chain(found, follow(target, all_on_host, plan));
    EXPECT_THAT(found.launches, Each(0U));
  };
  const auto plain = varying_effects(30);
  expect_refusal(*plain, resident, {.step_size = 0.1, .kind = metric_kind::dense}, "its metric is dense");
  evaluation_settings settings = resident;
  settings.replay = false;
  expect_refusal(*plain, settings, {0.1}, "its gradient is not replayed");
  settings = resident;
  settings.device_memory = 20000;
  expect_refusal(*plain, settings, {0.1}, "they and the data would take over half of the device's memory");
  expect_refusal(*varying_effects(many_effects), settings, {1e-3},
                 "its rows are too many for one device, or shared among several");
  expect_refusal(*varying_effects(30, "target += -sum(eigenvalues_sym(diag_matrix(exp(a[1:3]))));"), resident, {0.1},
                 "the model calls a solver, or a function that is not recorded");
  const auto series =
      model_of_text("parameters { vector[20] x; } model { x[2:20] ~ normal(x[1:19], 1); x[1] ~ normal(0, 1); }");
  expect_refusal(*series, resident,
                 {.step_size = 0.1,
                  .before = [](int n, auto& centred, auto&, auto& chain) { n == 0 && centre_all(centred, chain); }},
                 "its centring has too many levels");
  const detail::scoped_value hidden(detail::this_thread.hides_doubles, true);
  expect_refusal(*plain, resident, {0.1}, "the device has no double precision");
}

TEST(ResidentChain, LeavesTheDeviceWhileItsRowsAreInSingles) {
  const auto plain = varying_effects(30);
  const context_scope entered{evaluation_context(resident)};
  detail::precision_model target(*plain);
  rng random(5);
  const metric geometry(metric_kind::diagonal, target.dimension());
  nuts chain(target, geometry, random, [](auto) {});
  testing::internal::CaptureStderr();
  for (const bool singles : {false, true, false}) {
    target.in_singles = singles;
    chain.move_to(doubles(target.dimension(), 0.1));
    const std::size_t replays = report_of(*plain).replays;
    const int steps = chain.transition(0.01, 3).leapfrog_steps;
    EXPECT_EQ(report_of(*plain).replays - replays, singles ? steps : 0);
  }
  EXPECT_THAT(testing::internal::GetCapturedStderr(), HasSubstr("its rows are in single precision"));
}

TEST(ResidentChain, IsPreferredToBatchesForLongVectorsInDoubles) {
  const auto target = varying_effects(30);
  const auto wins = [&](const evaluation_settings& settings, std::size_t dimension) {
    const context_scope entered{evaluation_context(settings)};
    density_at(*target, doubles(32));
    return detail::residence::beats_batches(*target->gradient_replay(), dimension);
  };
  evaluation_settings settings{.device = device_setting::automatic, .resident_chains = switch_setting::automatic};
  EXPECT_TRUE(wins(settings, 100'000));
  EXPECT_FALSE(wins(settings, 10'000));
  EXPECT_TRUE(wins(resident, 32));
  EXPECT_FALSE(wins(all_on_host, 100'000));
  settings.precision = precision_setting::singles;
  EXPECT_FALSE(wins(settings, 100'000));
}

TEST(ResidentChain, SeveralRunApartAndEachAsItWouldAlone) {
  const auto target = varying_effects(many_effects, "a ~ student_t(3, sin(a), tau);");
  const evaluation_context context({.device = device_setting::opencl, .resident_chains = switch_setting::on});
  const context_scope entered(context);
  std::array<doubles, 3> ends;
  const auto chain = [&](std::size_t index, const model& seen, const auto& /*cancelled*/) {
    rng random(5);
    const metric geometry(metric_kind::diagonal, seen.dimension());
    nuts moves(seen, geometry, random, [](auto) {});
    moves.move_to(doubles(seen.dimension(), 0.1));
    const std::size_t replays = report_of(*target).replays;
    moves.transition(1e-3, 3);
    EXPECT_EQ(report_of(*target).replays, replays);
    ends[index].assign(moves.current().position.begin(), moves.current().position.end());
  };
  chain(2, *target, false);
  EXPECT_EQ(detail::run_chains(*target, 2, chain).batches, 0U);
  EXPECT_THAT(ends, Each(ends[2]));
}

TEST(ResidentChain, IsMeasuredBetweenTrajectories) {
  const auto target = varying_effects(many_effects);
  std::optional<section_profile> seen;
  const chain_plan plan{.step_size = 1e-3, .transitions = 8, .before = [&](int, auto&, auto&, auto&) {
                          seen = profile_of_the_chain();
                          EXPECT_EQ(profile_csv(), "");
                        }};
  const chain_trace found = follow(
      *target, {.device = device_setting::automatic, .all_trials = true, .resident_chains = switch_setting::automatic},
      plan);
  ASSERT_TRUE(seen);
  ASSERT_EQ(seen->choices.size(), 1U);
  EXPECT_EQ(seen->choices[0].timings.size(), 1 + detail::device_kinds().size());
  EXPECT_GT(seen->device.runs, 0U);
  expect_the_same_chain(found, follow(*target, all_on_host, plan));
}

TEST(ResidentChain, RepeatsBitForBitOnAForcedDeviceAndUnderItsSchedule) {
  const auto target = varying_effects(many_effects);
  const detail::test::test_folder folder;
  const std::string schedule = folder.path("schedule.json");
  const chain_plan plan{.step_size = 1e-3, .before = [&](int n, auto&, auto&, auto&) {
                          if (n == 2 && !std::ifstream(schedule)) save_schedule(schedule);
                        }};
  const chain_trace forced =
      follow(*target, {.device = device_setting::opencl, .resident_chains = switch_setting::automatic}, plan);
  EXPECT_EQ(forced.host_gradients, 0U);
  evaluation_settings pinned{
      .device = device_setting::automatic, .schedule = schedule, .resident_chains = switch_setting::automatic};
  std::jthread([&] { EXPECT_EQ(follow(*target, pinned, plan).figures, forced.figures); }).join();
  pinned.resident_chains = switch_setting::off;
  EXPECT_EQ(follow(*target, pinned, plan).host_gradients, forced.steps);
}

// With the effects and their mean summed out, the scale's density is a function of the data's scatter.
TEST(ResidentChain, FindsAKnownPosteriorUnderTheDefaultWarmUp) {
  constexpr int count = 30, warmup = 200, draws = 1000;
  double mean = 0, scatter = 0, mass = 0, mean_scale = 0;
  const auto observed = [](double j) { return 0.3 + 1.7 * std::sin(j * j); };
  for (int j = 1; j <= count; ++j) mean += observed(j) / count;
  for (int j = 1; j <= count; ++j) scatter += std::pow(observed(j) - mean, 2);
  for (int k = 0; k < 5000; ++k) {
    const double tau = 1e-3 * (k + 0.5), variance = 1 + tau * tau;
    const double density = std::exp(-0.5 * (tau * tau + (count - 1) * std::log(variance) + scatter / variance));
    mass += density;
    mean_scale += tau * density;
  }

  const auto target = varying_effects(count);
  const context_scope entered{evaluation_context(resident)};
  rng random(2);
  const auto moves =
      detail::make_auto_nuts({metric_kind::diagonal, target->dimension()}, {*target, random, warmup, [](auto) {}},
                             {.adaptation = {.fisher = true, .low_rank = true}}, {});
  moves->move_to(uniforms(random, target->dimension()));
  moves->begin();
  for (int n = 0; n < warmup; ++n) moves->transition(), moves->learn(n);
  moves->end_warm_up();
  EXPECT_THAT(moves->warm_up_json(), HasSubstr(R"("variable": "a")"));
  const std::size_t replays = report_of(*target).replays;
  double found_mean = 0, found_scale = 0;
  for (int n = 0; n < draws; ++n) {
    moves->transition();
    found_mean += moves->position()[0] / draws;
    found_scale += std::exp(moves->position()[1]) / draws;
  }
  // Both have a standard deviation under 0.3, so this is four errors of 400 effective draws.
  EXPECT_NEAR(found_mean, mean, 0.06);
  EXPECT_NEAR(found_scale, mean_scale / mass, 0.06);
  EXPECT_EQ(report_of(*target).replays, replays);
}

}  // namespace
}  // namespace stan_math_like::test
