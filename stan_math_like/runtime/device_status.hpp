// Whether the device can still be used, and what happens when it cannot.
#pragma once

#include <string_view>

namespace stan_math_like::detail {

class device_error;

/// False from the first failure on: for the section in which it happened, or for the context if outside any.
bool device_is_usable();

/// Throws std::runtime_error if the user demanded the device. Otherwise the work moves to the host, and the context
/// warns once.
void report_device_failure(std::string_view cause);
/// The same, but a lack of memory is never an error.
void report_device_failure(const device_error& error);

}  // namespace stan_math_like::detail
