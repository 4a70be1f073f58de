#include "stan_math_like/support/environment.hpp"

#include <sched.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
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

std::atomic<int> claimed_cores{0};

/// Caches hold code that we run, so a folder that belongs to someone else is never used.
bool make_private(const fs::path& folder) {
  std::error_code ignored;
  fs::create_directories(folder.parent_path(), ignored);
  ::mkdir(folder.c_str(), 0700);
  struct stat status {};
  return ::stat(folder.c_str(), &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == ::geteuid() &&
         ::access(folder.c_str(), W_OK | X_OK) == 0;
}

fs::path preferred_cache() {
  if (const auto chosen = environment("STANFUSE_CACHE_DIR"); !chosen.empty()) return fs::absolute(chosen);
  if (const auto base = environment("XDG_CACHE_HOME"); !base.empty()) return fs::path(base) / "stanfuse";
  if (const auto home = environment("HOME"); !home.empty()) return fs::path(home) / ".cache/stanfuse";
  return {};
}

/// Cores' worth of CPU time that the control group allows (version 2, then version 1), or 0 for no limit.
int quota_cores() {
  double quota = 0;
  double period = 0;
  if (!(std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period)) {
    std::ifstream("/sys/fs/cgroup/cpu/cpu.cfs_quota_us") >> quota;
    std::ifstream("/sys/fs/cgroup/cpu/cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? static_cast<int>(std::ceil(quota / period)) : 0;
}

/// STAN_NUM_THREADS, or 0 for no limit.
int requested_threads() {
  const std::string_view text = environment("STAN_NUM_THREADS");
  if (text.empty() || text == "-1") return 0;
  int count = 0;
  if (std::from_chars(text.begin(), text.end(), count).ptr != text.end() || count < 1) {
    throw std::invalid_argument(concat("STAN_NUM_THREADS is '", text, "', but must be a positive integer or -1"));
  }
  return count;
}

}  // namespace

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string cache_folder(std::string_view part) {
  for (const fs::path& root : {preferred_cache(), fs::temp_directory_path() / concat("stanfuse-", ::geteuid())}) {
    if (!root.empty() && make_private(root) && make_private(root / part)) return root / part;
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

int thread_limit() {
  static const int limit = [] {
    cpu_set_t allowed;
    int cores = ::sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
    for (const int bound : {quota_cores(), requested_threads()}) {
      if (bound > 0) cores = std::min(cores, bound);
    }
    return cores;
  }();
  return limit;
}

core_claim::core_claim() { ++claimed_cores; }
core_claim::~core_claim() { --claimed_cores; }
bool core_claim::any_free() { return std::max(1, claimed_cores.load(std::memory_order_relaxed)) < thread_limit(); }

}  // namespace stan_math_like::detail
