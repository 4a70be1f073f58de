// What the process may use of the machine: a folder for caches, and cores.
#pragma once

#include <string>
#include <string_view>

namespace stan_math_like::detail {

/// The value of an environment variable; empty if it is not set.
std::string_view environment(const char* name);

/// The user's private cache folder `part`, made if need be. It lies under STANFUSE_CACHE_DIR, else under
/// $XDG_CACHE_HOME/stanfuse, else ~/.cache/stanfuse. Where that cannot be written, a temporary folder serves.
std::string cache_folder(std::string_view part);

/// Replaces a file so that a reader sees the old content or the new, never a part. Returns false on failure.
bool write_atomically(const std::string& path, std::string_view content);

/// How many processes `mpirun` started on this machine, or 1 if it did not start this one.
int ranks_on_this_machine();

/// Cores' worth of CPU time that the process's control group and those above it allow, or 0 for no limit. `root`
/// stands before /proc and /sys.
int quota_cores(const std::string& root = "");

/// The most threads to keep busy: the least of the affinity mask, the container's CPU quota and STAN_NUM_THREADS. The
/// ranks on one machine divide its cores.
int thread_limit();

/// Marks a thread as running a chain, so that array work spreads only over the cores that chains leave free.
class core_claim {
 public:
  core_claim();
  ~core_claim();
  core_claim(const core_claim&) = delete;
  core_claim& operator=(const core_claim&) = delete;

  /// The claims now held.
  static int count();
  /// Whether some core runs no chain.
  static bool any_free();
  /// From now on the chains count as one, since all but one of them wait.
  static void take_turns();
};

/// Cores for the helpers of one parallel loop. Chains and helpers together stay within `thread_limit`.
class core_loan {
 public:
  /// Takes as many as are free, up to `wanted` and up to `share`. A forked child gets none, since it has no workers.
  explicit core_loan(int wanted);
  ~core_loan();
  core_loan(const core_loan&) = delete;
  core_loan& operator=(const core_loan&) = delete;

  int cores() const { return cores_; }
  /// One chain's part of the cores that run no chain, rounded up.
  int share() const { return share_; }

 private:
  int share_ = 0;
  int cores_ = 0;
};

}  // namespace stan_math_like::detail
