#include "stan_math_like/schedule/trajectory.hpp"

#include <algorithm>

#include "stan_math_like/platform/clock.hpp"
#include "stan_math_like/schedule/section_record.hpp"

namespace stan_math_like::detail {
namespace {

/// For one section at one pause. A trial takes 5 ms or 16 runs.
constexpr int most_spare_runs = 500;

thread_schedule& own_schedule() { return this_threads_record().schedule; }

}  // namespace

void pause_sections(function_ref<void()> spare_gradient) {
  thread_schedule& thread = own_schedule();
  thread.now = thread_schedule::phase::between_trajectories;
  try {
    // A gradient may add to the list.
    for (std::size_t k = 0; k < thread.choices.size(); ++k) {
      section_choice& choice = *thread.choices[k];
      for (int run = 0; run < most_spare_runs && choice.wants_spare_run(); ++run) {
        const double started = seconds_now();
        spare_gradient();
        if (!choice.after_spare_run(seconds_now() - started)) break;
      }
    }
  } catch (...) {
    thread.now = thread_schedule::phase::free;
    throw;
  }
  thread.now = thread_schedule::phase::in_trajectory;
}

trajectory_scope::trajectory_scope(function_ref<void()> spare_gradient) {
  trajectory_listener* const listener = own_schedule().listener;
  if (listener == nullptr || listener->trajectory_begins()) pause_sections(spare_gradient);
}

trajectory_scope::~trajectory_scope() {
  thread_schedule& thread = own_schedule();
  if (thread.listener == nullptr || thread.listener->trajectory_ends()) thread.now = thread_schedule::phase::free;
}

listening_scope::listening_scope(trajectory_listener& listener) { own_schedule().listener = &listener; }
listening_scope::~listening_scope() { own_schedule().listener = nullptr; }

steady_sections::steady_sections() { own_schedule().now = thread_schedule::phase::in_trajectory; }
steady_sections::~steady_sections() { own_schedule().now = thread_schedule::phase::free; }

bool sections_want_a_pause() { return std::ranges::any_of(own_schedule().choices, &section_choice::wants_a_pause); }

section_outlook outlook_of_sections() {
  const std::vector<section_choice*>& all = own_schedule().choices;
  return {std::ranges::any_of(all, [](const section_choice* next) { return next->times().current() != host_place; }),
          std::ranges::any_of(all, &section_choice::may_try_accelerator)};
}

}  // namespace stan_math_like::detail
