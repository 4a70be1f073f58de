// The scheduler's choices, with every time dictated by the test.
#include <barrier>
#include <fstream>
#include <semaphore>
#include <set>
#include <thread>

#include "stan_math_like/opencl/device_list.hpp"
#include "stan_math_like/opencl/device_stage.hpp"
#include "stan_math_like/opencl/device_timers.hpp"
#include "stan_math_like/platform/cores.hpp"
#include "stan_math_like/platform/shared_slot.hpp"
#include "stan_math_like/schedule/contender.hpp"
#include "stan_math_like/schedule/section.hpp"
#include "stan_math_like/schedule/trajectory.hpp"
#include "test/common/arrays.hpp"
#include "test/schedule/staged_machine.hpp"

namespace stan_math_like::test {
namespace {

using testing::HasSubstr;
using Choice = StagedMachine;

choice_profile choice_of(const std::string& name) { return latest_profile_of(name).choices.at(0); }

TEST_F(Choice, ShortRunsAndTinySectionsNeverLeaveTheHost) {
  as_a_chain([&] {
    EXPECT_THAT(run_sections(10, "brief", {1e-3, 1e-4, 1e-4}), testing::ElementsAre(testing::_, 0, 0));
    EXPECT_THAT(choice_of("brief").reason, HasSubstr("not run long enough"));
    EXPECT_THAT(run_sections(200000, "tiny", {15e-6, 1e-6, 1e-6}), testing::ElementsAre(testing::_, 0, 0));
    EXPECT_THAT(choice_of("tiny").reason, HasSubstr("shorter than a launch"));
  });
}

TEST_F(Choice, FindsTheFastestPlaceUnderNoiseAndSpendsLittleElsewhere) {
  detail::list_devices();
  const run_seconds cases[] = {{0.01, 0.002, 0.02}, {0.01, 0.008, 0.013}, {0.01, 0.013, 0.008},
                               {0.01, 0.012, 0.5},  {0.01, 0.008, 0.001}, {1.4, 2, 0.02}};
  for (const run_seconds& seconds : cases) {
    as_a_chain([&] {
      const auto best = static_cast<std::size_t>(std::min_element(seconds.begin(), seconds.end()) - seconds.begin());
      run_sections(8000, "noisy", seconds);
      EXPECT_EQ(choice_of("noisy").place, address_of(best));
      const run_seconds spent = run_sections(20000, "noisy", seconds);
      EXPECT_GT(spent[best], 0.95 * (spent[host] + spent[cpu] + spent[gpu]));
    });
  }
}

TEST_F(Choice, LosersNeverTakeATenthOfTheRunSoFarButAreTriedAgain) {
  as_a_chain([&] {
    double lost = 0;
    double all = 0;
    int stretches_with_trials = 0;
    for (int stretch = 0; stretch < 30; ++stretch) {
      const run_seconds spent = run_sections(1000, "losers", {0.01, 0.012, 0.03});
      lost += spent[cpu] + spent[gpu];
      all += spent[host] + spent[cpu] + spent[gpu];
      stretches_with_trials += spent[gpu] > 0;
      EXPECT_LT(lost, 0.1 * all);
    }
    EXPECT_GE(stretches_with_trials, 3);
  });
}

TEST_F(Choice, AGainWithinTheHysteresisMovesNothing) {
  as_a_chain([&] {
    for (int run = 0; run < 20000; ++run) {
      start_profile_section("close", select_device("close"));
      pass_time(present_place() == host ? 0.01 : 0.0099);
      end_profile_section("close");
      await_jobs();
    }
    EXPECT_EQ(choice_of("close").place, "host");
    EXPECT_THAT(choice_of("close").reason, HasSubstr("not clearly faster"));
  });
}

TEST_F(Choice, FollowsWhenTheWinnerSlowsAndWhenALoserQuickens) {
  as_a_chain([&] {
    run_sections(10000, "changing", {0.02, 0.03, 0.01});
    EXPECT_EQ(choice_of("changing").place, address_of(gpu));
    run_sections(300, "changing", {0.02, 0.03, 0.08});
    EXPECT_EQ(choice_of("changing").place, "host");
    run_sections(20000, "changing", {0.02, 0.005, 0.08});
    EXPECT_EQ(choice_of("changing").place, address_of(cpu));
  });
}

TEST_F(Choice, EachSizeClassHasItsOwn) {
  as_a_chain([&] {
    for (int run = 0; run < 3000; ++run) {
      run_section("sized", {0.01, 0.05, 0.05}, 600 + run % 400);
      run_section("sized", {0.1, 0.2, 0.05}, 1'000'000);
    }
    const std::vector<choice_profile> choices = latest_profile_of("sized").choices;
    ASSERT_EQ(choices.size(), 2U);
    EXPECT_EQ(std::pair(choices[0].size, choices[0].place), std::pair(std::size_t{512}, address_of(host)));
    EXPECT_EQ(std::pair(choices[1].size, choices[1].place), std::pair(std::size_t{524288}, address_of(gpu)));
  });
}

TEST_F(Choice, AnOuterSectionIsJudgedWithoutThoseInside) {
  as_a_chain([&] {
    for (int run = 0; run < 3000; ++run) {
      start_profile_section("shell", select_device("shell"));
      pass_time(present_place() == gpu ? 0.001 : 0.002);
      run_section("core", {1, 2, 2});
      end_profile_section("shell");
    }
    EXPECT_EQ(choice_of("shell").place, address_of(gpu));
    EXPECT_EQ(choice_of("core").place, "host");
  });
}

/// The first run on the GPU uploads data for five seconds, during which `meanwhile` happens.
void run_with_an_upload(const std::string& name, bool& is_uploaded, const std::function<void()>& meanwhile) {
  start_profile_section(name, select_device(name));
  if (present_place() == gpu && !std::exchange(is_uploaded, true)) {
    const detail::start_up_timer upload;
    pass_time(5);
    meanwhile();
  }
  pass_time(present_place() == gpu ? 0.0005 : 0.01);
  end_profile_section(name);
}

TEST_F(Choice, AnInnerSectionsUploadDoesNotMakeTheOuterOneWorthADevice) {
  as_a_chain([&] {
    bool is_uploaded = false;
    for (int run = 0; run < 500; ++run) {
      start_profile_section("thin shell", select_device("thin shell"));
      pass_time(60e-6);
      run_with_an_upload("big core", is_uploaded, [] {});
      end_profile_section("thin shell");
      await_jobs();
    }
    EXPECT_EQ(choice_of("big core").place, address_of(gpu));
    EXPECT_THAT(choice_of("thin shell").reason, HasSubstr("not run long enough"));
  });
}

TEST_F(Choice, ATrialThatAJobDisturbsIsSoonRepeated) {
  as_a_chain([&] {
    bool is_uploaded = false;
    std::binary_semaphore may_end(0);
    detail::background_job elsewhere;
    for (int run = 0; run < 500; ++run) {
      const bool was_uploaded = is_uploaded;
      run_with_an_upload("disturbed", is_uploaded, [&] { elsewhere.start([&] { may_end.acquire(); }); });
      if (is_uploaded && !was_uploaded) may_end.release();
      await_jobs();
    }
    EXPECT_EQ(choice_of("disturbed").place, address_of(gpu));
  });
}

/// Two sections, of which the second reads what the first wrote, and pays `moving` if it was written elsewhere.
void run_neighbours(run_seconds first, run_seconds second, double moving) {
  for (int run = 0; run < 20000; ++run) {
    start_profile_section("producer", select_device("producer"));
    const std::size_t written = present_place();
    pass_time(first[written]);
    end_profile_section("producer");

    start_profile_section("consumer", select_device("consumer"));
    const double moved = present_place() == written ? 0 : moving;
    detail::device_usage_so_far().transfer_seconds += moved;
    pass_time(second[present_place()] + moved);
    end_profile_section("consumer");
    await_jobs();
  }
}

TEST_F(Choice, ASectionAnswersForWhatItsNeighbourMustFetch) {
  as_a_chain([&] {
    run_neighbours({0.01, 0.1, 0.005}, {0.01, 0.1, 0.1}, 0.02);
    EXPECT_EQ(choice_of("producer").place, "host");
    EXPECT_THAT(choice_of("producer").reason, HasSubstr("for moving arrays"));
  });
}

TEST_F(Choice, NeighboursThatLoseAloneMoveTogether) {
  as_a_chain([&] {
    run_neighbours({0.01, 0.1, 0.005}, {0.01, 0.1, 0.005}, 0.02);
    EXPECT_EQ(choice_of("producer").place, address_of(gpu));
    EXPECT_EQ(choice_of("consumer").place, address_of(gpu));
  });
}

TEST_F(Choice, NothingChangesWithinATrajectoryAndTrialsTakeFewSpareGradients) {
  as_a_chain([&] {
    run_seconds seconds{0.01, 0.02, 0.002};
    int spare = 0;
    std::set<std::size_t> all_places;
    for (int trajectory = 0; trajectory < 200; ++trajectory) {
      if (trajectory == 100) seconds[gpu] = 0.05;
      const detail::trajectory_scope steady([&] { spare += run_section("leapfrog", seconds) <= gpu; });
      std::set<std::size_t> places;
      for (int step = 0; step < 255; ++step) places.insert(run_section("leapfrog", seconds));
      EXPECT_EQ(places.size(), 1U);
      all_places.merge(places);
    }
    EXPECT_THAT(all_places, testing::ElementsAre(host, gpu));
    EXPECT_EQ(choice_of("leapfrog").place, "host");
    EXPECT_THAT(spare, testing::AllOf(testing::Gt(0), testing::Lt(200 * 255 / 50)));
  });
}

TEST_F(Choice, ATrialWaitsWhileAnotherChainHasTheTurn) {
  detail::list_devices();
  as_a_chain([&] {
    const run_seconds seconds{0.01, 0.02, 0.002};
    {
      const detail::shared_slot turn("trials");
      EXPECT_EQ(run_sections(100, "patient", seconds)[gpu], 0);
    }
    EXPECT_GT(run_sections(10, "patient", seconds)[gpu], 0);
  });
}

TEST_F(Choice, ChainsAreDealtOutAmongDevicesThatAreAlike) {
  std::array<int, 4> devices{};
  std::barrier all_seated(std::ssize(devices));
  {
    std::vector<std::jthread> chains;
    chains.reserve(devices.size());
    for (int& device : devices) {
      chains.emplace_back([&] {
        device = detail::own_device(0);
        all_seated.arrive_and_wait();
      });
    }
  }
  EXPECT_THAT(devices, testing::UnorderedElementsAre(1, 1, 2, 2));
}

TEST_F(Choice, AChainTakesNoCoresFromAnother) {
  const detail::core_claim other_chain;
  as_a_chain([&] {
    const detail::core_claim this_chain;
    const double on_the_cpu = run_sections(10000, "greedy", {0.01, 0.005, 0.02})[cpu];
    EXPECT_EQ(on_the_cpu > 0, detail::thread_limit() == 1);
  });
}

class SavedSchedule : public StagedMachine {
 protected:
  static std::string refusal_of(const std::string& content) {
    std::ofstream(scratch_path("bad.json")) << content;
    return message_of<std::invalid_argument>([] { pin_schedule(scratch_path("bad.json")); });
  }

