#include "stan_math_like/schedule/contender.hpp"

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <system_error>

#include "stan_math_like/opencl/device_preparation.hpp"
#include "stan_math_like/opencl/device_stage.hpp"
#include "stan_math_like/platform/clock.hpp"
#include "stan_math_like/platform/environment.hpp"
#include "stan_math_like/platform/process.hpp"
#include "stan_math_like/platform/shared_library.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

/// What to expect, in seconds.
struct start_up_costs {
  double opening;
  double building;
};
constexpr start_up_costs on_the_cpu{0.1, 2};
constexpr start_up_costs on_an_accelerator{0.5, 0.5};
constexpr double loading_cached_kernels = 0.02;
constexpr double time_per_start_up_time = 20;
constexpr double runs_in_a_trial = 16;

std::atomic<int> running_jobs{0};

/// A file that exists once this program has built the section's kernels, which are then cached. The program is known
/// by its size, since `stanfuse` runs a new copy each time; a mistake only starts a job early.
std::string warm_marker(std::string_view section) {
  static const std::uintmax_t program_size = [] {
    std::error_code unknown;
    const std::uintmax_t size = std::filesystem::file_size(own_binary() + program_file_ending, unknown);
    return unknown ? std::filesystem::file_size(file_of_own_code(), unknown) : size;
  }();
  return concat(cache_folder("opencl"), "/warm-", std::hash<std::string>{}(concat(program_size, ' ', section)));
}

struct job_end {
  std::atomic<bool>& is_over;
  ~job_end() {
    is_over = true;
    --running_jobs;
  }
};

}  // namespace

bool kernels_are_cached(std::string_view section) {
  std::error_code ignored;
  return std::filesystem::exists(warm_marker(section), ignored);
}

void note_kernels_are_cached(std::string_view section) {
  if (!kernels_are_cached(section)) write_atomically(warm_marker(section), "");
}

double patience(double typical, bool is_accelerator, bool is_open, bool is_warm) {
  const start_up_costs costs = is_accelerator ? on_an_accelerator : on_the_cpu;
  const double start_up = (is_open ? 0 : costs.opening) + (is_warm ? loading_cached_kernels : costs.building);
  if (!is_accelerator) return time_per_start_up_time * (start_up + runs_in_a_trial * typical);
  // The CPU can win only a little from itself. An accelerator's chances grow with the length of a run.
  return start_up * std::max(0.5, time_per_start_up_time * launch_latency / typical);
}

bool background_job::any_running() { return running_jobs.load(std::memory_order_relaxed) > 0; }

void background_job::start(std::function<void()> work) {
  const auto timed = [this, work = std::move(work)] {
    const job_end counted{is_over_};
    const double compiled = device_usage_so_far().compile_seconds;
    const double started = seconds_now();
    work();
    return job_report{started, seconds_now() - started, device_usage_so_far().compile_seconds - compiled};
  };
  is_over_ = false;
  ++running_jobs;
  try {
    outcome_ = std::async(std::launch::async, timed);
  } catch (const std::system_error&) {
    outcome_ = std::async(std::launch::deferred, timed);
    outcome_.wait();  // With no thread to be had, this one does the work.
  }
}

void background_job::wait() const {
  if (is_started()) outcome_.wait();
}

void contender::prepare(std::string_view section, std::size_t kind, background_job& job) {
  if (reached == step::none) {
    device = own_device(kind);
    reached = step::opened;
    if (!device_is_open(device)) return job.start([device = device] { open_device(device); });
  }
  if (reached == step::opened) reached = step::rehearsing;
  if (reached != step::rehearsed) return;
  reached = step::built;
  const std::lock_guard hold(notes.lock);
  job.start([device = device, kernels = std::move(notes.kernels), section] {
    build_kernels(device, kernels);
    note_kernels_are_cached(section);
  });
}

}  // namespace stan_math_like::detail
