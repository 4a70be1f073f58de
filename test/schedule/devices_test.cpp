// Sections with real kernels: building them in the background, moving arrays among devices, and failures.
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <thread>

#include "stan_math_like/fun/elementary.hpp"
#include "stan_math_like/fun/operators.hpp"
#include "stan_math_like/opencl/device_list.hpp"
#include "stan_math_like/opencl/group_tuning.hpp"
#include "stan_math_like/opencl/resident.hpp"
#include "stan_math_like/platform/environment.hpp"
#include "stan_math_like/rev/stored.hpp"
#include "stan_math_like/schedule/context.hpp"
#include "stan_math_like/schedule/schedule_file.hpp"
#include "stan_math_like/schedule/section.hpp"
#include "test/common/arrays.hpp"
#include "test/common/new_process.hpp"
#include "test/schedule/staged_machine.hpp"

namespace stan_math_like::test {
namespace {

using testing::HasSubstr;

class Devices : public StagedMachine {
 protected:
  /// The slope of `sum(exp(b * x))`, in a section that takes `seconds`. It checks the value, wherever it was found.
  double checked_slope(const std::string& name, run_seconds seconds = {}) const {
    const tape_scope tape;
    const var b = 0.5;
    const var total = in_section(name, [&] {
      pass_time(seconds[present_place()]);
      return sum(exp(b * x));
    });
    total.grad();
    EXPECT_NEAR(b.adj(), slope, 1e-11 * slope);
    return b.adj();
  }

  void set_rows(std::size_t rows) {
    const doubles values = uniforms(noise, rows);
    x = to_matrix_cl(values);
    slope = 0;
    for (const double value : values) slope += value * std::exp(0.5 * value);
  }

  static void give_schedule(void (*give)(const std::string&), std::size_t place, const std::string& name) {
    const std::string label = detail::list_devices()[detail::device_kinds()[place - 1][0]].label();
    std::ofstream(scratch_path("given.json")) << R"({"format": "stanfuse-schedule", "version": 1, "sections": [)"
                                              << R"({"name": ")" << name << R"(", "on": ")" << label << "\"}]}";
    give(scratch_path("given.json"));
  }

  /// In a process of its own, which has built nothing and not yet warned. `pattern` is for all that it prints.
  static void in_a_new_process(const std::function<void()>& body, const std::string& pattern) {
    run_in_a_new_process([&] { as_a_chain(body); }, pattern);
  }

  void survive(fault kind, const std::string& cause) {
    set_rows(1000);
    in_a_new_process(
        [&] {
          driver.failing = kind;
          for (int run = 0; run < 2000; ++run, await_jobs()) checked_slope("failing", {0.1, 0.05, 0.05});
          const section_profile costs = latest_profile_of("failing");
          EXPECT_EQ(costs.choices[0].place, "host");
          EXPECT_THAT(costs.choices[0].reason, testing::ContainsRegex(cause));
          EXPECT_LE(costs.device.runs, 2U);
        },
        "stanfuse: [^\n]*" + cause + "[^\n]*; running on the host\n");
  }

