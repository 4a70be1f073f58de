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

/// The most threads to keep busy: the least of the affinity mask, the container's CPU quota and STAN_NUM_THREADS.
int thread_limit();

/// Marks a thread as running a chain, so that array work spreads only over the cores that chains leave free.
class core_claim {
 public:
  core_claim();
  ~core_claim();
  core_claim(const core_claim&) = delete;
  core_claim& operator=(const core_claim&) = delete;

  /// Whether some core runs no chain.
  static bool any_free();
};

}  // namespace stan_math_like::detail
