#include "stan_math_like/platform/settings.hpp"

#include <charconv>
#include <stdexcept>

#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {

device_setting device_of_environment() {
  const std::string_view text = environment("STANFUSE_DEVICE");
  if (text.empty() || text == "auto") return device_setting::automatic;
  if (text == "host") return device_setting::host;
  if (text == "opencl") return device_setting::opencl;
  throw std::invalid_argument(concat("STANFUSE_DEVICE is '", text, "', but must be auto, host or opencl"));
}

int threads_of_environment() {
  const std::string_view text = environment("STAN_NUM_THREADS");
  if (text.empty() || text == "-1") return 0;
  int count = 0;
  if (std::from_chars(text.begin(), text.end(), count).ptr != text.end() || count < 1) {
    throw std::invalid_argument(concat("STAN_NUM_THREADS is '", text, "', but must be a positive integer or -1"));
  }
  return count;
}

bool trials_of_environment() {
  const std::string_view text = environment("STANFUSE_TRIALS");
  if (text.empty() || text == "auto" || text == "all") return text == "all";
  throw std::invalid_argument(concat("STANFUSE_TRIALS is '", text, "', but must be auto or all"));
}

std::string name_of_setting(const char* variable, std::string_view member, std::string_view value) {
  return environment(variable) == value ? variable : concat("the context's ", member);
}

}  // namespace stan_math_like::detail
