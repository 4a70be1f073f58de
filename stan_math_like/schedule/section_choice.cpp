#include "stan_math_like/schedule/section_choice.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>

#include "stan_math_like/opencl/device_preparation.hpp"
#include "stan_math_like/opencl/device_stage.hpp"
#include "stan_math_like/opencl/discovery.hpp"
#include "stan_math_like/platform/context_state.hpp"
#include "stan_math_like/platform/cores.hpp"
#include "stan_math_like/platform/environment.hpp"
#include "stan_math_like/runtime/device_status.hpp"
#include "stan_math_like/schedule/schedule_file.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

// In seconds of the section's own time.
constexpr double review_interval = 0.01;
/// Whoever has the turn may have been stopped.
constexpr double longest_wait_for_a_turn = 2;
/// With runs as long as this, one trajectory on the host may take longer than getting an accelerator ready.
constexpr double urgent_run = 0.05;

/// A loaded schedule that has the section on the host puts off its first trial by this factor.
constexpr double patience_of_a_host_hint = 8;
constexpr std::size_t most_runs_without_evidence = 64;

/// The place whose devices have this label, or the host.
std::size_t place_labelled(const std::string& label) {
  const std::vector<device_kind>& kinds = device_kinds();
  for (std::size_t k = 0; k < kinds.size(); ++k) {
    if (list_devices()[kinds[k][0]].label() == label) return k + 1;
  }
  return host_place;
}

bool is_accelerator_place(std::size_t place) {
  return place != host_place && !list_devices()[device_kinds()[place - 1][0]].is_the_cpu;
}

std::string ratio_text(double ratio) {
  if (ratio < 1.5) return concat(std::round(100 * (ratio - 1)), "% longer");
  return concat(ratio < 10 ? std::round(10 * ratio) / 10 : std::round(ratio), " times as long");
}

/// Whether every section tries every device at once, however short it is.
bool tries_everything() { return current_settings().all_trials; }

std::string device_is(std::string_view value) {
  return concat(name_of_setting("STANFUSE_DEVICE", "device", value), " is ", value);
}

}  // namespace

void thread_schedule::close() {
  for (section_choice* choice : choices) choice->close();
}

section_choice::section_choice(thread_schedule& thread, const std::string& name, int size_class)
    : thread_(thread), name_(name), size_class_(size_class) {
  const given_choice given = given_choice_for(name, size_class);
  hint_ = given.label;
  if (current_settings().device == device_setting::host) {
    fix_at(host_place, device_is("host"));
  } else if (current_settings().device == device_setting::opencl) {
    try {
      contender_at(1).device = own_device(0);
    } catch (const device_error& error) {
      report_device_failure(error.what());
    }
    note_kernels_are_cached(name);
    fix_at(1, device_is("opencl"));
  } else if (given.is_pinned) {
    obey_pin();
  } else if (!survey_drivers().any) {
    report_device_failure("no OpenCL platform was found");
    fix_at(host_place, "no OpenCL platform was found");
  }
  thread.choices.push_back(this);
}

void section_choice::fix_at(std::size_t place, std::string reason) {
  if (place != times_.current()) times_.move_to(place);
  fixed_reason_ = std::move(reason);
  next_review_ = std::numeric_limits<double>::infinity();
}

void section_choice::obey_pin() try {
  if (!hint_) return fix_at(host_place, "the pinned schedule does not name it");
  const std::size_t place = hint_->empty() ? host_place : place_labelled(*hint_);
  if (place != host_place) {
    contender_at(place).device = own_device(place - 1);
    contender_at(place).notes.is_pinned = true;
  } else if (!hint_->empty()) {
    throw device_error("that is not among the devices in use (`stanfuse devices` lists them)");
  }
  fix_at(place, "the schedule pins it");
} catch (const device_error& error) {
  throw std::runtime_error(
      concat("the schedule pins the section \"", name_, "\" to '", hint_.value_or(""), "', but ", error.what()));
}

contender& section_choice::contender_at(std::size_t place) {
  while (contenders_.size() < place) contenders_.emplace_back();
  return contenders_[place - 1];
}

const device_entry* section_choice::device_at(std::size_t place) const {
  if (place == host_place || place >= places() || contenders_[place - 1].device == default_device) return nullptr;
  return &list_devices()[contenders_[place - 1].device];
}

