#include "stan_math_like/schedule/stopwatch.hpp"

#include <algorithm>

#include "stan_math_like/mpi/ranks.hpp"
#include "stan_math_like/opencl/device_preparation.hpp"
#include "stan_math_like/platform/clock.hpp"
#include "stan_math_like/schedule/trace.hpp"

namespace stan_math_like::detail {

pass_stopwatch::reading pass_stopwatch::read() {
  const device_usage& usage = device_usage_so_far();
  return {seconds_now(),          this_thread.own_seconds,    this_thread.work_seconds, this_thread.start_up_seconds,
          usage.start_up_seconds, usage.compile_seconds,      usage.transfer_seconds,   usage.launches,
          usage.bytes_moved,      seconds_waiting_for_ranks()};
}

void pass_stopwatch::start() { before_ = read(); }

pass_times pass_stopwatch::stop(section_record& section, std::size_t place, trace_event::kind pass) {
  const std::size_t launches = device_usage_so_far().launches - before_.launches;
  // A routine that leaves its result on the device does not wait for it, and the next section would be charged.
  if (launches > 0 && place != host_place) wait_for_device();
  const reading now = read();
  const double start_up = now.start_up_seconds - before_.start_up_seconds;
  const double transfers = now.transfer_seconds - before_.transfer_seconds;
  const std::size_t bytes = now.bytes_moved - before_.bytes_moved;

  place_profile& costs = section.places[place];
  costs.start_up_seconds += start_up;
  costs.compile_seconds += now.compile_seconds - before_.compile_seconds;
  costs.transfer_seconds += transfers;
  costs.launches += launches;
  costs.bytes_moved += bytes;
  const double own_start_up = start_up - (now.start_up_total - before_.start_up_total);
  start_up_ += own_start_up;
  if (!section.sizes.empty()) this_thread.start_up_seconds += own_start_up;
  saw_a_launch_ = saw_a_launch_ || launches > 0;
  if (is_tracing()) {
    add_trace_event({&section, before_.time, now.time - before_.time, bytes, static_cast<std::uint32_t>(launches),
                     static_cast<std::uint16_t>(place), pass});
  }
  const double waiting = now.waiting_seconds - before_.waiting_seconds;
  const double all = std::max(0.0, now.time - before_.time - start_up);
  return {all, std::max(0.0, all - (now.own_total - before_.own_total)),
          std::max(0.0, all - transfers - waiting - (now.work_total - before_.work_total))};
}

}  // namespace stan_math_like::detail
