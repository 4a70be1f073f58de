#include "stan_math_like/platform/process.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <sstream>
#include <stdexcept>

#include "stan_math_like/platform/environment.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

std::atomic<pid_t> running_child{0};
std::atomic<int> passed_signal{0};

/// A terminal sends its signals to the child itself, and a second copy would cut its last write short.
void pass_signal_on(int signal, siginfo_t* origin, void* /*context*/) {
  passed_signal = signal;
  if (origin->si_code != SI_KERNEL) ::kill(running_child, signal);
}

class signal_forwarding {
 public:
  explicit signal_forwarding(pid_t child) {
    running_child = child;
    struct sigaction action {};
    action.sa_sigaction = pass_signal_on;
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    for (std::size_t i = 0; i < signals.size(); ++i) {
      ::sigaction(signals[i], nullptr, &before_[i]);
      if (before_[i].sa_handler != SIG_IGN) ::sigaction(signals[i], &action, nullptr);
    }
  }
  ~signal_forwarding() {
    for (std::size_t i = 0; i < signals.size(); ++i) ::sigaction(signals[i], &before_[i], nullptr);
  }
  signal_forwarding(const signal_forwarding&) = delete;
  signal_forwarding& operator=(const signal_forwarding&) = delete;

 private:
  static constexpr std::array signals{SIGINT, SIGTERM, SIGHUP};
  std::array<struct sigaction, signals.size()> before_{};
};

std::vector<std::string> environment_with(const child_variables& variables) {
  std::vector<std::string> entries;
  for (char** next = environ; *next != nullptr; ++next) {
    if (!variables.contains({*next, std::strcspn(*next, "=")})) entries.emplace_back(*next);
  }
  for (const auto& [name, value] : variables) entries.push_back(concat(name, '=', value));
  return entries;
}

std::vector<char*> pointers_to(std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  for (std::size_t i = 0; i < texts.size(); ++i) pointers[i] = texts[i].data();
  return pointers;
}

/// Returns 0 or an errno.
int spawn_writing_to(int descriptor, std::vector<std::string> words, std::vector<std::string> entries, pid_t& child) {
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO})
    ::posix_spawn_file_actions_adddup2(&actions, descriptor, stream);
  const int error = ::posix_spawnp(&child, words[0].c_str(), &actions, nullptr, pointers_to(words).data(),
                                   pointers_to(entries).data());
  ::posix_spawn_file_actions_destroy(&actions);
  return error;
}

void read_lines(int descriptor, const std::function<void(std::string_view)>& on_line) {
  std::string text;
  std::array<char, 4096> block{};
  for (ssize_t count = 0; (count = ::read(descriptor, block.data(), block.size())) > 0;) {
    for (const char letter : std::string_view(block.data(), count)) {
      if (letter != '\n') {
        text += letter;
        continue;
      }
      on_line(text);
      text.clear();
    }
  }
  if (!text.empty()) on_line(text);
}

}  // namespace

std::size_t allow_open_files(std::size_t wanted) {
  rlimit files{};
  if (getrlimit(RLIMIT_NOFILE, &files) != 0) return 0;
  const rlimit raised{std::clamp<rlim_t>(wanted, files.rlim_cur, files.rlim_max), files.rlim_max};
  return setrlimit(RLIMIT_NOFILE, &raised) == 0 ? raised.rlim_cur : files.rlim_cur;
}

long process_id() { return ::getpid(); }
bool errors_go_to_a_terminal() { return ::isatty(STDERR_FILENO) != 0; }
bool in_forked_children(void (*handler)()) { return ::pthread_atfork(nullptr, nullptr, handler) == 0; }
void stop_with_parent() { ::prctl(PR_SET_PDEATHSIG, SIGTERM); }

void die_of(int signal) {
  std::signal(signal, SIG_DFL);
  ::kill(::getpid(), signal);
}

void process_result::refuse_signal(std::string_view what) const {
  if (signal != 0) throw std::runtime_error(concat(what, " was stopped by a signal: ", ::strsignal(signal)));
}

process_result run_process(const std::vector<std::string>& words, const std::function<void(std::string_view)>& on_line,
                           const child_variables& variables) {
  std::array<int, 2> ends{-1, -1};
  pid_t child = 0;
  const int error = ::pipe2(ends.data(), O_CLOEXEC) != 0
                        ? errno
                        : spawn_writing_to(ends[1], words, environment_with(variables), child);
  ::close(ends[1]);
  if (error != 0) {
    ::close(ends[0]);
    throw std::runtime_error(concat("cannot run '", words[0], "': ", std::strerror(error)));
  }
  const signal_forwarding forwarding(child);
  read_lines(ends[0], on_line);
  ::close(ends[0]);
  int status = 0;
  ::waitpid(child, &status, 0);
  return WIFSIGNALED(status) ? process_result{0, WTERMSIG(status)} : process_result{WEXITSTATUS(status), 0};
}

void stop_if_interrupted() {
  if (passed_signal != 0) throw interruption{passed_signal};
}

bool is_on_path(std::string_view program) {
  std::istringstream folders{std::string(environment("PATH"))};
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (::access(concat(folder, '/', program).c_str(), X_OK) == 0) return true;
  }
  return false;
}

}  // namespace stan_math_like::detail
