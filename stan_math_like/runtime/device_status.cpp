#include "stan_math_like/runtime/device_status.hpp"

#include <cstdio>
#include <stdexcept>

#include "stan_math_like/opencl/device_room.hpp"
#include "stan_math_like/platform/context_state.hpp"
#include "stan_math_like/runtime/device_notes.hpp"
#include "stan_math_like/runtime/placement.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

void move_to_host(std::string_view cause) {
  if (device_notes* const notes = current_placement().notes) {
    const std::lock_guard hold(notes->lock);
    notes->cause = cause;
    notes->failed = true;
  } else {
    current_context().device_failed = true;
  }
  if (!current_context().has_warned_of_device.exchange(true))
    std::fputs(concat("stanfuse: ", cause, "; running on the host\n").c_str(), stderr);
}

}  // namespace

bool device_is_usable() {
  const device_notes* const notes = current_placement().notes;
  return !current_context().device_failed.load(std::memory_order_relaxed) && (notes == nullptr || !notes->failed);
}

void report_device_failure(std::string_view cause) {
  if (current_settings().device == device_setting::opencl) {
    throw std::runtime_error(concat(name_of_setting("STANFUSE_DEVICE", "device", "opencl"), " is opencl, but ", cause));
  }
  if (const device_notes* const notes = current_placement().notes; notes != nullptr && notes->is_pinned)
    throw std::runtime_error(concat("the schedule pins a section to a device, but ", cause));
  move_to_host(cause);
}

void report_device_failure(const device_error& error) {
  dynamic_cast<const device_full*>(&error) != nullptr ? move_to_host(error.what())
                                                      : report_device_failure(error.what());
}

}  // namespace stan_math_like::detail
