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

precision_setting precision_of_environment() {
  const std::string_view text = environment("STANFUSE_PRECISION");
  if (text.empty() || text == "double") return precision_setting::doubles;
  if (text == "single") return precision_setting::singles;
  if (text == "auto") return precision_setting::automatic;
  throw std::invalid_argument(concat("STANFUSE_PRECISION is '", text, "', but must be double, single or auto"));
}

switch_setting switch_of_environment(const char* variable) {
  const std::string_view text = environment(variable);
  if (text.empty() || text == "auto") return switch_setting::automatic;
  if (text == "0" || text == "1") return text == "1" ? switch_setting::on : switch_setting::off;
  throw std::invalid_argument(concat(variable, " is '", text, "', but must be auto, 0 or 1"));
}

std::size_t device_memory_of_environment() {
  const std::string_view text = environment("STANFUSE_DEVICE_MEMORY");
  if (text.empty()) return 0;
  const std::size_t unit = std::string_view("KMG").find(text.back());
  const char* const end = text.end() - (unit == std::string_view::npos ? 0 : 1);
  const std::size_t shift = unit == std::string_view::npos ? 0 : 10 * (unit + 1);
  std::size_t count = 0;
  if (std::from_chars(text.begin(), end, count).ptr != end || count == 0 || count << shift >> shift != count) {
    throw std::invalid_argument(
        concat("STANFUSE_DEVICE_MEMORY is '", text, "', but must be a number of bytes, as in 500000, 512M or 6G"));
  }
  return count << shift;
}

std::string name_of_setting(const char* variable, std::string_view member, std::string_view value) {
  return environment(variable) == value ? variable : concat("the context's ", member);
}

}  // namespace stan_math_like::detail
