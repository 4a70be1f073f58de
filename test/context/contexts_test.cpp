// Evaluation contexts as C++ users see them.
#include <gmock/gmock.h>

#include <cstdlib>
#include <filesystem>
#include <mutex>
#include <thread>

#include "stan_math_like/fun/elementary.hpp"
#include "stan_math_like/fun/operators.hpp"
#include "stan_math_like/fun/reductions.hpp"
#include "stan_math_like/host/parallel.hpp"
#include "stan_math_like/opencl/device_stage.hpp"
#include "stan_math_like/platform/context_state.hpp"
#include "stan_math_like/platform/cores.hpp"
#include "stan_math_like/platform/environment.hpp"
#include "stan_math_like/runtime/placement.hpp"
#include "stan_math_like/schedule/context.hpp"
#include "stan_math_like/schedule/profile_file.hpp"
#include "stan_math_like/schedule/section.hpp"

namespace stan_math_like {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

class Contexts : public testing::Test {
 protected:
  /// Its slope is 1000 exp(b).
  var total(var b) const { return sum(exp(b * ones)); }

  std::size_t launches_of_a_gradient() const {
    const std::size_t before = detail::device_usage_so_far().launches;
    const tape_scope tape;
    const var b = 0.0;
    total(b).grad();
    EXPECT_EQ(b.adj(), 1000);
    return detail::device_usage_so_far().launches - before;
  }

  static std::string fresh_path(const std::string& name) {
    std::string path = detail::cache_folder("test") + "/context-" + name;
    std::filesystem::remove_all(path);
    return path;
  }

