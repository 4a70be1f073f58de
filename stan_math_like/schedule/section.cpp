// A run of a section puts two markers on the tape. The reverse sweep passes them in the other order, so they time its
// reverse pass and put it on the section's side; the opening one also closes a section that an exception left open.
#include "stan_math_like/schedule/section.hpp"

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <map>
#include <stdexcept>

#include "stan_math_like/opencl/device_stage.hpp"
#include "stan_math_like/opencl/discovery.hpp"
#include "stan_math_like/rev/accumulator.hpp"
#include "stan_math_like/runtime/checks.hpp"
#include "stan_math_like/runtime/device_status.hpp"
#include "stan_math_like/schedule/chooser.hpp"
#include "stan_math_like/schedule/profile.hpp"
#include "stan_math_like/support/environment.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like {
namespace detail {
namespace {

// Seconds that the host spends on a section before the device is tried. On the CPU a device can win only a little, so
// the wait is 20 times its start-up (2 s cold, 0.1 s with its kernels cached). A GPU may win a hundredfold.
constexpr double patience_cold = 40;
constexpr double patience_cached = 2;
constexpr double patience_accelerator = 0.5;

/// A file that exists once this build of this program has run the section on a device, whose kernels are then cached.
std::string warm_marker(std::string_view name) {
  std::error_code ignored;
  const auto built = std::filesystem::last_write_time("/proc/self/exe", ignored).time_since_epoch().count();
  return concat(cache_folder("opencl"), "/warm-", std::hash<std::string>{}(concat(built, name)));
}

double patience_for(std::string_view name) {
  if (requested_device() != device_setting::automatic || !survey_drivers().any) return patience_cold;
  if (survey_drivers().accelerator) return patience_accelerator;
  std::error_code ignored;
  return std::filesystem::exists(warm_marker(name), ignored) ? patience_cached : patience_cold;
}

struct section_state {
  section_profile& profile;
  chooser choice;
  double last_forward_seconds = 0;
  double last_reverse_seconds = 0;

  /// Four readings of the clock are a tenth of a very short run, so only some such runs are timed, and stand for the
  /// rest.
  bool needs_timing(side where) const {
    return where != side::host || last_forward_seconds + last_reverse_seconds > 8e-6 || profile.host.runs % 16 == 0;
  }
};

/// Measures one pass, and charges the device's work in it to a section.
class stopwatch {
 public:
  void start() {
    before_ = device_usage_so_far();
    started_ = std::chrono::steady_clock::now();
  }

  double stop(section_profile& profile) const {
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - started_;
    const device_usage& now = device_usage_so_far();
    profile.launches += now.launches - before_.launches;
    profile.bytes_moved += now.bytes_moved - before_.bytes_moved;
    profile.start_up_seconds += now.start_up_seconds - before_.start_up_seconds;
    return elapsed.count() - (now.start_up_seconds - before_.start_up_seconds);
  }

 private:
  std::chrono::steady_clock::time_point started_;
  device_usage before_;
};

/// Belongs to its opening marker.
struct section_run {
  section_state* section;
  side where;
  side outer;
  std::size_t first_term;
  bool timed = section->needs_timing(where);
  std::size_t tape_at_start = 0;
  stopwatch watch{};
  double forward_seconds = 0;
  bool finished = false;

