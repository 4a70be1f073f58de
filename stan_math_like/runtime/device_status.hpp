// Whether the device can still be used, and what happens when it cannot.
#pragma once

#include <string_view>

namespace stan_math_like::detail {

/// False from the first failure on.
bool device_is_usable();

/// Throws std::runtime_error if the user demanded the device. Otherwise all work moves to the host, with one warning.
void report_device_failure(std::string_view cause);

}  // namespace stan_math_like::detail