  matrix_cl<double> x;
  double slope = 0;
};

TEST_F(Devices, AFailedBuildLeavesTheSectionOnTheHostWithOneWarning) { survive(fault::build, "did not build"); }
TEST_F(Devices, AFailedAllocationDoesToo) { survive(fault::allocation, "Allocation Failure"); }
TEST_F(Devices, AFailedLaunchDoesToo) { survive(fault::launch, "Out of Resources"); }

TEST_F(Devices, DataTooBigForOneBufferRunsOnTheDeviceInPieces) {
  set_rows(largest_gpu_buffer / sizeof(double) + 1000);
  as_a_chain([&] {
    give_schedule(pin_schedule, gpu, "too big");
    checked_slope("too big");
    EXPECT_EQ(latest_profile_of("too big").launches, 3U);
  });
}

TEST_F(Devices, TheHostCarriesOnWhileKernelsAreBuilt) {
  set_rows(1000);
  in_a_new_process(
      [&] {
        const run_seconds seconds{0.5, 1, 0.1};
        driver.holds_builds = true;
        for (; driver.builds_begun == 0; ::usleep(1000)) checked_slope("building", {0.01, 1, 0.1});
        for (int run = 0; run < 100; ++run) checked_slope("building", seconds);
        EXPECT_EQ(latest_profile_of("building").device.runs, 0U);

        driver.holds_builds = false;
        driver.holds_builds.notify_all();
        for (int run = 0; run < 1000; ++run, await_jobs()) checked_slope("building", seconds);
        EXPECT_EQ(latest_profile_of("building").choices[0].place, address_of(gpu));
        EXPECT_GT(latest_profile_of("building").places.back().launches, 0U);
      },
      "");
}

TEST_F(Devices, TheChainsOwnThreadBuildsNothing) {
  set_rows(1000);
  as_a_chain([&] {
    for (int run = 0; run < 1000; ++run, await_jobs()) checked_slope("handed over", {0.5, 1, 1});
    EXPECT_EQ(latest_profile_of("handed over").places.size(), 3U);
    EXPECT_EQ(detail::device_usage_so_far().builds, 0U);
  });
}

TEST_F(Devices, ALaunchThatFailsMidRunMovesTheSectionButIsAnErrorWhenPinned) {
  set_rows(1000);
  as_a_chain([&] {
    for (int run = 0; run < 100; ++run, await_jobs()) checked_slope("mid-run", {0.1, 1, 0.01});
    ASSERT_EQ(latest_profile_of("mid-run").choices[0].place, address_of(gpu));
    driver.failing = fault::launch;
    checked_slope("mid-run");
    EXPECT_EQ(latest_profile_of("mid-run").choices[0].place, "host");

    give_schedule(pin_schedule, gpu, "pinned");
    EXPECT_THAT(message_of<std::runtime_error>([&] { checked_slope("pinned"); }), HasSubstr("pins a section"));
  });
}

TEST_F(Devices, ASectionWithNoArrayWorkIsTriedOnce) {
  as_a_chain([&] {
    for (int run = 0; run < 3000; ++run, await_jobs())
      in_section("scalar", [] { pass_time(present_place() == host ? 0.1 : 0.09); });
    EXPECT_EQ(latest_profile_of("scalar").device.runs, 2U);
    EXPECT_THAT(latest_profile_of("scalar").choices[0].reason, HasSubstr("no array work"));
  });
}

TEST_F(Devices, AnArrayThatResidesOnOneDeviceIsReadOnAnother) {
  set_rows(2 * detail::least_resident_size);
  const auto on = [](std::size_t place) {
    return detail::placement{detail::side::device, detail::own_device(place - 1), nullptr};
  };
  doubles expected = values_of(x);
  for (double& value : expected) value = -value;
  for (const auto& [writer, reader] : {std::pair(gpu, cpu), std::pair(cpu, gpu)}) {
    const detail::side_scope writing(on(writer));
    const detail::array negated = detail::values_anywhere((-x).graph());
    ASSERT_TRUE(negated->storage.is_resident);
    const detail::side_scope reading(on(reader));
    const detail::array again = detail::values_anywhere((-matrix_cl<double>(negated)).graph());
    const detail::side_scope back(on(writer));
    detail::bring_home(again->storage);
    EXPECT_EQ(doubles(again->storage.values(), again->storage.values() + again.size()), values_of(x));
    EXPECT_EQ(values_of(matrix_cl<double>(negated)), expected);
  }
}

TEST_F(Devices, ContextsKeepToTheirOwnDevicesAndSchedules) {
  set_rows(1000);
  const std::string gpu_label = detail::list_devices()[0].label();
  std::ofstream(scratch_path("own.json")) << R"({"format": "stanfuse-schedule", "version": 1, "sections": [)"
                                          << R"({"name": "shared", "on": ")" << gpu_label << "\"}]}";
  const std::vector<std::pair<evaluation_context, std::string>> told{
      {evaluation_context({.device = device_setting::opencl, .opencl_device = "0:2"}), "0:2"},
      {evaluation_context({.device = device_setting::opencl, .opencl_device = "0:1"}), "0:1"},
      {evaluation_context({.schedule = scratch_path("own.json")}), "0:0"},
      {evaluation_context(), "host"}};
  const auto take_turns = [&] {
    for (int run = 0; run < 3; ++run) {
      for (const auto& entry : told) {
        const context_scope entered(entry.first);
        checked_slope("shared");
      }
    }
  };
  {
    const std::jthread first(take_turns);
    const std::jthread second(take_turns);
  }
  for (const auto& [context, place] : told) {
    const context_scope entered(context);
    ASSERT_THAT(section_profiles(), testing::SizeIs(2));
    for (const section_profile& section : section_profiles()) {
      ASSERT_THAT(section.places, testing::SizeIs(1));
      EXPECT_EQ(section.places[0].place, place);
      EXPECT_EQ(section.places[0].runs, 3U);
      EXPECT_EQ(section.launches >= 3, place != "host");
    }
  }
}