std::size_t section_choice::place_outside_trajectories() const {
  if (is_sampled_ && thread_.now == thread_schedule::phase::free) return times_.current();
  return (leader_ != nullptr ? leader_ : this)->times_.on_trial().value_or(times_.current());
}

run_site section_choice::site_of(std::size_t place) {
  const std::size_t prepared = place == host_place ? rehearsed_place_ : place;
  if (prepared == host_place) return {host_place, {side::host, this_thread.at.device, nullptr}};
  contender& device = contenders_[prepared - 1];
  return {place, {place == host_place ? side::host : side::device, device.device, &device.notes}};
}

run_site section_choice::on_side(side where) {
  if (where == side::host) return {host_place, {side::host, this_thread.at.device, nullptr}};
  const std::size_t place = std::max<std::size_t>(times_.current(), 1);
  try {
    if (contender_at(place).device == default_device) contender_at(place).device = own_device(place - 1);
  } catch (const device_error&) {
    // The section's first launch meets this again, and reports it.
  }
  return site_of(place);
}

void section_choice::record(const run_site& site, const run_report& run) {
  ++runs_;
  const double seconds = run.cost.work + run.cost.moving + run.one_time_seconds;
  times_.charge(site.place, seconds);
  charged_for_spare_ += seconds;
  if (site.at.notes != nullptr && site.at.notes->failed) {
    if (site.place != host_place && site.place == times_.current()) times_.move_to(host_place);
    if (site.place == times_.on_trial()) times_.drop_trial();
    rehearsed_place_ = host_place;
    return after_trial();
  }
  has_gradient_ = has_gradient_ || run.has_gradient;
  // A device without doubles finds no work until a chain takes single precision.
  if (this_thread.rows_in_singles && !std::exchange(has_run_in_singles_, true)) {
    for (contender& device : contenders_) device.has_no_work = false;
  }
  if (site.is_rehearsal()) {
    if (rehearsed_place_ == host_place || run.has_gradient != has_gradient_) return;
    contenders_[std::exchange(rehearsed_place_, host_place) - 1].reached = contender::step::rehearsed;
    next_review_ = 0;
    return;
  }
  const bool is_trial_run = site.place == times_.on_trial();
  if (!run.is_timed && !is_trial_run) return;
  if (is_trial_run && site.place != host_place && !run.may_have_used_device && run.has_gradient == has_gradient_) {
    contenders_[site.place - 1].has_no_work = this_thread.rows_in_singles || !has_run_in_singles_;
    times_.drop_trial();
  } else if (background_job::any_running() && !is_hurrying_) {
    times_.put_off_trial();
  } else if (run.has_gradient == has_gradient_) {
    take_evidence(site.place, run.cost);
  } else if (is_trial_run && ++runs_without_evidence_ > most_runs_without_evidence) {
    times_.drop_trial();
  }
  after_trial();
}

void section_choice::take_evidence(std::size_t place, run_cost cost) {
  if (leader_ != nullptr && place != times_.current()) {
    leader_->followers_extra_ += cost.work - times_.typical_work();
    return;
  }
  // What the followers save may be more than this section takes, and a time must stay positive.
  cost.work = std::max(cost.work + std::exchange(followers_extra_, 0), cost.work / 10);
  times_.record(place, cost);
}

void section_choice::after_trial() {
  if (!turn_ || times_.on_trial()) return;
  turn_.reset();
  for (section_choice* other : thread_.choices) {
    if (other->leader_ != this) continue;
    other->leader_ = nullptr;
    if (other->times_.lost_by_moving(times_.current()) && times_.current() == tried_place_)
      other->times_.move_to(tried_place_);
  }
}

void section_choice::review() {
  awaits_a_pause_ = false;
  next_review_ = times_.spent() + (tries_everything() ? 0 : review_interval);
  if (times_.on_trial() || leader_ != nullptr || rehearsed_place_ != host_place) return;
  do {
    if (!finish_job() || !times_.is_settled()) return;
    take_next_step();
  } while (is_hurrying_ && job_.is_started());
}

