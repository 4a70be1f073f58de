#include "stan_math_like/runtime/placement.hpp"

#include <atomic>
#include <stdexcept>

#include "stan_math_like/platform/environment.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

constexpr std::size_t longest_short_array = 16;

device_setting read_device_setting() {
  const std::string_view text = environment("STANFUSE_DEVICE");
  if (text.empty() || text == "auto") return device_setting::automatic;
  if (text == "host") return device_setting::host;
  if (text == "opencl") return device_setting::opencl;
  throw std::invalid_argument(concat("STANFUSE_DEVICE is '", text, "', but must be auto, host or opencl"));
}

std::atomic<device_setting>& setting_in_force() {
  static std::atomic setting{read_device_setting()};
  return setting;
}

}  // namespace

constinit thread_local thread_placement chosen_placement;

device_setting requested_device() { return setting_in_force().load(std::memory_order_relaxed); }
void request_device(device_setting setting) { setting_in_force() = setting; }

bool prefers_graph(std::size_t size) {
  return size > longest_short_array || requested_device() == device_setting::opencl;
}

}  // namespace stan_math_like::detail
