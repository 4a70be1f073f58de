#include "stan_math_like/schedule/trajectory.hpp"

#include "stan_math_like/platform/clock.hpp"
#include "stan_math_like/schedule/section_record.hpp"

namespace stan_math_like::detail {
namespace {

/// For one section at one pause. A trial takes 5 ms or 16 runs.
constexpr int most_spare_runs = 500;

}  // namespace

void trajectory_scope::begin(void (*spare_gradient)(const void*), const void* context) {
  thread_schedule& thread = this_threads_record().schedule;
  thread.now = thread_schedule::phase::between_trajectories;
  try {
    // A gradient may add to the list.
    for (std::size_t k = 0; k < thread.choices.size(); ++k) {
      section_choice& choice = *thread.choices[k];
      for (int run = 0; run < most_spare_runs && choice.wants_spare_run(); ++run) {
        const double started = seconds_now();
        spare_gradient(context);
        if (!choice.after_spare_run(seconds_now() - started)) break;
      }
    }
  } catch (...) {
    thread.now = thread_schedule::phase::free;
    throw;
  }
  thread.now = thread_schedule::phase::in_trajectory;
}

trajectory_scope::~trajectory_scope() { this_threads_record().schedule.now = thread_schedule::phase::free; }

}  // namespace stan_math_like::detail
