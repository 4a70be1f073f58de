// Measures the passes of one run of a section, and tells its own time from that of the sections inside it.
#pragma once

#include "stan_math_like/opencl/device_stage.hpp"
#include "stan_math_like/schedule/section_record.hpp"

namespace stan_math_like::detail {

class pass_stopwatch {
 public:
  // Nothing else is set until `start`, which most short runs never call.
  pass_stopwatch() : work_(0), start_up_(0), saw_a_launch_(false) {}

  void start();
  /// Waits for the device, and charges the device's work in the pass to the section.
  pass_times stop(section_record& section, std::size_t place, trace_event::kind pass);
  /// Follows each pass, timed or not, so that the enclosing sections can leave it out.
  void count(const pass_times& times, bool chooses_its_place) {
    this_thread.own_seconds += times.own;
    if (chooses_its_place) this_thread.work_seconds += times.work;
    work_ += times.work;
  }

  // Over the passes so far.
  double work() const { return work_; }
  double start_up() const { return start_up_; }  // Like `work`, without that of the sections inside.
  bool saw_a_launch() const { return saw_a_launch_; }

 private:
  struct reading {
    double time;
    double own_total;
    double work_total;
    double start_up_total;
    double start_up_seconds;
    double compile_seconds;
    double transfer_seconds;
    std::size_t launches;
    std::size_t bytes_moved;
    double waiting_seconds;
  };
  static reading read();

  reading before_;
  double work_;
  double start_up_;
  bool saw_a_launch_;
};

}  // namespace stan_math_like::detail
