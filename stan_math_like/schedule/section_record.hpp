// What each thread keeps about its sections in each context. Records outlast their threads, since reports are made
// at the end.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "stan_math_like/schedule/profile.hpp"
#include "stan_math_like/schedule/section_choice.hpp"

namespace stan_math_like::detail {

/// Sizes that differ by less than a factor of two may share a class. Class 0 is for sections with no stated size.
int size_class_of(std::size_t size);
std::size_t least_size_of(int size_class);

/// The seconds of a forward or a reverse pass, without start-up.
struct pass_times {
  double all = 0;
  double own = 0;   // Without the sections inside.
  double work = 0;  // Without transfers, waits for other ranks, and the sections inside that choose for themselves.
};

struct sized_section {
  sized_section(thread_schedule& thread, const std::string& name, int size_class) : choice(thread, name, size_class) {}

  section_choice choice;
  double transfers_at_last_run = 0;
};

struct section_record {
  std::string name;
  std::string parent;  // The section inside which it first ran.
  std::deque<place_profile> places;
  std::vector<int> devices;  // By place, as `placement` holds them.
  std::map<int, sized_section> sizes;

  // What `select_device` answered, until a run starts.
  sized_section* selected = nullptr;
  run_site selected_site{};

  // Only some of the very short runs are timed, and they stand for the rest.
  pass_times last_forward;
  pass_times last_reverse;
  const sized_section* last_timed = nullptr;
  std::size_t runs_since_timing = 0;

  place_profile& costs_at(std::size_t place);
  /// Null for the host, and for a device that could not be found.
  const device_entry* device_at(std::size_t place) const;
  /// As in `place_profile`.
  std::string place_name(std::size_t place) const;
};

struct trace_event {
  enum class kind : std::uint8_t { forward, reverse, job };

  const section_record* section;
  double started;
  double seconds;
  std::size_t bytes_moved;
  std::uint32_t launches;
  std::uint16_t place;
  kind what;
};

struct thread_record : std::enable_shared_from_this<thread_record> {
  const context_state* context = &current_context();
  std::size_t runs_on_tape = 0;  // They point into the record and the context.
  std::size_t number = 0;
  std::deque<section_record> sections;
  std::map<std::string_view, section_record*> by_name;
  section_record* last_named = nullptr;  // The explicit form asks for one name twice in a row.
  thread_schedule schedule;
  std::deque<trace_event> events;

  section_record& section_named(std::string_view name);
};

/// For the current context.
thread_record& this_threads_record();

/// Lets go of this thread's records in the contexts that have ended, unless its tape still needs them.
void drop_ended_records();

/// Those of the threads that have run a section in the current context, in the order of their first ones.
std::vector<std::shared_ptr<const thread_record>> thread_records();

}  // namespace stan_math_like::detail
