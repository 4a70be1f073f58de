// Runs another program, with no shell between, so that a word stays one word whatever it holds.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace stan_math_like::detail::cli {

struct process_result {
  int exit_code = 0;
  /// The signal that ended it, or 0.
  int signal = 0;

  bool succeeded() const { return exit_code == 0 && signal == 0; }
};

/// Runs `words`, looking the first one up in PATH, and hands over each line that it writes to either stream. While it
/// runs, Ctrl-C and SIGTERM go to it instead of ending us. Throws std::runtime_error if it cannot be started.
process_result run_process(const std::vector<std::string>& words, const std::function<void(std::string_view)>& on_line);

/// Thrown once a child has stopped at the user's signal, so that temporary files are removed before we stop too.
struct interruption {
  int signal;
};

/// Throws `interruption` if a signal was passed on to a child.
void stop_if_interrupted();

bool is_on_path(std::string_view program);

}  // namespace stan_math_like::detail::cli
