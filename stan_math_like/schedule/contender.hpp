// One kind of device as a place for one section: what must happen before it can be tried, and what has gone wrong.
//
// The steps are: open the device; rehearse, which is a run on the host that lists the kernels; build them. The first
// and the last are slow, so they are jobs for another thread.
#pragma once

#include <atomic>
#include <functional>
#include <future>
#include <string>
#include <string_view>

#include "stan_math_like/opencl/device_list.hpp"
#include "stan_math_like/runtime/device_notes.hpp"
#include "stan_math_like/runtime/placement.hpp"

namespace stan_math_like::detail {

/// No device answers sooner than this, so a section that takes less never leaves the host.
inline constexpr double launch_latency = 20e-6;

/// Whether an earlier run of this program has built the section's kernels.
bool kernels_are_cached(std::string_view section);
void note_kernels_are_cached(std::string_view section);

/// The seconds that a section whose runs take `typical` must spend on the host before anything is done for a device.
double patience(double typical, bool is_accelerator, bool is_open, bool is_warm);

/// When a job ran, and how long it kept the kernel compiler.
struct job_report {
  double started = 0;
  double seconds = 0;
  double compile_seconds = 0;
};

class background_job {
 public:
  /// Whether any thread has one running. Times taken meanwhile mislead: it needs a core, and POCL stops its launches.
  static bool any_running();

  void start(std::function<void()> work);
  bool is_started() const { return outcome_.valid(); }
  bool has_ended() const { return is_over_; }
  /// Waits for the end, and throws what the work threw.
  job_report finish() { return outcome_.get(); }
  void wait() const;

 private:
  std::future<job_report> outcome_;
  std::atomic<bool> is_over_{false};
};

struct contender {
  enum class step { none, opened, rehearsing, rehearsed, built };

  /// Starts the next step, unless that waits for a run.
  void prepare(std::string_view section, std::size_t kind, background_job& job);
  bool is_ruled_out() const { return notes.failed || has_no_work; }

  step reached = step::none;
  int device = default_device;
  device_notes notes;
  bool has_no_work = false;
};

}  // namespace stan_math_like::detail
