// The files that a context's `schedule_to`, `profile_to` and `trace_to` ask for.
#pragma once

#include <string>
#include <string_view>

#include "stan_math_like/platform/thread_state.hpp"

namespace stan_math_like::detail {

/// For the current context. Throws std::invalid_argument now if one of them has no folder to go to. Those of the
/// default context are written when the process exits.
void arrange_requested_reports();
/// Those that were arranged. A failure is only a warning.
void write_requested_reports(context_state& context);

/// Replaces a file whole, or leaves it as it was and throws std::runtime_error.
void write_report(const std::string& path, std::string_view content);

}  // namespace stan_math_like::detail
