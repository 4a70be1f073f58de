// A run of a section puts two markers on the tape. The reverse sweep passes them in the other order, so they time its
// reverse pass and put it in the section's place; the opening one also closes a section that an exception left open.
#include "stan_math_like/schedule/section.hpp"

#include <algorithm>
#include <stdexcept>

#include "stan_math_like/record/border_step.hpp"
#include "stan_math_like/rev/accumulator.hpp"
#include "stan_math_like/runtime/checks.hpp"
#include "stan_math_like/schedule/stopwatch.hpp"
#include "stan_math_like/schedule/trace.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like {
namespace detail {

/// Belongs to its opening marker.
struct section_run {
  section_record& section;
  sized_section* sized;  // Null for a `profile`, which makes no choice.
  run_site site;
  bool has_own_branch;  // The user's code knows the side, and may use a device in ways that we cannot count.
  thread_record& thread = this_threads_record();
  place_profile& costs = section.costs_at(site.place);
  placement outer = current_placement();
  std::size_t first_term = pending_terms();
  std::size_t tape_at_start = 0;
  section_run* enclosing = nullptr;
  std::size_t points = 1;
  bool is_timed = false;
  bool is_finished = false;
  bool is_recorded = false;
  pass_stopwatch watch{};
};

namespace {

/// Four readings of the clock would show in a run shorter than this, so only one such run in `timing_period` is timed.
constexpr double shortest_always_timed = 8e-6;
/// A prime, so that it falls out of step with a sampler's doublings.
constexpr std::size_t timing_period = 31;

/// Null if no section is open, or the innermost is another context's.
const section_run* innermost_in_context() {
  const section_run* const run = this_thread.innermost_section;
  return run != nullptr && run->site.at.context == this_thread.at.context ? run : nullptr;
}

sized_section& sized_part(section_record& section, int size_class) {
  return section.sizes.try_emplace(size_class, this_threads_record().schedule, section.name, size_class).first->second;
}

bool needs_timing(const section_run& run) {
  section_record& section = run.section;
  const bool is_short = section.last_forward.all + section.last_reverse.all < shortest_always_timed;
  if (is_short && run.site.at.notes == nullptr && run.site.place == host_place && run.sized == section.last_timed &&
      ++section.runs_since_timing < timing_period && run.costs.runs >= timing_period && !is_tracing())
    return false;
  section.runs_since_timing = 0;
  section.last_timed = run.sized;
  return true;
}

void end_pass(section_run& run, trace_event::kind pass) {
  const bool is_forward = pass == trace_event::kind::forward;
  pass_times& times = is_forward ? run.section.last_forward : run.section.last_reverse;
  if (run.is_timed) times = run.watch.stop(run.section, run.site.place, pass);
  run.watch.count(times, run.sized != nullptr);
  (is_forward ? run.costs.runs : run.costs.reverse_runs) += run.points;
  (is_forward ? run.costs.forward_seconds : run.costs.reverse_seconds) += times.all;
  run.costs.own_seconds += times.own;
}

void report_to_choice(section_run& run, bool has_gradient) {
  if (std::exchange(run.is_recorded, true) || run.sized == nullptr) return;
  const double transfers = device_usage_so_far().transfer_seconds;
  const double moving = transfers - std::exchange(run.sized->transfers_at_last_run, transfers);
  run.sized->choice.record(run.site, {{run.watch.work(), moving},
                                      run.watch.start_up(),
                                      has_gradient,
                                      run.is_timed,
                                      run.has_own_branch || run.watch.saw_a_launch()});
}

void enter_in_reverse(void* state) {
  section_run& run = *static_cast<section_run*>(state);
  run.outer = current_placement();
  this_thread.at = run.site.at;
  if (run.is_timed) run.watch.start();
}

void leave_in_reverse(void* state) {
  section_run& run = *static_cast<section_run*>(state);
  if (!run.is_finished) return;
  end_pass(run, trace_event::kind::reverse);
  this_thread.at = run.outer;
  report_to_choice(run, true);
}

void release_run(void* state) {
  section_run& run = *static_cast<section_run*>(state);
  if (run.is_finished) {
    report_to_choice(run, false);
  } else {
    std::size_t depth = this_thread.open_sections;
    const section_run* open = this_thread.innermost_section;
    for (; open != nullptr && open != &run; open = open->enclosing) --depth;
    if (open != nullptr) close_down_to(depth - 1);
  }
  --run.thread.runs_on_tape;
  pool_free(state, sizeof(section_run));
}

section_run* open_section(section_record& section, sized_section* sized, const run_site& site, bool has_own_branch) {
  auto* const run = new (pool_allocate(sizeof(section_run))) section_run{section, sized, site, has_own_branch};
  ++run->thread.runs_on_tape;
  if (run->costs.runs == 0 && section.parent.empty()) {
    const section_run* const outer = innermost_in_context();
    if (outer != nullptr && &outer->section != &section) section.parent = outer->section.name;
  }
  if (site.place != host_place) section.devices[site.place] = site.at.device;
  run->enclosing = std::exchange(this_thread.innermost_section, run);
  ++this_thread.open_sections;
  this_thread.at = site.at;
  run->is_timed = needs_timing(*run);
  if (run->is_timed) run->watch.start();
  return run;
}

void put_on_tape(section_run* run) {
  add_callback(leave_in_reverse, release_run, run);
  run->tape_at_start = tape_size();
}

section_run* open_in_place(std::string_view name) {
  const placement at = current_placement();
  const section_run* const outer = innermost_in_context();
  const std::size_t outer_place = outer != nullptr ? outer->site.place : host_place;
  const std::size_t place = at.where == side::host ? host_place : std::max<std::size_t>(outer_place, 1);
  return open_section(this_threads_record().section_named(name), nullptr, {place, at}, false);
}

section_run* open_chosen(std::string_view name, int size_class) {
  if (current_placement().is_final) return open_in_place(name);
  section_record& section = this_threads_record().section_named(name);
  sized_section& sized = sized_part(section, size_class);
  return open_section(section, &sized, sized.choice.next(), false);
}

bool select_for(std::string_view name, int size_class) {
  if (this_thread.recorder != nullptr) throw cannot_record{"it asks which device a section runs on"};
  if (current_placement().is_final) return current_side() == side::device;
  section_record& section = this_threads_record().section_named(name);
  section.selected = &sized_part(section, size_class);
  section.selected_site = section.selected->choice.next();
  return section.selected_site.at.notes != nullptr;
}

void end_forward(section_run& run) {
  end_pass(run, trace_event::kind::forward);
  run.is_finished = true;
  close_down_to(this_thread.open_sections - 1);
}

void record_and_close() {
  section_run& run = *this_thread.innermost_section;
  end_forward(run);
  const std::size_t entries = tape_size() - run.tape_at_start;
  run.costs.tape_entries += entries;
  if (entries == 0) return retract_callback();
  add_callback(
      enter_in_reverse, [](void*) {}, &run);
}

void close_section() {
  try {
    run_pending_terms(this_thread.innermost_section->first_term);
    settle_checks();
  } catch (...) {
    close_down_to(this_thread.open_sections - 1);
    throw;
  }
  record_and_close();
}

/// In a replay, these two steps do the work of the markers. The side is still chosen in each run.
struct opening_step final : border_step {
  opening_step(std::string_view name, std::optional<int> size_class) : name(name), size_class(size_class) {}

