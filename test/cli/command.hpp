// Runs the `stanfuse` command as a user does.
#pragma once

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <thread>
#include <vector>

#include "test/infer/files.hpp"

namespace stan_math_like::detail::test {

namespace fs = std::filesystem;
using words = std::vector<std::string>;

inline constexpr const char* coin_program = R"(
data { int<lower=0> N; array[N] int<lower=0, upper=1> y; }
parameters { real<lower=0, upper=1> theta; }
model { profile("flips") { y ~ bernoulli(theta); } }
generated quantities { real odds = theta / (1 - theta); }
)";

class Command : public testing::Test {
 protected:
  static void SetUpTestSuite() {
    cache = std::make_unique<test_folder>();
    ::setenv("STANFUSE_CACHE_DIR", cache->path("cache").c_str(), 1);
  }
  static void TearDownTestSuite() { cache.reset(); }

  /// Starts a program in the test's folder, with its two streams going to the files `out` and `err`. With a
  /// `terminal`, that is its standard error, and it leads a process group.
  pid_t start(words command, const char* terminal = nullptr) const {
    std::vector<char*> pointers;
    for (std::string& word : command) pointers.push_back(word.data());
    pointers.push_back(nullptr);
    posix_spawn_file_actions_t actions;
    ::posix_spawn_file_actions_init(&actions);
    ::posix_spawn_file_actions_addchdir_np(&actions, folder.path("").c_str());
    ::posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "out", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    ::posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, terminal != nullptr ? terminal : "err",
                                       O_RDWR | O_CREAT | O_TRUNC, 0600);
    posix_spawnattr_t attributes;
    ::posix_spawnattr_init(&attributes);
    if (terminal != nullptr) ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF);
    sigset_t signals;
    ::sigfillset(&signals);
    ::posix_spawnattr_setsigdefault(&attributes, &signals);
    pid_t child = 0;
    EXPECT_EQ(::posix_spawn(&child, pointers[0], &actions, &attributes, pointers.data(), environ), 0);
    ::posix_spawn_file_actions_destroy(&actions);
    return child;
  }

  /// The exit code, or minus the signal.
  static int wait_for(pid_t child) {
    int status = 0;
    ::waitpid(child, &status, 0);
    return WIFSIGNALED(status) ? -WTERMSIG(status) : WEXITSTATUS(status);
  }

  /// Returns early if the child ends. Only the size is asked for: a file can grow faster than a reader reaches its end.
  void wait_for_size(const std::string& name, std::uintmax_t bytes, pid_t child) const {
    for (std::error_code missing; fs::file_size(folder.path(name), missing) < bytes || missing;) {
      siginfo_t state{};
      ::waitid(P_PID, child, &state, WEXITED | WNOHANG | WNOWAIT);
      if (state.si_pid != 0) return;
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
  }

  int stanfuse(words arguments) const {
    arguments.insert(arguments.begin(), command);
    return wait_for(start(arguments));
  }
  std::string out() const { return folder.read("out"); }
  std::string err() const { return folder.read("err"); }

  static inline std::unique_ptr<test_folder> cache;
  const std::string command = fs::absolute(STANFUSE_BUILD_DIR "/bin/stanfuse");
  test_folder folder;
  const std::string program = fs::path(folder.write("my $coin's.stan", coin_program)).filename();
  const std::string data = folder.write("data.json", R"({"N": 8, "y": [0, 1, 0, 0, 0, 0, 1, 0]})");
};

}  // namespace stan_math_like::detail::test