  const std::string path = scratch_path("schedule.json");
  const std::string name = "a \"name\",\n<b>\\";
};

TEST_F(SavedSchedule, PinnedItHoldsFromTheFirstRunAndLoadedItIsOnlyAStart) {
  as_a_chain([&] { run_sections(8000, name, {0.01, 0.02, 0.002}); });
  save_schedule(path);

  const run_seconds reversed{0.002, 0.02, 0.01};
  pin_schedule(path);
  as_a_chain([&] {
    EXPECT_THAT(run_sections(5000, name, reversed), testing::ElementsAre(0, 0, testing::_));
    EXPECT_THAT(run_sections(5000, "unnamed", {0.01, 0.001, 0.001}), testing::ElementsAre(testing::_, 0, 0));
  });

  load_schedule(path);
  as_a_chain([&] {
    run_sections(50, name, reversed);
    EXPECT_EQ(choice_of(name).place, address_of(gpu));
    run_sections(5000, name, reversed);
    EXPECT_EQ(choice_of(name).place, "host");
  });
}

TEST_F(SavedSchedule, OneFromAnotherMachineLoadsButCannotBePinned) {
  std::ofstream(path) << "\xEF\xBB\xBF"
                      << R"({"format": "stanfuse-schedule", "version": 1, "sections": [{"name": "s", "on": "X: Y"}]})"
                      << "\r\n";
  load_schedule(path);
  as_a_chain([&] { EXPECT_GT(run_sections(100, "s", {0.01, 0.1, 0.1})[host], 0.5); });
  pin_schedule(path);
  as_a_chain([] {
    EXPECT_THAT(message_of<std::runtime_error>([] { select_device("s"); }), HasSubstr("section \"s\" to 'X: Y', but"));
  });
}

TEST_F(SavedSchedule, AFaultIsNamed) {
  const std::string head = R"({"format": "stanfuse-schedule", "version": )";
  EXPECT_THAT(refusal_of(""), HasSubstr("bad.json': it is not JSON"));
  EXPECT_THAT(refusal_of("{\n\n" + std::string(100000, '[')), HasSubstr("not JSON (line 3"));
  EXPECT_THAT(refusal_of("[]"), HasSubstr("\"format\" is missing"));
  EXPECT_THAT(refusal_of(profile_json()), HasSubstr("its format is 'stanfuse-profile'"));
  EXPECT_THAT(refusal_of(head + "2}"), HasSubstr("its version is 2, and this release reads up to 1"));
  EXPECT_THAT(refusal_of(head + R"(1, "sections": [{"name": 3}]})"), HasSubstr("\"name\" must be text"));
  EXPECT_THAT(refusal_of(head + R"(1, "sections": [{"name": "s", "on": "host"}, {"name": "s", "on": "host"}]})"),
              HasSubstr("\"s\" twice"));
  EXPECT_THAT(refusal_of(head + R"(1, "sections": [], "kernels": [{"key": "1", "groups_per_unit": 0}]})"),
              HasSubstr("from 1 to 64"));
  EXPECT_THAT(message_of<std::invalid_argument>([] { load_schedule(scratch_path("none")); }),
              HasSubstr("No such file"));
  EXPECT_THROW(save_schedule(scratch_path("none/schedule.json")), std::runtime_error);
}

}  // namespace
}  // namespace stan_math_like::test
