// The machine that the scheduler's tests run on: a clock that moves only when told, three devices, and a driver that
// fails when told.
//
// POCL supplies the devices. The first kind is two alike that share the host's memory. The second is one that is
// passed off as a GPU, so arrays are really copied to it.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <atomic>
#include <functional>
#include <string>

#include "stan_math_like/schedule/profile.hpp"
#include "stan_math_like/support/rng.hpp"

namespace stan_math_like::test {

enum class fault { none, build, allocation, launch };

struct staged_driver {
  std::atomic<fault> failing{fault::none};
  std::atomic<bool> holds_builds{false};  // They wait while this is set.
  std::atomic<int> builds_begun{0};
  /// What the clock moves by in a launch of so many work-groups.
  std::atomic<double (*)(std::size_t groups)> launch_seconds{nullptr};
};
inline staged_driver driver;

inline constexpr std::size_t host = 0;
inline constexpr std::size_t cpu = 1;
inline constexpr std::size_t gpu = 2;
/// The pretended GPU takes no larger buffer.
inline constexpr std::size_t largest_gpu_buffer = std::size_t{4} << 20;

/// Seconds for a run in each of the three places.
using run_seconds = std::array<double, 3>;

std::size_t present_place();
std::string address_of(std::size_t place);

void pass_time(double seconds);
/// Lets a background job end, as it would have in the time of a few runs.
void await_jobs();

/// On a new thread, which has no history.
void as_a_chain(const std::function<void()>& body);

section_profile latest_profile_of(const std::string& name);
std::string scratch_path(const std::string& name);

class StagedMachine : public testing::Test {
 protected:
  StagedMachine();
  ~StagedMachine() override;

  /// One run of the explicit form, which takes `seconds` give or take a tenth, and one time in twenty, ten times that.
  /// Returns its place.
  std::size_t run_section(const std::string& name, run_seconds seconds, std::size_t size = 0);
  /// Returns the seconds spent in each place.
  run_seconds run_sections(int count, const std::string& name, run_seconds seconds);

  rng noise{1};
};

}  // namespace stan_math_like::test
