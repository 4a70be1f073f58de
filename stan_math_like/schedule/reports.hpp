// The files that STANFUSE_SCHEDULE_TO, STANFUSE_PROFILE_TO and STANFUSE_TRACE_TO ask of any program with sections.
#pragma once

#include <string>
#include <string_view>

namespace stan_math_like::detail {

/// Has them written when the process exits. Throws std::invalid_argument now if one of them has no folder to go to.
void arrange_requested_reports();

/// Replaces a file whole, or leaves it as it was and throws std::runtime_error.
void write_report(const std::string& path, std::string_view content);

}  // namespace stan_math_like::detail
