// `recorded_function`, held to gradients worked out by hand.
#include "stan_math_like/replay/recorded_function.hpp"

#include <cstring>
#include <thread>

#include "stan_math_like/fun/functions.hpp"
#include "stan_math_like/prob/unbounded.hpp"
#include "stan_math_like/runtime/plan_cache.hpp"
#include "stan_math_like/schedule/context.hpp"
#include "stan_math_like/schedule/profile.hpp"
#include "stan_math_like/schedule/section.hpp"
#include "test/common/allocations.hpp"
#include "test/common/arrays.hpp"
#include "test/replay/executors.hpp"

namespace stan_math_like::test {
namespace {

var at(const matrix_cl<var>& x, int i) { return detail::element(x.graph(), i); }

/// The value, then the gradient.
doubles results_at(const recorded_function& f, const doubles& point) {
  doubles all(point.size() + 1);
  all[0] = f(point, std::span(all).subspan(1));
  return all;
}

class OnEachExecutor : public on_each_executor {};
INSTANTIATE_TEST_SUITE_P(Replay, OnEachExecutor, all_executors());

TEST_P(OnEachExecutor, ScalarsAndPlansGiveTheirGradientAndTheBodyRunsNoMore) {
  rng source(1);
  for (const std::size_t rows : {5, 3000}) {
    const doubles xs = uniforms(source, rows), ys = uniforms(source, rows);
    const matrix_cl<double> x = to_matrix_cl(xs), y = to_matrix_cl(ys);
    int runs = 0;
    const recorded_function f(2, [&](const matrix_cl<var>& p) {
      ++runs;
      return in_section("rows", [&] {
        const matrix_cl<var> mean = exp(at(p, 0) * x).eval();
        return var(sum(square(y - mean))) / exp(at(p, 1)) + at(mean, 0);
      });
    });
    for (int k = 0; k < 6; ++k) {
      const doubles p = uniforms(source, 2);
      double squares = 0, slope = 0;
      for (std::size_t i = 0; i < rows; ++i) {
        const double mean = std::exp(p[0] * xs[i]);
        squares += (ys[i] - mean) * (ys[i] - mean) / std::exp(p[1]);
        slope -= 2 * (ys[i] - mean) * mean * xs[i] / std::exp(p[1]);
      }
      const double first = std::exp(p[0] * xs[0]);
      expect_close(results_at(f, p), {squares + first, slope + first * xs[0], -squares});
      EXPECT_NEAR(f(p), squares + first, 1e-12 * squares);
    }
    EXPECT_EQ(runs, 4);  // With and without a gradient: once on the tape, once traced.
    EXPECT_EQ(f.report().replays, 6);
    EXPECT_EQ(f.report().tape_runs, 0);
    if (!std::get<1>(GetParam())) {
      EXPECT_FALSE(f.report().is_machine_code);
    }
  }
  const section_profile rows = section_profiles().at(0);
  const side_profile& used = std::get<0>(GetParam()) == device_setting::host ? rows.host : rows.device;
  EXPECT_EQ(used.runs, 24);
  EXPECT_EQ(rows.launches > 0, std::get<0>(GetParam()) == device_setting::opencl);
}

TEST(Replay, AllocatesNothingBuildsNoNodeAndLeavesTheTapeAlone) {
  const context_scope entered(evaluation_context({.device = device_setting::host, .threads = 1}));
  rng source(2);
  for (const std::size_t rows : {10, 20000}) {
    const matrix_cl<double> y = to_matrix_cl(uniforms(source, rows));
    const recorded_function f(rows,
                              [&](const matrix_cl<var>& p) { return var(normal_lpdf(y, tanh(p), exp(at(p, 0)))); });
    const doubles point = uniforms(source, rows);
    doubles gradient(rows);
    for (int k = 0; k < 5; ++k) f(point, gradient);
    const auto counts = [] {
      const detail::thread_state& now = detail::this_thread;
      return std::tuple(allocations, detail::pool_misses(), detail::plans_made(), now.checks_ever_deferred,
                        now.variables);
    };
    // The first node or callback would take this block, and freeing it would clear the mark in it.
    void* const block = detail::pool_allocate(sizeof(detail::node));
    std::memset(block, 0x5a, sizeof(detail::node));
    detail::pool_free(block, sizeof(detail::node));
    detail::edge* const edge = detail::this_thread.next_edge;
    const auto before = counts();
    for (int k = 0; k < 50; ++k) f(point, gradient);
    EXPECT_EQ(counts(), before);
    EXPECT_EQ(detail::this_thread.next_edge, edge);
    auto* const again = static_cast<unsigned char*>(detail::pool_allocate(sizeof(detail::node)));
    EXPECT_EQ(again, block);
    EXPECT_EQ(again[offsetof(detail::node, first_id)], 0x5a);
    detail::pool_free(again, sizeof(detail::node));
    EXPECT_EQ(f.report().tape_runs, 0);
    EXPECT_EQ(f.report().steps, rows > 100 ? 1 : 0);
  }
}

TEST(Replay, TheArgumentConvertsToScalars) {
  const matrix_cl<double> y = to_matrix_cl(doubles(100, 3.0));
  const recorded_function f(2, [&](const matrix_cl<var>& theta) -> var {
    const std::vector<var> p = theta;
    return normal_lpdf(y, p[0], exp(p[1]));
  });
  for (const double mean : {1.0, 2.0, 5.0}) {
    const doubles found = results_at(f, {mean, 0});
    EXPECT_NEAR(found[1], 100 * (3 - mean), 1e-10);
    EXPECT_NEAR(found[2], 100 * ((3 - mean) * (3 - mean) - 1), 1e-10);
  }
  EXPECT_EQ(f.report().replays, 3);
}

TEST(Replay, EachWayThroughABranchIsRecordedOnce) {
  const recorded_function f(1, [](const matrix_cl<var>& p) { return at(p, 0) < 0 ? -at(p, 0) : square(at(p, 0)); });
  for (const double x : {-1.0, 2.0, -3.0, 4.0, 0.0, -5.0})
    EXPECT_EQ(results_at(f, {x}), (x < 0 ? doubles{-x, -1} : doubles{x * x, 2 * x}));
  EXPECT_EQ(f.report().recordings, 2);
  EXPECT_EQ(f.report().tape_runs, 1);
}

TEST(Replay, DecisionsThatNeverRepeatEndOnTheTape) {
  const recorded_function f(1, [](const matrix_cl<var>& p) {
    double steps = 0;
    while (steps < at(p, 0)) ++steps;
    return steps * at(p, 0);
  });
  for (int k = 1; k < 200; ++k) ASSERT_EQ(results_at(f, {k - 0.5}), (doubles{k * (k - 0.5), 1.0 * k}));
  EXPECT_THAT(f.report().refusal, testing::HasSubstr("decisions"));
  EXPECT_LE(f.report().recordings, 12);
  // Once they settle, so does the recording.
  for (int k = 0; k < 5000; ++k) results_at(f, {2.5});
  EXPECT_EQ(f.report().refusal, "");
  EXPECT_GT(f.report().replays, 900);
}

TEST(Replay, ABodyThatReadsAValueStaysOnTheTape) {
  const auto rounded = [](const matrix_cl<var>& p) { return std::floor(at(p, 0).val()) * at(p, 0); };
  const auto copied = [](const matrix_cl<var>& p) { return std::floor(values_of(value_of(p))[0]) * at(p, 0); };
  for (const auto& body : {+rounded, +copied}) {
    const recorded_function f(1, body);
    for (const double x : {1.5, 2.5, 7.5}) EXPECT_EQ(results_at(f, {x}), (doubles{(x - 0.5) * x, x - 0.5}));
    EXPECT_EQ(f.report().refusal, "it reads the value of a variable");
  }
}

TEST(Replay, AFailedCheckReadsAsOnTheTapeAndCostsNoRecording) {
  const recorded_function f(1, [](const matrix_cl<var>& p) { return var(normal_lpdf(1.0, 0.0, at(p, 0))); });
  for (int k = 0; k < 100; ++k) {
    EXPECT_THAT(message_of<std::domain_error>([&] { results_at(f, {-2}); }), testing::HasSubstr("is -2, but must be"));
    EXPECT_NEAR(results_at(f, {2})[1], 1 / 8.0 - 1 / 2.0, 1e-15);
  }
  EXPECT_EQ(f.report().recordings, 1);
  EXPECT_EQ(f.report().replays, 100);
  EXPECT_THROW(f(doubles{1, 2}), std::invalid_argument);
}

TEST(Replay, AZeroAdjointStopsAnInfiniteDerivative) {
  const recorded_function f(2, [](const matrix_cl<var>& p) { return exp(log(at(p, 0))) * at(p, 1) + at(p, 1); });
  expect_close(results_at(f, {2, 3}), {9, 3, 3});
  for (int k = 0; k < 3; ++k) EXPECT_EQ(results_at(f, {0, 3}), (doubles{3, 0, 1}));
  EXPECT_EQ(f.report().tape_runs, 1);
}

TEST(Replay, ThreadsShareOneFunction) {
  const recorded_function f(1, [](const matrix_cl<var>& p) { return at(p, 0) * at(p, 0); });
  std::vector<std::jthread> threads;
  threads.reserve(3);
  for (int t = 0; t < 3; ++t) {
    threads.emplace_back([&f, t] {
      for (int k = 0; k < 500; ++k)
        ASSERT_EQ(results_at(f, {1.0 * (k + t)}), (doubles{1.0 * (k + t) * (k + t), 2.0 * (k + t)}));
      EXPECT_EQ(f.report().replays, 500);
    });
  }
}

}  // namespace
}  // namespace stan_math_like::test
