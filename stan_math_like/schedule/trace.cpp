#include "stan_math_like/schedule/trace.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "stan_math_like/platform/context_state.hpp"
#include "stan_math_like/support/json_writer.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like {
namespace detail {
namespace {

constexpr std::size_t most_trace_events = 1'000'000;

/// Whole nanoseconds, so that rounding never makes a pass end after the one that encloses it.
double nanoseconds(double seconds) { return std::round(1e9 * seconds); }

/// A thread's jobs have a track of their own, after it.
std::size_t track_of(const thread_record& thread, bool is_job) { return 2 * thread.number + is_job + 1; }

void write_event_head(json_writer& json, std::string_view phase, std::string_view name, std::size_t track) {
  json.member("ph", phase);
  json.member("name", name);
  json.member("pid", 1);
  json.member("tid", track);
}

void write_track_name(json_writer& json, const thread_record& thread, bool is_job) {
  json.object("", [&] {
    write_event_head(json, "M", "thread_name", track_of(thread, is_job));
    json.object("args", [&] { json.member("name", concat("thread ", thread.number, is_job ? ", background" : "")); });
  });
}

void write_event(json_writer& json, const thread_record& thread, const trace_event& event, double origin) {
  constexpr std::string_view categories[] = {"forward", "reverse", "start-up"};
  const bool is_job = event.what == trace_event::kind::job;
  const double start = nanoseconds(event.started - origin);
  json.object("", [&] {
    write_event_head(json, "X", event.section->name, track_of(thread, is_job));
    json.member("cat", categories[static_cast<int>(event.what)]);
    json.member("ts", start / 1000);
    json.member("dur", (nanoseconds(event.started + event.seconds - origin) - start) / 1000);
    json.object("args", [&] {
      json.member("on", event.section->place_name(event.place));
      if (event.launches > 0) json.member("launches", event.launches);
      if (event.bytes_moved > 0) json.member("bytes_moved", event.bytes_moved);
    });
  });
}

}  // namespace

bool is_tracing() { return current_context().is_tracing.load(std::memory_order_relaxed); }

void add_trace_event(const trace_event& event) {
  if (++current_context().trace_events >= most_trace_events) current_context().is_tracing = false;
  this_threads_record().events.push_back(event);
}

}  // namespace detail

void start_trace() {
  detail::context_state& context = detail::current_context();
  context.is_tracing = context.trace_events < detail::most_trace_events;
}

std::string chrome_trace() {
  using namespace detail;
  const auto threads = thread_records();
  const bool is_full = current_context().trace_events >= most_trace_events;
  double origin = std::numeric_limits<double>::infinity();
  for (const auto& thread : threads) {
    for (const trace_event& event : thread->events) origin = std::min(origin, event.started);
  }
  json_writer json(0);
  json.member("format", "stanfuse-trace");
  json.member("version", 1);
  json.member("displayTimeUnit", "ns");
  json.object("otherData", [&] { json.member("ended", is_full ? "full" : "with the run"); });
  json.list("traceEvents", [&] {
    for (const auto& thread : threads) {
      const auto is_job = [](const trace_event& event) { return event.what == trace_event::kind::job; };
      write_track_name(json, *thread, false);
      if (std::any_of(thread->events.begin(), thread->events.end(), is_job)) write_track_name(json, *thread, true);
      for (const trace_event& event : thread->events) write_event(json, *thread, event, origin);
    }
  });
  return json.finish();
}

}  // namespace stan_math_like