  bool forward(cell_memory /*cells*/) override {
    if (this_thread.runs_unseen) return true;
    run = size_class ? open_chosen(name, *size_class) : open_in_place(name);
    run->points = points;
    return true;
  }
  void reverse(cell_memory /*cells*/) override {
    if (run != nullptr && entries != 0) leave_in_reverse(run);
  }
  void finish() noexcept override {
    if (run != nullptr) release_run(std::exchange(run, nullptr));
  }

  std::string name;
  std::optional<int> size_class;  // None if it runs in place.
  std::size_t entries = 0;        // That the tape would have had.
  section_run* run = nullptr;
};

struct closing_step final : border_step {
  explicit closing_step(const opening_step& opening) : opening(opening) {}

  bool forward(cell_memory /*cells*/) override {
    if (opening.run == nullptr) return true;
    end_forward(*opening.run);
    opening.run->costs.tape_entries += points * opening.entries;
    return true;
  }
  void reverse(cell_memory /*cells*/) override {
    if (opening.run != nullptr && opening.entries != 0) enter_in_reverse(opening.run);
  }

  const opening_step& opening;
};

unseen_section open_any(std::string_view name, std::optional<int> size_class, section_origin origin) {
  if (!this_thread.runs_unseen) {
    put_on_tape(size_class ? open_chosen(name, *size_class) : open_in_place(name));
    return {};
  }
  recording* const into = this_thread.recorder;
  if (into == nullptr) return {true, origin, pending_terms()};
  return {true, origin, pending_terms(), into->add_step(std::make_unique<opening_step>(name, size_class)),
          into->variable_count()};
}

void close_unseen(unseen_section& section, bool has_ended) {
  recording* const into = this_thread.recorder;
  if (!std::exchange(section.is_open, false) || into == nullptr) return;
  const auto opening = into->steps.begin() + static_cast<std::ptrdiff_t>(section.opening_step);
  const bool is_empty = std::all_of(opening + 1, into->steps.end(), [](const auto& step) { return step == nullptr; });
  if (!has_ended || (is_empty && section.origin == section_origin::compiler && !into->options.keeps_all_sections))
    return opening->reset();
  auto& step = static_cast<opening_step&>(**opening);
  if (into->options.wants_gradient) step.entries = into->variable_count() - section.variables_before;
  into->add_step(std::make_unique<closing_step>(step));
}

}  // namespace

void close_down_to(std::size_t depth) {
  for (; this_thread.open_sections > depth; --this_thread.open_sections) {
    this_thread.at = this_thread.innermost_section->outer;
    this_thread.innermost_section = this_thread.innermost_section->enclosing;
  }
}

section_scope::section_scope(std::string_view name, section_origin origin)
    : depth_(this_thread.open_sections), unseen_(open_any(name, 0, origin)) {}

section_scope::section_scope(std::string_view name, std::size_t size)
    : depth_(this_thread.open_sections), unseen_(open_any(name, size_class_of(size), section_origin::user)) {}

section_scope::~section_scope() {
  close_unseen(unseen_, false);
  close_down_to(depth_);
}

void section_scope::end() {
  if (unseen_.is_open) {
    run_pending_terms(unseen_.first_term);
    settle_checks();
    return close_unseen(unseen_, true);
  }
  if (this_thread.open_sections != depth_ + 1)
    throw std::logic_error("in_section: the body did not end just the sections that it started");
  close_section();
}

}  // namespace detail

