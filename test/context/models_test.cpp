// Two Stan models with different settings in one process. Each context's profile says where its model ran.
#include <gmock/gmock.h>

#include <chrono>
#include <cmath>
#include <thread>

#include "stan_math_like/cmdstan/jobs.hpp"
#include "stan_math_like/model/model.hpp"
#include "stan_math_like/platform/environment.hpp"
#include "stan_math_like/schedule/context.hpp"
#include "stan_math_like/schedule/profile.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

/// Of all threads in a context, for one section.
struct section_counts {
  std::size_t threads = 0;
  std::size_t on_host = 0;
  std::size_t on_device = 0;
  std::size_t launches = 0;
  std::size_t tape_entries = 0;
};

class two_sums {
 public:
  two_sums(std::size_t size, evaluation_settings settings) : rows(size), context(std::move(settings)) {
    std::string numbers;
    for (std::size_t n = 0; n < rows; ++n) {
      const double y = static_cast<double>(n) / 1024;
      numbers += concat(n == 0 ? "" : ",", y);
      slope_ += 2 * (y - mu) - y * std::exp(mu * y);
    }
    data_source data = data_source::from_text(concat("{\"N\": ", rows, ", \"y\": [", numbers, "]}"));
    const context_scope entered(context);
    target_ = make_model(data, 1);
  }

  /// In whichever context the thread is.
  void check_gradient_here() const {
    double slope = 0;
    target_->log_density({&mu, 1}, {&slope, 1}, {});
    EXPECT_NEAR(slope, slope_, 1e-11 * std::fabs(slope_));
  }

  void check_gradient() const {
    const context_scope entered(context);
    check_gradient_here();
  }

  section_counts counts_of(std::string_view name) const {
    const context_scope entered(context);
    section_counts counts;
    for (const section_profile& section : section_profiles()) {
      if (section.name != name) continue;
      ++counts.threads;
      counts.on_host += section.host.runs;
      counts.on_device += section.device.runs;
      counts.launches += section.launches;
      counts.tape_entries += section.tape_entries;
    }
    return counts;
  }

  const std::size_t rows;
  const evaluation_context context;

 private:
  static constexpr double mu = 0.25;
  double slope_ = 0;
  std::unique_ptr<model> target_;
};

class TwoModels : public testing::Test {
 protected:
  static constexpr std::size_t runs = 20;

  void expect_each_ran_as_told() const {
    const section_counts scalar = on_host.counts_of("rows");
    EXPECT_EQ(scalar.on_host, runs);
    EXPECT_EQ(scalar.on_device + scalar.launches, 0U);
    EXPECT_GE(scalar.tape_entries, runs * on_host.rows);

    const section_counts lifted = on_device.counts_of("rows");
    EXPECT_EQ(lifted.on_host, 0U);
    EXPECT_EQ(lifted.on_device, runs);
    EXPECT_GE(lifted.launches, runs);
    EXPECT_LE(lifted.tape_entries, runs * 5);
    EXPECT_EQ(on_device.counts_of("slice").threads, 1U);

    // On a busy machine a helper may come too late for many calls.
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(20);
    const auto had_help = [&] { return on_host.counts_of("slice").threads > 1; };
    while (usable_cores() > 1 && !had_help() && std::chrono::steady_clock::now() < deadline) on_host.check_gradient();
    EXPECT_EQ(had_help(), usable_cores() > 1);
    EXPECT_EQ(on_host.counts_of("slice").on_device, 0U);
  }

  // A recording would take the sum as one call, with no slices for a second thread.
  const two_sums on_host{700, {.device = device_setting::host, .threads = 2, .lift = false, .replay = false}};
  const two_sums on_device{900, {.device = device_setting::opencl, .threads = 1, .lift = true}};
};

TEST_F(TwoModels, TakeTurnsOnOneThread) {
  for (std::size_t run = 0; run < runs; ++run) {
    on_host.check_gradient();
    on_device.check_gradient();
  }
  expect_each_ran_as_told();
}

TEST_F(TwoModels, RunAtOnce) {
  const auto run_all = [](const two_sums* one) {
    for (std::size_t run = 0; run < runs; ++run) one->check_gradient();
  };
  {
    const std::jthread first(run_all, &on_host);
    const std::jthread second(run_all, &on_device);
  }
  expect_each_ran_as_told();
}

TEST_F(TwoModels, ChainsRunInTheContextThatStartedThem) {
  const context_scope entered(on_device.context);
  EXPECT_EQ(jobs_at_once(), 1);
  run_jobs(3, 3, [&](std::size_t, const auto&) { on_device.check_gradient_here(); });
  EXPECT_EQ(on_device.counts_of("rows").on_device, 3U);
  EXPECT_EQ(on_host.counts_of("rows").threads, 0U);
}

}  // namespace
}  // namespace stan_math_like::detail