  const matrix_cl<double> ones = to_matrix_cl(std::vector(1000, 1.0));
  const evaluation_context host{{.device = device_setting::host}};
  const evaluation_context device{{.device = device_setting::opencl}};
};

TEST_F(Contexts, ScopesNestAndAnExceptionLeavesThem) {
  const context_scope outer(host);
  EXPECT_EQ(launches_of_a_gradient(), 0U);
  const tape_scope tape;
  const auto fail_in_a_section = [&] {
    const context_scope inner(device);
    EXPECT_GT(launches_of_a_gradient(), 0U);
    start_profile_section("left open", true);
    throw std::domain_error("rejected");
  };
  EXPECT_THROW(fail_in_a_section(), std::domain_error);
  EXPECT_EQ(launches_of_a_gradient(), 0U);
  EXPECT_EQ(detail::this_thread.open_sections, 0U);
}

TEST_F(Contexts, ASectionEndsOnlyInItsOwn) {
  const context_scope outer(host);
  const tape_scope tape;
  start_profile_section("outer", false);
  {
    const context_scope inner(device);
    EXPECT_THROW(end_profile_section("outer"), std::logic_error);
  }
  end_profile_section("outer");
}

TEST_F(Contexts, OneGradientPassesThroughSeveralEvenAfterTheirEnd) {
  const context_scope outer(host);
  std::vector<std::weak_ptr<detail::context_state>> states;
  std::vector<detail::side> reverse_sides;
  {
    const tape_scope tape;
    const var b = 0.0;
    var both = total(b);
    for (const device_setting where : {device_setting::opencl, device_setting::host}) {
      const context_scope entered(evaluation_context({.device = where}));
      states.push_back(detail::current_context().weak_from_this());
      both += in_section("part", [&] {
        reverse_pass_callback([&] { reverse_sides.push_back(detail::current_side()); });
        return total(b);
      });
    }
    both.grad();
    EXPECT_EQ(b.adj(), 3000);
  }
  EXPECT_THAT(reverse_sides, testing::ElementsAre(detail::side::host, detail::side::device));
  EXPECT_THAT(section_profiles(), testing::IsEmpty());
  in_section("the thread's next new record frees them", [] {});
  for (const auto& state : states) EXPECT_TRUE(state.expired());
}

TEST_F(Contexts, AThreadMayEndWithSectionsOnItsTape) {
  std::weak_ptr<detail::context_state> state;
  std::jthread([&] {
    const var b = 0.0;
    total(b).grad();
    const context_scope entered(evaluation_context({.device = device_setting::host}));
    state = detail::current_context().weak_from_this();
    in_section("kept", [&] { return total(b); });
  }).join();
  EXPECT_TRUE(state.expired());
}

TEST_F(Contexts, EachHasItsOwnThreadsAndItsHelpersAreInIt) {
  const auto most_busy = [](int threads, int& most) {
    const context_scope entered(evaluation_context({.threads = threads}));
    const int limit = detail::thread_limit();
    std::mutex lock;
    int busy = 0;
    const auto count = [&](int change) {
      const std::lock_guard hold(lock);
      most = std::max(most, busy += change);
    };
    for (int round = 0; round < 20 || (most < limit && round < 5000); ++round) {
      detail::parallel_for(8, [&](std::size_t) {
        EXPECT_EQ(detail::current_settings().threads, threads);
        count(1);
        std::this_thread::sleep_for(std::chrono::microseconds(200));
        count(-1);
      });
    }
  };
  int of_one = 0;
  int of_two = 0;
  {
    const std::jthread first([&] { most_busy(1, of_one); });
    const std::jthread second([&] { most_busy(2, of_two); });
  }
  EXPECT_EQ(of_one, 1);
  EXPECT_EQ(of_two, std::min(2, detail::usable_cores()));
}

TEST_F(Contexts, EachWritesItsOwnReportsAtItsEnd) {
  const std::string profile_path = fresh_path("profile.json");
  const std::string trace_path = fresh_path("trace.json");
  {
    const context_scope reporting(evaluation_context({.profile_to = profile_path, .trace_to = trace_path}));
    in_section("reported", [&] {
      const context_scope other(host);
      in_section("unreported", [] {});
      EXPECT_THAT(chrome_trace(), testing::Not(HasSubstr("reported")));
      EXPECT_EQ(section_profiles().at(0).parent, "");
    });
    EXPECT_THAT(chrome_trace(), HasSubstr("\"reported\""));
    EXPECT_FALSE(std::filesystem::exists(profile_path));
  }
  EXPECT_THAT(detail::read_profile(profile_path),
              testing::ElementsAre(testing::Field(&section_profile::name, "reported")));
  EXPECT_TRUE(std::filesystem::exists(trace_path));
}

TEST_F(Contexts, ABadSettingIsNamedAndHarmsNoOther) {
  EXPECT_THAT([] { return evaluation_context({.threads = -2}); },
              ThrowsMessage<std::invalid_argument>(HasSubstr("threads is -2")));
  {
    const context_scope entered(evaluation_context({.device = device_setting::opencl, .opencl_device = "9:9"}));
    EXPECT_THAT([&] { launches_of_a_gradient(); },
                ThrowsMessage<std::runtime_error>(HasSubstr("is opencl, but there is no OpenCL device 9:9")));
  }
  {
    const context_scope entered(evaluation_context({.profile_to = "/no/such/folder/profile.json"}));
    EXPECT_THAT([] { in_section("any", [] {}); },
                ThrowsMessage<std::invalid_argument>(HasSubstr("the context's profile_to is '/no/such")));
  }
  const context_scope entered(device);
  EXPECT_GT(launches_of_a_gradient(), 0U);
}

TEST(Settings, WhatIsNotGivenComesFromTheEnvironment) {
  testing::GTEST_FLAG(death_test_style) = "threadsafe";
  const auto read_and_exit = [] {
    ::setenv("STANFUSE_DEVICE", "opencl", 1);
    ::setenv("STANFUSE_LIFT", "0", 1);
    ::setenv("STAN_NUM_THREADS", "never read", 1);
    const evaluation_context context({.threads = 3});
    ::setenv("STANFUSE_DEVICE", "host", 1);
    const evaluation_settings& read = context.settings();
    std::_Exit(read.device == device_setting::opencl && !read.lift ? read.threads : 0);
  };
  EXPECT_EXIT(read_and_exit(), testing::ExitedWithCode(3), "");
}

}  // namespace
}  // namespace stan_math_like
