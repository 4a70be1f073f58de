#include "stan_math_like/platform/environment.hpp"

#include <sched.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <stdexcept>

#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

namespace fs = std::filesystem;

/// Caches hold code that we run, so a folder that belongs to someone else is never used.
bool make_private(const fs::path& folder) {
  std::error_code ignored;
  fs::create_directories(folder.parent_path(), ignored);
  ::mkdir(folder.c_str(), 0700);
  struct stat status {};
  return ::stat(folder.c_str(), &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == ::geteuid() &&
         ::access(folder.c_str(), W_OK | X_OK) == 0;
}

/// What others may have written into is not used either; what they could only read is closed to them.
bool keep_to_owner(const fs::path& folder) {
  struct stat status {};
  if (::stat(folder.c_str(), &status) != 0 || (status.st_mode & (S_IWGRP | S_IWOTH)) != 0) return false;
  return (status.st_mode & (S_IRWXG | S_IRWXO)) == 0 || ::chmod(folder.c_str(), S_IRWXU) == 0;
}

fs::path preferred_cache() {
  if (const auto chosen = environment("STANFUSE_CACHE_DIR"); !chosen.empty()) return fs::absolute(chosen);
  if (const auto base = environment("XDG_CACHE_HOME"); !base.empty()) return fs::path(base) / "stanfuse";
  if (const auto home = environment("HOME"); !home.empty()) return fs::path(home) / ".cache/stanfuse";
  return {};
}

/// The quota of one control group (version 2, then version 1), or 0.
int quota_of_group(const fs::path& group) {
  double quota = 0;
  double period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? static_cast<int>(std::ceil(quota / period)) : 0;
}

/// Of two limits, where 0 is none.
int tighter(int a, int b) { return a == 0 || b == 0 ? a + b : std::min(a, b); }

int cores_allowed_to(pid_t process) {
  cpu_set_t allowed;
  return ::sched_getaffinity(process, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

}  // namespace

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

void suggest_environment(const char* name, const std::string& value) { ::setenv(name, value.c_str(), 0); }

std::string cache_folder(std::string_view part) {
  std::error_code no_temporary;
  const fs::path spare = fs::temp_directory_path(no_temporary) / concat("stanfuse-", ::geteuid());
  for (const fs::path& root : {preferred_cache(), no_temporary ? fs::path() : spare}) {
    if (!root.empty() && make_private(root) && make_private(root / part) && keep_to_owner(root / part)) {
      return root / part;
    }
  }
  throw std::runtime_error("no cache folder can be written: set STANFUSE_CACHE_DIR to a folder of your own");
}

bool write_atomically(const std::string& path, std::string_view content) {
  const std::string draft = concat(path, '.', ::gettid(), ".part");
  std::ofstream file(draft, std::ios::binary);
  file << content;
  file.close();
  if (file && std::rename(draft.c_str(), path.c_str()) == 0) return true;
  std::remove(draft.c_str());
  return false;
}

int ranks_on_this_machine() {
  const std::string_view text = environment("OMPI_COMM_WORLD_LOCAL_SIZE");
  int count = 1;
  std::from_chars(text.begin(), text.end(), count);
  return std::max(count, 1);
}

int quota_cores(const std::string& root) {
  int cores = 0;
  std::ifstream groups(root + "/proc/self/cgroup");
  // A line is NUMBER:CONTROLLERS:PATH, with no controllers in version 2.
  for (std::string number, controllers, path;
       std::getline(std::getline(std::getline(groups, number, ':'), controllers, ':'), path);) {
    if (!controllers.empty() && concat(',', controllers, ',').find(",cpu,") == std::string::npos) continue;
    // A container may see its own group at the top, under a path that names it from outside.
    fs::path group = root + (controllers.empty() ? "/sys/fs/cgroup" : "/sys/fs/cgroup/cpu");
    cores = tighter(cores, quota_of_group(group));
    for (const fs::path& part : fs::path(path).relative_path()) cores = tighter(cores, quota_of_group(group /= part));
  }
  return cores;
}

int usable_cores() {
  static const int limit = [] {
    // `mpirun` binds each rank to a part of the cores that it has itself, and the parts may overlap.
    const int ranks = ranks_on_this_machine();
    const int own = cores_allowed_to(0);
    const int machine = tighter(ranks > 1 ? std::max(own, cores_allowed_to(::getppid())) : own, quota_cores());
    return std::clamp(machine / ranks, 1, own);
  }();
  return limit;
}

}  // namespace stan_math_like::detail
