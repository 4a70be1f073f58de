#include "stan_math_like/runtime/device_status.hpp"

#include <atomic>
#include <cstdio>
#include <stdexcept>

#include "stan_math_like/runtime/device_notes.hpp"
#include "stan_math_like/runtime/placement.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

std::atomic<bool> device_failed{false};
std::atomic<bool> has_warned{false};

}  // namespace

bool device_is_usable() {
  const device_notes* const notes = current_placement().notes;
  return !device_failed.load(std::memory_order_relaxed) && (notes == nullptr || !notes->failed);
}

void report_device_failure(std::string_view cause) {
  if (requested_device() == device_setting::opencl) {
    throw std::runtime_error(concat("STANFUSE_DEVICE is opencl, but ", cause));
  }
  if (device_notes* const notes = current_placement().notes) {
    if (notes->is_pinned) throw std::runtime_error(concat("the schedule pins a section to a device, but ", cause));
    const std::lock_guard hold(notes->lock);
    notes->cause = cause;
    notes->failed = true;
  } else {
    device_failed = true;
  }
  if (!has_warned.exchange(true)) std::fputs(concat("stanfuse: ", cause, "; running on the host\n").c_str(), stderr);
}

}  // namespace stan_math_like::detail
