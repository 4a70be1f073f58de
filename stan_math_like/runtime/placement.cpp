#include "stan_math_like/runtime/placement.hpp"

#include <optional>
#include <stdexcept>

#include "stan_math_like/support/environment.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

constexpr std::size_t longest_short_array = 16;

constinit thread_local std::optional<side> chosen_side;

device_setting read_device_setting() {
  const std::string_view text = environment("STANFUSE_DEVICE");
  if (text.empty() || text == "auto") return device_setting::automatic;
  if (text == "host") return device_setting::host;
  if (text == "opencl") return device_setting::opencl;
  throw std::invalid_argument(concat("STANFUSE_DEVICE is '", text, "', but must be auto, host or opencl"));
}

}  // namespace

device_setting requested_device() {
  static const device_setting setting = read_device_setting();
  return setting;
}

side current_side() {
  if (!chosen_side) chosen_side = requested_device() == device_setting::opencl ? side::device : side::host;
  return *chosen_side;
}

void set_current_side(side where) { chosen_side = where; }

bool prefers_graph(std::size_t size) {
  return size > longest_short_array || requested_device() == device_setting::opencl;
}

}  // namespace stan_math_like::detail
