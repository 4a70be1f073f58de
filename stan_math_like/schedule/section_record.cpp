#include "stan_math_like/schedule/section_record.hpp"

#include <bit>
#include <mutex>

#include "stan_math_like/opencl/device_stage.hpp"
#include "stan_math_like/schedule/reports.hpp"
#include "stan_math_like/schedule/trace.hpp"

namespace stan_math_like::detail {
namespace {

struct record_list {
  std::mutex lock;
  std::vector<const thread_record*> threads;
};

record_list& all_records() {
  static auto* const list = new record_list;  // Threads may outlive `main`.
  return *list;
}

constinit thread_local thread_record* own_record = nullptr;

/// The main thread's destructors run before any static one, and so before a driver's.
struct record_closer {
  ~record_closer() {
    own_record->schedule.close();
    if (own_record->sections.empty()) delete std::exchange(own_record, nullptr);
  }
};

void note_job(const std::string& name, std::size_t place, const job_report& job) {
  section_record& section = own_record->section_named(name);
  // Listing the devices is for all of them, and goes to the first.
  place_profile& costs = section.costs_at(std::max<std::size_t>(place, 1));
  costs.compile_seconds += job.compile_seconds;
  costs.background_seconds += job.seconds;
  if (is_tracing())
    add_trace_event(
        {&section, job.started, job.seconds, 0, 0, static_cast<std::uint16_t>(place), trace_event::kind::job});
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
    const std::lock_guard hold(all_records().lock);
    number = all_records().threads.size();
    all_records().threads.push_back(this);
  }
  section_record& section = sections.emplace_back();
  section.name = name;
  return *by_name.emplace(section.name, &section).first->second;
}

thread_record& this_threads_record() {
  if (own_record == nullptr) {
    own_record = new thread_record;
    own_record->schedule.on_job = note_job;
    thread_local const record_closer closer;
  }
  return *own_record;
}

std::vector<const thread_record*> thread_records() {
  const std::lock_guard hold(all_records().lock);
  return all_records().threads;
}

}  // namespace stan_math_like::detail
