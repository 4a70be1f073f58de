// This process, and the programs that it runs. No shell stands between, so a word stays one word whatever it holds.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace stan_math_like::detail {

/// Opens the running executable, even once that has been replaced.
inline constexpr const char* own_executable = "/proc/self/exe";

long process_id();
bool errors_go_to_a_terminal();
/// Raises the limit on open files towards `wanted`, as far as the system lets it, and returns the limit.
std::size_t allow_open_files(std::size_t wanted);

/// From now on, a child calls `handler` as it is forked. False if that cannot be arranged.
bool in_forked_children(void (*handler)());
/// From now on, the parent's end stops this process too.
void stop_with_parent();
/// Ends the process as `signal` does when it has no handler.
void die_of(int signal);

struct process_result {
  int exit_code = 0;
  /// The signal that ended it, or 0.
  int signal = 0;

  bool succeeded() const { return exit_code == 0 && signal == 0; }
  /// Throws std::runtime_error if a signal ended `what`.
  void refuse_signal(std::string_view what) const;
};

/// Variables that a child gets in place of ours, or beside them.
using child_variables = std::map<std::string, std::string>;

/// Runs `words`, looking the first one up in PATH, and hands over each line that it writes to either stream. While it
/// runs, Ctrl-C and SIGTERM go to it instead of ending us. Throws std::runtime_error if it cannot be started.
process_result run_process(const std::vector<std::string>& words, const std::function<void(std::string_view)>& on_line,
                           const child_variables& variables = {});

/// Thrown once a child has stopped at the user's signal, so that temporary files are removed before we stop too.
struct interruption {
  int signal;
};

/// Throws `interruption` if a signal was passed on to a child.
void stop_if_interrupted();

bool is_on_path(std::string_view program);

}  // namespace stan_math_like::detail
