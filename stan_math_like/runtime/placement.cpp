#include "stan_math_like/runtime/placement.hpp"

#include <atomic>
#include <optional>
#include <stdexcept>

#include "stan_math_like/opencl/device_list.hpp"
#include "stan_math_like/support/environment.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

constexpr std::size_t longest_short_array = 16;

constinit thread_local std::optional<side> chosen_side;
constinit thread_local device_notes* chosen_notes = nullptr;
constinit thread_local bool choice_is_final = false;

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

device_setting requested_device() { return setting_in_force().load(std::memory_order_relaxed); }
void request_device(device_setting setting) { setting_in_force() = setting; }

side current_side() {
  if (!chosen_side) chosen_side = requested_device() == device_setting::opencl ? side::device : side::host;
  return *chosen_side;
}

placement current_placement() { return {current_side(), current_device(), chosen_notes, choice_is_final}; }

void set_placement(const placement& next) {
  chosen_side = next.where;
  current_device() = next.device;
  chosen_notes = next.notes;
  choice_is_final = next.is_final;
}

bool prefers_graph(std::size_t size) {
  return size > longest_short_array || requested_device() == device_setting::opencl;
}

}  // namespace stan_math_like::detail