/// False while the job is still running.
bool section_choice::finish_job() {
  if (!job_.is_started()) return true;
  if (!is_hurrying_ && !job_.has_ended()) return false;
  try {
    const job_report job = job_.finish();
    if (thread_.on_job != nullptr) thread_.on_job(name_, job_place_, job);
  } catch (const device_error& error) {
    rule_out(job_place_, error.what());
  }
  return fixed_reason_.empty();
}

/// The host stands for all devices here.
void section_choice::rule_out(std::size_t place, const std::string& cause) {
  const side_scope blamed({side::device, default_device, place == host_place ? nullptr : &contender_at(place).notes});
  report_device_failure(cause);
  if (place == host_place) fix_at(host_place, cause);
}

void section_choice::take_next_step() {
  if (times_.current() == host_place && times_.typical(host_place) < launch_latency && !tries_everything()) return;
  if (!find_devices()) return;
  const bool must_leave = is_crowded_out(times_.current());
  for (std::size_t place = 0; place < places() && !job_.is_started() && rehearsed_place_ == host_place; ++place) {
    was_crowded_out_ = was_crowded_out_ || is_crowded_out(place);
    if (place == times_.current() || is_crowded_out(place)) continue;
    const bool is_hinted = place != host_place && hint_ && place == place_labelled(*hint_);
    if (!(must_leave || times_.is_due(place)) || !is_ready(place, is_hinted)) continue;
    awaits_a_pause_ = !may_change_place();
    if (awaits_a_pause_) return;
    if (must_leave || is_hinted) {
      hint_.reset();
      return times_.move_to(place);
    }
    if (take_turn()) start_trial(place);
    return;
  }
}

/// False until they are listed.
bool section_choice::find_devices() {
  if (!devices_are_listed()) {
    if (!has_waited_for(survey_drivers().accelerator, false, hint_ && !hint_->empty())) return false;
    configure_drivers();
    job_place_ = host_place;
    job_.start([] { list_devices(); });
    return false;
  }
  try {
    contender_at(device_kinds().size());
    return true;
  } catch (const device_error& error) {
    rule_out(host_place, error.what());
    return false;
  }
}

/// Takes the next step towards it, if the place is not ready.
bool section_choice::is_ready(std::size_t place, bool is_hinted) {
  if (place == host_place) return true;
  contender& device = contender_at(place);
  if (device.is_ruled_out()) return false;
  if (device.reached == contender::step::built) return true;
  if (device.reached == contender::step::none &&
      !has_waited_for(is_accelerator_place(place), device_is_open(device_kinds()[place - 1][0]), is_hinted))
    return false;
  job_place_ = place;
  device.prepare(name_, place - 1, job_);
  if (device.reached != contender::step::rehearsing) return false;
  // A section that is on a device has no run on the host to rehearse in, so its trial waits for the compiler.
  if (times_.current() != host_place) {
    device.reached = contender::step::built;
    return true;
  }
  rehearsed_place_ = place;
  return false;
}

bool section_choice::has_waited_for(bool is_accelerator, bool is_open, bool is_hinted) {
  if (tries_everything() || is_hinted || (is_hurrying_ && is_accelerator)) return true;
  if (!is_warm_) is_warm_ = kernels_are_cached(name_);
  const double needed = patience(times_.typical_work(), is_accelerator, is_open, *is_warm_);
  return times_.spent() >= needed * (hint_ && hint_->empty() ? patience_of_a_host_hint : 1);
}

bool section_choice::may_change_place() const {
  using phase = thread_schedule::phase;
  return thread_.now == phase::between_trajectories || (thread_.now == phase::free && !is_sampled_);
}

/// A device that is the CPU takes all cores for each launch. It would seem fast to a chain that took them from others.
bool section_choice::is_crowded_out(std::size_t place) const {
  return place != host_place && !is_accelerator_place(place) && core_claim::count() > 1 && thread_limit() > 1;
}

/// Chains try one at a time, so that each measures what its own move would bring, given where the others are.
bool section_choice::take_turn() {
  if (background_job::any_running() && !is_hurrying_) return false;
  turn_ = std::make_unique<shared_slot>("trials");
  if (!refused_since_) refused_since_ = times_.spent();
  if (turn_->number() > 0 && !is_hurrying_ && times_.spent() - *refused_since_ < longest_wait_for_a_turn) {
    turn_.reset();
    return false;
  }
  refused_since_.reset();
  return true;
}