profile::profile(std::string_view name) : profile(name, detail::section_origin::user) {}

profile::profile(std::string_view name, detail::section_origin origin)
    : depth_(detail::this_thread.open_sections), unseen_(detail::open_any(name, std::nullopt, origin)) {}

profile::~profile() {
  if (unseen_.is_open) {
    try {
      detail::close_unseen(unseen_, std::uncaught_exceptions() == 0);
    } catch (const detail::cannot_record&) {  // It is full, and will say so again.
    }
    return;
  }
  detail::close_down_to(depth_ + 1);
  if (detail::this_thread.open_sections > depth_) detail::record_and_close();
}

bool select_device(std::string_view name) { return detail::select_for(name, 0); }
bool select_device(std::string_view name, std::size_t size) {
  return detail::select_for(name, detail::size_class_of(size));
}

// In a rehearsal `select_device` says yes, and the branch for the device runs on the host.
void start_profile_section(std::string_view name, bool use_opencl) {
  using namespace detail;
  if (this_thread.recorder != nullptr) throw cannot_record{"it chooses the device of a section itself"};
  if (current_placement().is_final) return put_on_tape(open_in_place(name));
  section_record& section = this_threads_record().section_named(name);
  sized_section* const selected = std::exchange(section.selected, nullptr);
  sized_section& sized = selected != nullptr ? *selected : sized_part(section, 0);
  const bool agrees = selected != nullptr && use_opencl == (section.selected_site.at.notes != nullptr);
  const side asked = use_opencl ? side::device : side::host;
  put_on_tape(open_section(section, &sized, agrees ? section.selected_site : sized.choice.on_side(asked), true));
}

void end_profile_section(std::string_view name) {
  using detail::concat;
  const detail::section_run* const run = detail::innermost_in_context();
  if (run == nullptr) throw std::logic_error(concat("end_profile_section(\"", name, "\"): no section is open"));
  if (const std::string& open = run->section.name; open != name) {
    throw std::logic_error(concat("end_profile_section(\"", name, "\"): the innermost open section is \"", open, '"'));
  }
  detail::close_section();
}

}  // namespace stan_math_like
