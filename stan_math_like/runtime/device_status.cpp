#include "stan_math_like/runtime/device_status.hpp"

#include <atomic>
#include <cstdio>
#include <stdexcept>

#include "stan_math_like/runtime/placement.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

std::atomic<bool> device_failed{false};

}  // namespace

bool device_is_usable() { return !device_failed.load(std::memory_order_relaxed); }

void report_device_failure(std::string_view cause) {
  if (requested_device() == device_setting::opencl) {
    throw std::runtime_error(concat("STANFUSE_DEVICE is opencl, but ", cause));
  }
  if (!device_failed.exchange(true)) std::fputs(concat("stanfuse: ", cause, "; running on the host\n").c_str(), stderr);
}

}  // namespace stan_math_like::detail
