// The scheduler and the profiler against their targets, for the model that this file is linked with. schedule.py runs
// it, and doc/sections.md has the method.
//
// Each setting of STANFUSE_DEVICE has a thread, and so its own history. The threads take turns in one process, so that
// a drift in the machine's speed falls on all alike.
#include <sched.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <functional>
#include <semaphore>
#include <system_error>
#include <thread>
#include <vector>

#include "stan_math_like/model/model.hpp"
#include "stan_math_like/platform/clock.hpp"
#include "stan_math_like/platform/cores.hpp"
#include "stan_math_like/runtime/placement.hpp"
#include "stan_math_like/schedule/context.hpp"
#include "stan_math_like/schedule/profile.hpp"
#include "stan_math_like/schedule/section.hpp"
#include "stan_math_like/schedule/trajectory.hpp"

namespace stan_math_like::detail {
namespace {

constexpr int rounds = 5;
/// Each setting follows each other one once, since a turn leaves its data in the caches and its workers spinning.
constexpr std::array order_of_turns{0, 1, 2, 0, 2, 1};
constexpr int turns_in_a_round = 12;
constexpr int steps_in_a_trajectory = 3;
constexpr double longest_settling = 60;
const int first_core = sched_getcpu();

double median_of(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

/// Without pinning it there. A thread tends to keep its core, and a virtual machine's cores differ in speed.
void move_this_thread_to(int core) {
  cpu_set_t allowed;
  cpu_set_t one{};
  CPU_SET(core, &one);
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0 || sched_setaffinity(0, sizeof one, &one) != 0 ||
      sched_setaffinity(0, sizeof allowed, &allowed) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot move a thread to another core");
}

class timed_chain {
 public:
  timed_chain(const model& target, device_setting setting) : target_(target), context_({.device = setting}) {
    rng random(1);
    for (double& x : point_) x = 0.2 * random.uniform() - 0.1;
    run_for(0);
  }
  ~timed_chain() {
    seconds_wanted_ = -1;
    go_.release();
  }

  /// Returns the seconds per step of its trajectories, spare gradients and all.
  double run_for(double seconds) {
    seconds_wanted_ = seconds;
    go_.release();
    done_.acquire();
    return seconds_per_step_;
  }

  std::vector<section_profile> sections() const {
    const context_scope entered(context_);
    return section_profiles();
  }

  double all_seconds = 0;
  double spare_seconds = 0;

 private:
  void take_gradient() { target_.log_density(point_, gradient_, {}); }

  void take_turn() {
    move_this_thread_to(first_core);
    const core_claim claim;  // A chain that waits leaves all cores to the one that runs.
    const double started = seconds_now();
    double steps = 0;
    do {
      const trajectory_scope steady([&] {
        const double before = seconds_now();
        take_gradient();
        spare_seconds += seconds_now() - before;
      });
      for (int step = 0; step < steps_in_a_trajectory; ++step, ++steps) take_gradient();
    } while (seconds_now() - started < seconds_wanted_);
    const double seconds = seconds_now() - started;
    all_seconds += seconds;
    seconds_per_step_ = seconds / steps;
  }

  const model& target_;
  evaluation_context context_;
  std::vector<double> point_ = std::vector<double>(target_.dimension());
  std::vector<double> gradient_ = point_;
  double seconds_wanted_ = 0;
  double seconds_per_step_ = 0;
  std::binary_semaphore go_{0};
  std::binary_semaphore done_{0};
  std::jthread worker_{[this] {
    const context_scope entered(context_);
    for (go_.acquire(); seconds_wanted_ >= 0; go_.acquire()) {
      take_turn();
      done_.release();
    }
  }};
};

/// The choice of the section that takes longest, without those inside it.
choice_profile main_choice(const timed_chain& chain) {
  choice_profile longest;
  double most = -1;
  for (const section_profile& section : chain.sections()) {
    double seconds = 0;
    for (const place_profile& costs : section.places) seconds += costs.own_seconds;
    if (section.choices.empty() || seconds < most) continue;
    most = seconds;
    longest = section.choices[0];
  }
  return longest;
}

double seconds_in_sections(const timed_chain& chain) {
  double seconds = 0;
  for (const section_profile& section : chain.sections()) {
    for (const place_profile& costs : section.places) seconds += costs.own_seconds + costs.start_up_seconds;
  }
  return seconds;
}

void compare_settings(const char* data_file, double turn_seconds) {
  data_source data = data_source::from_file(data_file);
  const std::unique_ptr<model> target = make_model(data, 1);
  timed_chain host(*target, device_setting::host);
  timed_chain opencl(*target, device_setting::opencl);
  timed_chain automatic(*target, device_setting::automatic);

  // The first runs make plans, and say nothing of which section is the long one.
  automatic.run_for(0.05);
  while (main_choice(automatic).reason.find("not run long enough") != std::string::npos &&
         automatic.all_seconds < longest_settling)
    automatic.run_for(0.01);
  const double settling = automatic.all_seconds;
  // A first trial that is lost is at its greatest share of the run just as it ends.
  const double first_trial = main_choice(automatic).place == "host" ? automatic.spare_seconds / settling : 0;
  automatic.spare_seconds = 0;

  const double counted_before = seconds_in_sections(host);
  host.all_seconds = 0;
  const std::array chains{&host, &opencl, &automatic};
  std::array<std::vector<double>, 3> times;
  for (int round = 0; round < rounds; ++round) {
    for (std::vector<double>& time : times) time.push_back(0);
    for (int turn = 0; turn < turns_in_a_round * 3; ++turn) {
      const int k = order_of_turns[turn % order_of_turns.size()];
      times[k].back() += chains[k]->run_for(turn_seconds) / turns_in_a_round;
    }
  }
  std::printf("%g %g %g %s %g %g %g\n", median_of(times[0]), median_of(times[1]), median_of(times[2]),
              main_choice(automatic).place.c_str(), settling,
              std::max(first_trial, automatic.spare_seconds / automatic.all_seconds),
              (seconds_in_sections(host) - counted_before) / host.all_seconds);
  std::fflush(stdout);
}

/// Of a gradient with one operation, which `wrap` runs.
double seconds_per_gradient(const auto& wrap) {
  constexpr int count = 5'000;
  const double started = seconds_now();
  for (int k = 0; k < count; ++k) {
    const tape_scope tape;
    const var x = 1.5;
    wrap(k, [&] { return var(2 * x.val(), record(x.id(), 2)); }).grad();
  }
  return (seconds_now() - started) / count;
}

/// Each form is timed just after a bare gradient, so that a drift in the machine's speed is not taken for its cost.
void time_bookkeeping() {
  constexpr int pairs = 1001;
  std::array<std::vector<double>, 3> costs;
  const auto time_form = [&](std::size_t form, const auto& wrap) {
    const double bare = seconds_per_gradient([](int, const auto& body) { return body(); });
    costs[form].push_back(seconds_per_gradient(wrap) - bare);
  };
  for (int pair = 0; pair < pairs; ++pair) {
    time_form(0, [](int, const auto& body) { return in_section("lambda", body); });
    time_form(1, [](int, const auto& body) {
      start_profile_section("explicit", select_device("explicit"));
      const var result = body();
      end_profile_section("explicit");
      return result;
    });
    // A short run is timed whenever its size class differs from the last one's.
    time_form(2, [](int k, const auto& body) { return in_section("timed", 1 + k % 2, body); });
  }
  std::printf("%g %g %g\n", median_of(costs[0]), median_of(costs[1]), median_of(costs[2]));
}

}  // namespace
}  // namespace stan_math_like::detail

/// With no arguments, the bookkeeping. Else the seconds of a turn, and then data files.
int main(int count, char** words) try {
  namespace detail = stan_math_like::detail;
  if (count == 1) detail::time_bookkeeping();
  for (int k = 2; k < count; ++k) detail::compare_settings(words[k], std::atof(words[1]));
  return 0;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "Error: %s\n", failure.what());
  return 1;
}
