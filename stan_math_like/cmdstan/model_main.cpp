#include "stan_math_like/cmdstan/model_main.hpp"

#include <cstdio>
#include <exception>
#include <new>
#include <string>
#include <vector>

#include "stan_math_like/cmdstan/on_ranks.hpp"
#include "stan_math_like/platform/environment.hpp"
#include "stan_math_like/platform/output_file.hpp"
#include "stan_math_like/platform/process.hpp"
#include "stan_math_like/support/text.hpp"

int stan_math_like::model_main(int count, char** words, model_factory make) {
  detail::finish_writes_before_stopping();
  // `stanfuse` cannot pass on a SIGKILL, and a run that outlived it would hold the files that are to be resumed.
  if (detail::environment("STANFUSE_STOP_WITH_PARENT") == "1") detail::stop_with_parent();
  // One call of the C library is one locked write, so the lines of chains do not mix.
  const auto print_line = [](std::string_view text) {
    std::fputs(detail::concat(text, '\n').c_str(), stdout);
    std::fflush(stdout);
  };
  try {
    detail::run_model_command_on_ranks(words[0], std::vector<std::string>(words + 1, words + count), make, print_line);
    return 0;
  } catch (const std::bad_alloc&) {
    std::fputs("Error: out of memory\n", stderr);
  } catch (const std::exception& failure) {
    std::fflush(stdout);
    std::fprintf(stderr, "Error: %s\n", failure.what());
  }
  return 1;
}