TEST_F(Devices, ContextsThatShareAPlanKeepTheirOwnWorkGroups) {
  set_rows(std::size_t{1} << 18);
  static std::size_t most_groups = 0;
  driver.launch_seconds = [](std::size_t groups) {
    most_groups = std::max(most_groups, groups);
    return groups == 3 ? 1.0 : 2.0;
  };
  const auto groups_in = [&](const evaluation_context& context) {
    const context_scope entered(context);
    most_groups = 0;
    checked_slope("grouped");
    return most_groups;
  };
  const evaluation_context tuned({.device = device_setting::opencl, .opencl_device = "0:0"});
  const evaluation_context pinned(tuned.settings());
  groups_in(tuned);
  {
    const context_scope outer(tuned);
    const std::string key = detail::group_counts_in_use().begin()->first;
    const context_scope inner(pinned);
    detail::pin_group_counts({{key, 5}});
  }
  for (int run = 0; run < 2; ++run) {
    EXPECT_EQ(groups_in(pinned), 5U);
    EXPECT_EQ(groups_in(tuned), 3U);
  }
}

TEST_F(Devices, WorkGroupsAreTunedOnceAndAPinnedScheduleKeepsThem) {
  set_rows(std::size_t{1} << 18);
  const auto forget_tuning = [] {
    for (const auto& entry : std::filesystem::directory_iterator(detail::cache_folder("opencl"))) {
      if (entry.path().extension() == ".groups") std::filesystem::remove(entry);
    }
  };
  const auto slope_and_launches = [&] {
    std::pair<double, std::size_t> found;
    as_a_chain([&] {
      const detail::side_scope there({detail::side::device, detail::own_device(gpu - 1), nullptr});
      const tape_scope tape;
      const var b = 0.5;
      var(sum(exp(b * x))).grad();
      found = {b.adj(), detail::device_usage_so_far().launches};
    });
    return found;
  };
  forget_tuning();
  driver.launch_seconds = [](std::size_t groups) { return groups == 3 ? 1.0 : 2.0; };  // It has one compute unit.
  const auto [tuned, launches] = slope_and_launches();
  EXPECT_NEAR(tuned, slope, 1e-11 * slope);
  EXPECT_GT(launches, 7U);
  EXPECT_THAT(detail::group_counts_in_use(), testing::ElementsAre(testing::Pair(testing::_, 3)));
  save_schedule(scratch_path("tuned.json"));

  detail::forget_schedule();
  EXPECT_EQ(slope_and_launches(), std::pair(tuned, std::size_t{1}));
  detail::forget_schedule();
  forget_tuning();
  pin_schedule(scratch_path("tuned.json"));
  EXPECT_EQ(slope_and_launches(), std::pair(tuned, std::size_t{1}));
}

}  // namespace
}  // namespace stan_math_like::test
