// Where one thread runs one section at one size class. It takes the verdicts from a `chooser`, and sees to all that a
// trial needs first: a device that is ready, a moment between trajectories, and its turn among the machine's chains.
//
// A run asks `next` and reports to `record`. All else happens in `review`, every few milliseconds.
#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "stan_math_like/platform/shared_slot.hpp"
#include "stan_math_like/schedule/chooser.hpp"
#include "stan_math_like/schedule/contender.hpp"

namespace stan_math_like::detail {

class section_choice;
class trajectory_listener;

/// What the choices of one thread share.
struct thread_schedule {
  enum class phase { free, between_trajectories, in_trajectory };

  std::vector<section_choice*> choices;
  phase now = phase::free;
  trajectory_listener* listener = nullptr;
  /// Hears of each job that ends, with the section and the place that it was for.
  void (*on_job)(const std::string& section, std::size_t place, const job_report& job) = nullptr;

  /// For a thread that is ending: no job may be running when the process exits.
  void close();
};

/// Where one run goes.
struct run_site {
  std::size_t place;
  placement at;

  bool is_rehearsal() const { return place == host_place && at.notes != nullptr; }
};

struct run_report {
  run_cost cost;
  double one_time_seconds;
  bool has_gradient;
  bool is_timed;  // Else `cost` is that of an earlier run.
  /// False if the run could have used a device only through launches, and made none.
  bool may_have_used_device;
};

class section_choice {
 public:
  /// Throws if the settings or the pinned schedule ask for a device that cannot be used.
  section_choice(thread_schedule& thread, const std::string& name, int size_class);

  run_site next() {
    if (times_.spent() >= next_review_) review();
    if (thread_.now != thread_schedule::phase::in_trajectory) return site_of(place_outside_trajectories());
    is_sampled_ = true;
    return site_of(times_.current());
  }
  /// For a run whose side the user gave.
  run_site on_side(side where);
  /// Starts nothing and throws nothing, so a destructor may call it.
  void record(const run_site& site, const run_report& run);

  /// Whether it has a step to take that must wait until no trajectory is under way.
  bool wants_a_pause() const;
  bool may_try_accelerator() const;
  /// Between trajectories: whether the section should run once more, for its trial or on the way to one.
  bool wants_spare_run();
  /// Follows each such run, with all that it took. False if the gradient did not reach the section.
  bool after_spare_run(double seconds);

  void close();

  int size_class() const { return size_class_; }
  std::size_t runs() const { return runs_; }
  const chooser& times() const { return times_; }
  std::size_t places() const { return contenders_.size() + 1; }
  /// Null for the host, and for a device that could not be found.
  const device_entry* device_at(std::size_t place) const;
  /// Why it is where it is, as a sentence's second half.
  std::string reason() const;

 private:
  contender& contender_at(std::size_t place);
  std::size_t place_outside_trajectories() const;
  run_site site_of(std::size_t place);

  void fix_at(std::size_t place, std::string reason);
  void obey_pin();

  void review();
  void take_next_step();
  bool finish_job();
  bool find_devices();
  bool is_ready(std::size_t place, bool is_hinted);
  bool may_change_place() const;
  bool should_hurry() const;
  bool is_crowded_out(std::size_t place) const;
  bool has_waited_for(bool is_accelerator, bool is_open, bool is_hinted);
  bool take_turn();
  void start_trial(std::size_t place);
  void after_trial();
  void rule_out(std::size_t place, const std::string& cause);
  void take_evidence(std::size_t place, run_cost cost);

  thread_schedule& thread_;
  const std::string& name_;
  int size_class_;
  chooser times_;
  double next_review_ = 0;            // In `times_.spent()`.
  std::deque<contender> contenders_;  // From place 1 on.
  std::string fixed_reason_;          // Empty while measurements decide.
  std::optional<std::string> hint_;   // From a loaded schedule: a device's label, or empty for the host.

  std::optional<bool> is_warm_;
  background_job job_;
  std::size_t job_place_ = host_place;
  std::size_t rehearsed_place_ = host_place;  // The host if there is no rehearsal.

  std::unique_ptr<shared_slot> turn_;
  std::size_t tried_place_ = host_place;  // Of the latest trial.
  std::optional<double> refused_since_;
  std::size_t runs_without_evidence_ = 0;
  /// Sections that are held back only by what they would have to move try a place together, and move together.
  section_choice* leader_ = nullptr;
  double followers_extra_ = 0;

  std::size_t runs_ = 0;
  std::size_t runs_before_spare_ = 0;
  double charged_for_spare_ = 0;
  bool has_gradient_ = false;
  bool has_run_in_singles_ = false;
  bool is_sampled_ = false;  // It has run in a trajectory.
  bool was_crowded_out_ = false;
  bool awaits_a_pause_ = false;
  bool is_hurrying_ = false;  // It takes all steps at one pause, and waits for their jobs.
  bool has_hurried_ = false;
};

}  // namespace stan_math_like::detail
