// The record of single passes, from which `chrome_trace` is made.
#pragma once

#include "stan_math_like/schedule/section_record.hpp"

namespace stan_math_like::detail {

bool is_tracing();

/// Adds to the calling thread's record. The event that fills the trace ends it.
void add_trace_event(const trace_event& event);

}  // namespace stan_math_like::detail
