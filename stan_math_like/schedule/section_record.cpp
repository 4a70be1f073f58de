#include "stan_math_like/schedule/section_record.hpp"

#include <bit>
#include <list>
#include <mutex>

#include "stan_math_like/opencl/device_stage.hpp"
#include "stan_math_like/platform/context_state.hpp"
#include "stan_math_like/rev/tape.hpp"
#include "stan_math_like/schedule/reports.hpp"
#include "stan_math_like/schedule/trace.hpp"

namespace stan_math_like::detail {

/// A thread's hold on its record in one context, and so on that context.
struct held_record {
  /// The main thread's destructors run before any static one, and so before a driver's.
  ~held_record() {
    while (record->runs_on_tape > 0) retract_callback();
    record->schedule.close();
    this_thread.last_record = nullptr;
  }

  std::shared_ptr<context_state> context = current_context().shared_from_this();
  std::shared_ptr<thread_record> record = std::make_shared<thread_record>();
};

struct record_shelf {
  std::list<held_record> held;
};

namespace {

void note_job(const std::string& name, std::size_t place, const job_report& job) {
  section_record& section = this_threads_record().section_named(name);
  // Listing the devices is for all of them, and goes to the first.
  place_profile& costs = section.costs_at(std::max<std::size_t>(place, 1));
  costs.compile_seconds += job.compile_seconds;
  costs.background_seconds += job.seconds;
  if (is_tracing())
    add_trace_event(
        {&section, job.started, job.seconds, 0, 0, static_cast<std::uint16_t>(place), trace_event::kind::job});
}

[[gnu::noinline]] thread_record* find_record() {
  drop_ended_records();
  std::list<held_record>& held = this_thread.records.get().held;
  for (const held_record& next : held) {
    if (next.context.get() == &current_context()) return next.record.get();
  }
  thread_record* const record = held.emplace_back().record.get();
  record->schedule.on_job = note_job;
  return record;
}

}  // namespace

int size_class_of(std::size_t size) { return size == 0 ? 1 : static_cast<int>(std::bit_width(size)); }
std::size_t least_size_of(int size_class) { return size_class == 0 ? 0 : std::size_t{1} << (size_class - 1); }

place_profile& section_record::costs_at(std::size_t place) {
  if (devices.size() <= place) {
    places.resize(place + 1);
    devices.resize(place + 1, default_device);
  }
  return places[place];
}

const device_entry* section_record::device_at(std::size_t place) const {
  if (place == host_place || !devices_are_listed()) return nullptr;
  if (place < devices.size() && devices[place] != default_device) return &list_devices()[devices[place]];
  try {
    return &list_devices()[device_kinds()[place - 1][0]];
  } catch (const device_error&) {
    return nullptr;
  }
}

std::string section_record::place_name(std::size_t place) const {
  const device_entry* const device = device_at(place);
  return device != nullptr ? device->address() : place == host_place ? "host" : "opencl";
}

section_record& thread_record::section_named(std::string_view name) {
  if (last_named != nullptr && last_named->name == name) return *last_named;
  if (const auto found = by_name.find(name); found != by_name.end()) return *(last_named = found->second);
  if (sections.empty()) {
    arrange_requested_reports();
    context_state& shared = current_context();
    const std::lock_guard hold(shared.lock);
    number = shared.records.size();
    shared.records.push_back(shared_from_this());
  }
  section_record& section = sections.emplace_back();
  section.name = name;
  return *by_name.emplace(section.name, &section).first->second;
}

thread_record& this_threads_record() {
  const thread_record* const last = this_thread.last_record;
  if (last == nullptr || last->context != this_thread.at.context) this_thread.last_record = find_record();
  return *this_thread.last_record;
}

void drop_ended_records() {
  this_thread.records.get().held.remove_if(
      [](const held_record& next) { return next.context->has_ended && next.record->runs_on_tape == 0; });
}

std::vector<std::shared_ptr<const thread_record>> thread_records() {
  const std::lock_guard hold(current_context().lock);
  return current_context().records;
}

}  // namespace stan_math_like::detail