void section_choice::start_trial(std::size_t place) {
  times_.start_trial(place);
  tried_place_ = place;
  runs_without_evidence_ = 0;
  followers_extra_ = 0;
  if (!times_.lost_by_moving(place)) return;
  for (section_choice* other : thread_.choices) {
    const bool is_free = other != this && other->leader_ == nullptr && !other->times_.on_trial();
    if (is_free && other->is_sampled_ == is_sampled_ && other->times_.lost_by_moving(place) &&
        (place == host_place || !other->contender_at(place).is_ruled_out()))
      other->leader_ = this;
  }
}

bool section_choice::should_hurry() const {
  if (has_hurried_) return false;
  // The mean spares short sections the cost of a median.
  const double mean = times_.spent() / static_cast<double>(std::max<std::size_t>(runs_, 1));
  const double run = mean < urgent_run / 4 ? mean : times_.typical(host_place).value_or(times_.spent());
  return tries_everything() || (run >= urgent_run && survey_drivers().accelerator);
}

bool section_choice::wants_a_pause() const {
  if (!fixed_reason_.empty() || !(is_sampled_ || has_gradient_)) return false;
  return awaits_a_pause_ || is_hurrying_ || times_.on_trial() || should_hurry();
}

bool section_choice::may_try_accelerator() const {
  if (!fixed_reason_.empty() || !survey_drivers().accelerator || times_.typical(host_place) < launch_latency)
    return false;
  for (std::size_t place = 1; place < places(); ++place) {
    if (is_accelerator_place(place) && !times_.typical(place) && !contenders_[place - 1].is_ruled_out()) return true;
  }
  return contenders_.empty();
}

bool section_choice::wants_spare_run() {
  if (!wants_a_pause()) return false;
  if (should_hurry()) is_hurrying_ = has_hurried_ = true;
  if (awaits_a_pause_ || is_hurrying_) review();
  is_hurrying_ = is_hurrying_ && fixed_reason_.empty() &&
                 (times_.on_trial() || !times_.is_settled() || rehearsed_place_ != host_place);
  runs_before_spare_ = runs_;
  charged_for_spare_ = 0;
  return is_hurrying_ || times_.on_trial();
}

bool section_choice::after_spare_run(double seconds) {
  // The rest of the gradient ran for this section's sake too.
  if (tried_place_ != times_.current()) times_.charge(tried_place_, std::max(0.0, seconds - charged_for_spare_));
  if (runs_ != runs_before_spare_) return true;
  is_hurrying_ = false;
  times_.drop_trial();
  after_trial();
  return false;
}

void section_choice::close() {
  job_.wait();
  times_.drop_trial();
  after_trial();
}

std::string section_choice::reason() const {
  if (!fixed_reason_.empty()) return fixed_reason_;
  const std::size_t now = times_.current();
  const std::optional<double> ours = times_.typical(now);
  std::optional<std::size_t> runner_up;
  for (std::size_t place = 0; place < places(); ++place) {
    if (place == now || !times_.typical(place) || (place != host_place && contenders_[place - 1].is_ruled_out()))
      continue;
    if (!runner_up || times_.typical(place) < times_.typical(*runner_up)) runner_up = place;
  }
  if (runner_up && ours && !(was_crowded_out_ && now == host_place && !is_accelerator_place(*runner_up))) {
    const double ratio = times_.typical(*runner_up).value_or(0) / *ours;
    const device_entry* const device = device_at(*runner_up);
    const std::string other = device == nullptr ? "the host" : concat("device ", device->address());
    if (ratio < 1.01) return concat(other, " was not clearly faster");
    return concat(other, " took ", ratio_text(ratio), times_.lost_by_moving(*runner_up) ? ", for moving arrays" : "");
  }
  if (now != host_place) return "the loaded schedule has it there";
  for (const contender& device : contenders_) {
    if (device.notes.failed) return device.notes.cause.substr(0, device.notes.cause.find('\n'));
    if (device.has_no_work) return "it has no array work for a device";
  }
  if (ours && *ours < launch_latency) return "it is shorter than a launch";
  if (was_crowded_out_ && !is_accelerator_place(1)) return "the device would take cores from other chains";
  return "it has not run long enough to repay starting a device";
}

}  // namespace stan_math_like::detail
