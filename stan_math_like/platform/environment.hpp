// What the process may use of the machine: a folder for caches, and cores.
#pragma once

#include <string>
#include <string_view>

namespace stan_math_like::detail {

/// The value of an environment variable; empty if it is not set.
std::string_view environment(const char* name);

/// Sets a variable that is not set yet. Only for a library that takes a setting in no other way, before it is loaded.
void suggest_environment(const char* name, const std::string& value);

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

/// The least of the affinity mask and the container's CPU quota. The ranks on one machine divide its cores.
int usable_cores();

}  // namespace stan_math_like::detail
