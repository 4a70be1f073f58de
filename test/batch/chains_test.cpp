// Chains that share their sweeps draw what they would alone.
#include <mutex>
#include <set>
#include <thread>

#include "stan_math_like/cmdstan/chain_crew.hpp"
#include "stan_math_like/samplers/sample_chain.hpp"
#include "test/batch/programs.hpp"

namespace stan_math_like::test {
namespace {

struct crew_run {
  crew_run(const model& target, const evaluation_settings& settings, std::size_t count, int iterations = 20)
      : draws(count) {
    const context_scope entered(evaluation_context{settings});
    report = detail::run_chains(target, count, [&](std::size_t k, const model& seen, const auto& /*cancelled*/) {
      draws[k] = sample_chain(seen, {.seed = 5, .id = static_cast<int>(k), .warmup = iterations, .draws = iterations});
    });
  }

  std::vector<draw_table> draws;
  detail::crew_report report;
};

TEST(ChainCrew, DrawsTheSameOnTheHostInAnyWayAndOnAnyNumberOfThreads) {
  // Some trajectories meet the rejection.
  const auto target = regression_with(logistic_body + "if (s > 2.1) reject(\"too wide\");");
  const crew_run apart(*target, {.device = device_setting::host, .batch = switch_setting::off}, 5);
  EXPECT_EQ(apart.report.batches, 0U);
  for (const int threads : {1, 3}) {
    const crew_run together(*target, {.device = device_setting::host, .threads = threads, .batch = switch_setting::on},
                            5);
    EXPECT_EQ(together.draws, apart.draws);
    EXPECT_EQ(together.report.lone_gradients, 0U);
    EXPECT_GT(together.report.batched_gradients, 3 * together.report.batches);
  }
}

TEST(ChainCrew, MeasuresBothWaysAndLosesNoGradientBetweenThem) {
  const auto target = regression_with(logistic_body + "y ~ cauchy(a + X * b, 3);");
  const crew_run measured(*target, {.device = device_setting::host}, 6, 150);
  EXPECT_GT(measured.report.batched_gradients, 0U);
  EXPECT_GT(measured.report.lone_gradients, 0U);
  EXPECT_EQ(measured.draws,
            crew_run(*target, {.device = device_setting::host, .batch = switch_setting::off}, 6, 150).draws);
}

TEST(ChainCrew, OnADeviceAChainsDrawsDoNotDependOnTheOthers) {
  const auto target = regression_with(logistic_body);
  const evaluation_settings settings{.device = device_setting::opencl, .batch = switch_setting::on};
  const crew_run two(*target, settings, 2, 4), five(*target, settings, 5, 4);
  EXPECT_GT(two.report.batches, 0U);
  EXPECT_EQ(two.draws[0], five.draws[0]);
  EXPECT_EQ(two.draws[1], five.draws[1]);
}

TEST(ChainCrew, NoChainWaitsForAnothersTreeAndHundredsNeedFewThreads) {
  const auto target = regression_with(logistic_body);
  const context_scope entered(evaluation_context({.device = device_setting::host, .batch = switch_setting::on}));
  std::mutex lock;
  std::set<std::thread::id> threads;
  constexpr std::size_t chains = 300;
  const auto gradients_of = [](std::size_t chain) { return 1 + chain % 7; };
  const detail::crew_report report = detail::run_chains(*target, chains, [&](std::size_t k, const model& seen, auto&) {
    {
      const std::lock_guard hold(lock);
      threads.insert(std::this_thread::get_id());
    }
    for (std::size_t i = 0; i < gradients_of(k); ++i) density_at(seen, doubles(seen.dimension(), 0.1));
  });
  EXPECT_LE(report.batches, 8U * 6);  // For each of at most six crews.
  EXPECT_EQ(report.batched_gradients, 1197U);
  EXPECT_LE(threads.size(), 2 * std::max(4U, std::thread::hardware_concurrency()) + 1);
}

TEST(ChainCrew, AnErrorCancelsTheOthersAndIsRethrown) {
  const auto target = regression_with(logistic_body);
  const context_scope entered(evaluation_context({.device = device_setting::host, .batch = switch_setting::on}));
  std::atomic<int> returned{0};
  const auto chain = [&](std::size_t k, const model& seen, const std::atomic<bool>& cancelled) {
    for (int i = 0; !cancelled; ++i) {
      density_at(seen, doubles(seen.dimension(), 0.1));
      if (k == 2 && i == 5) throw std::out_of_range("the third chain's");
    }
    ++returned;
  };
  EXPECT_EQ(message_of<std::out_of_range>([&] { detail::run_chains(*target, 6, chain); }), "the third chain's");
  EXPECT_EQ(returned, 5);
}

TEST(ChainCrew, ASmallModelsChainsStayOnTheirThreads) {
  const auto target = model_of_text("parameters { vector[3] x; } model { x ~ normal(0, 1); }");
  const crew_run small(*target, {.device = device_setting::host, .batch = switch_setting::on}, 9);
  EXPECT_EQ(small.report.batches, 0U);
  EXPECT_EQ(small.draws, crew_run(*target, {.device = device_setting::host, .batch = switch_setting::off}, 9).draws);
}

}  // namespace
}  // namespace stan_math_like::test