  side_profile& costs() const { return where == side::host ? section->profile.host : section->profile.device; }
};

struct thread_sections {
  std::map<std::string, section_state, std::less<>> by_name;
  std::vector<section_run*> open;
  ~thread_sections();
};

/// The tape may be destroyed after the list is, and then has no section to close.
constinit thread_local std::size_t open_count = 0;
thread_sections::~thread_sections() { open_count = 0; }

thread_sections& sections() {
  thread_local thread_sections all;
  return all;
}

section_state& section_named(std::string_view name) {
  auto& by_name = sections().by_name;
  if (const auto found = by_name.find(name); found != by_name.end()) return found->second;
  return by_name.emplace(name, section_state{new_profile(std::string(name)), chooser(patience_for(name))})
      .first->second;
}

bool device_opens() {
  if (!device_is_usable()) return false;
  try {
    require_device();
  } catch (const device_error& error) {
    report_device_failure(error.what());
  }
  return device_is_usable();
}

side choose_side(const section_state& section) {
  if (requested_device() == device_setting::host) return side::host;
  // With no driver, opening fails at once and says so.
  const bool wanted =
      requested_device() == device_setting::opencl || section.choice.next() == side::device || !survey_drivers().any;
  return wanted && device_opens() ? side::device : side::host;
}

void close_down_to(std::size_t depth) {
  if (open_count <= depth) return;
  set_current_side(sections().open[depth]->outer);
  sections().open.resize(open_count = depth);
}

void enter_in_reverse(void* state) {
  section_run& run = *static_cast<section_run*>(state);
  run.outer = current_side();
  set_current_side(run.where);
  if (run.timed) run.watch.start();
}

void leave_in_reverse(void* state) {
  section_run& run = *static_cast<section_run*>(state);
  if (!run.finished) return;
  if (run.timed) run.section->last_reverse_seconds = run.watch.stop(run.section->profile);
  const double seconds = run.section->last_reverse_seconds;
  set_current_side(run.outer);
  ++run.costs().reverse_runs;
  run.costs().reverse_seconds += seconds;
  run.section->choice.record(run.where, run.forward_seconds + seconds);
}

void release_run(void* state) {
  if (open_count > 0 && !static_cast<section_run*>(state)->finished) {
    const std::vector<section_run*>& open = sections().open;
    close_down_to(std::find(open.begin(), open.end(), state) - open.begin());
  }
  pool_free(state, sizeof(section_run));
}

void open_section(section_state& section, side where) {
  auto* const run =
      new (pool_allocate(sizeof(section_run))) section_run{&section, where, current_side(), pending_terms()};
  add_callback(leave_in_reverse, release_run, run);
  run->tape_at_start = tape_size();
  sections().open.push_back(run);
  ++open_count;
  set_current_side(where);
  if (run->timed) run->watch.start();
}

void record_and_close() {
  section_run& run = *sections().open.back();
  section_profile& profile = run.section->profile;
  if (run.timed) run.section->last_forward_seconds = run.watch.stop(profile);
  run.forward_seconds = run.section->last_forward_seconds;
  run.finished = true;
  close_down_to(open_count - 1);
  run.costs().forward_seconds += run.forward_seconds;
  if (run.costs().runs++ == 0 && run.where == side::device) write_atomically(warm_marker(profile.name), "");

  const std::size_t entries = tape_size() - run.tape_at_start;
  profile.tape_entries += entries;
  if (entries > 0)
    return add_callback(
        enter_in_reverse, [](void*) {}, &run);
  run.section->choice.record(run.where, run.forward_seconds);
  retract_callback();
}

void close_section() {
  try {
    run_pending_terms(sections().open.back()->first_term);
    settle_checks();
  } catch (...) {
    close_down_to(open_count - 1);
    throw;
  }
  record_and_close();
}

}  // namespace

section_scope::section_scope(std::string_view name) : depth_(open_count) {
  section_state& section = section_named(name);
  open_section(section, choose_side(section));
}

section_scope::~section_scope() { close_down_to(depth_); }

void section_scope::end() {
  if (open_count != depth_ + 1)
    throw std::logic_error("in_section: the body did not end just the sections that it started");
  close_section();
}

}  // namespace detail

profile::profile(std::string_view name) : depth_(detail::open_count) {
  detail::open_section(detail::section_named(name), detail::current_side());
}

profile::~profile() {
  detail::close_down_to(depth_ + 1);
  if (detail::open_count > depth_) detail::record_and_close();
}

bool select_device(std::string_view name) {
  return detail::choose_side(detail::section_named(name)) == detail::side::device;
}

void start_profile_section(std::string_view name, bool use_opencl) {
  detail::open_section(detail::section_named(name), use_opencl ? detail::side::device : detail::side::host);
}

void end_profile_section(std::string_view name) {
  using detail::concat;
  if (detail::open_count == 0)
    throw std::logic_error(concat("end_profile_section(\"", name, "\"): no section is open"));
  if (const std::string& open = detail::sections().open.back()->section->profile.name; open != name) {
    throw std::logic_error(concat("end_profile_section(\"", name, "\"): the innermost open section is \"", open, '"'));
  }
  detail::close_section();
}

}  // namespace stan_math_like
