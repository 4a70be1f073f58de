// What the threads in one evaluation context share. Each member belongs to the file that is named above it.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "stan_math_like/platform/settings.hpp"
#include "stan_math_like/platform/thread_state.hpp"

namespace stan_math_like::detail {

struct given_schedule {
  /// By a section's name and size class: a device's label, or empty for the host.
  std::map<std::pair<std::string, int>, std::string> labels;
  bool is_pinned = false;
};

struct report_requests;
class run_watch;

struct context_state : std::enable_shared_from_this<context_state> {
  explicit context_state(evaluation_settings given, bool is_default = false);

  const evaluation_settings settings;
  const bool is_the_default;
  /// For the members that are not atomic.
  std::mutex lock;
  /// Its owners are gone. It lasts until each thread has dropped its record.
  std::atomic<bool> has_ended{false};

  // record/run_watch.hpp
  run_watch* watch = nullptr;

  // opencl/device_list.cpp
  std::atomic<bool> knows_device_kinds{false};
  std::vector<std::vector<int>> device_kinds;

  // opencl/group_tuning.cpp, under a lock of its own
  std::map<std::string, std::size_t> group_counts;
  bool group_counts_are_pinned = false;

  // runtime/device_status.cpp
  std::atomic<bool> device_failed{false};
  std::atomic<bool> has_warned_of_device{false};

  // schedule/
  std::optional<given_schedule> schedule;
  std::vector<std::shared_ptr<const thread_record>> records;
  std::shared_ptr<const report_requests> reports;
  std::atomic<bool> is_tracing{false};
  std::atomic<std::size_t> trace_events{0};

  // platform/cores.cpp. Each loop writes here, so these keep off the cache lines that all threads read.
  alignas(64) std::atomic<int> claimed_cores{0};
  std::atomic<int> lent_cores{0};
  std::atomic<bool> chains_take_turns{false};
};

/// Of the threads that have entered no other. It has the environment's settings, and never ends.
context_state& default_context();

inline const evaluation_settings& current_settings() { return current_context().settings; }

}  // namespace stan_math_like::detail
