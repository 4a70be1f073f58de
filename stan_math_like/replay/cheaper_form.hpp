// Records a small function with its loops lifted and then without, and keeps the form that should replay faster.
//
// Unlifted, iterations share what they have in common, and short sweeps need no start. The choice rests on counts and
// never on the clock, so all threads and all runs make the same one.
#pragma once

#include <memory>

#include "stan_math_like/record/replay.hpp"
#include "stan_math_like/support/function_ref.hpp"

namespace stan_math_like::detail {

using recording_test = function_ref<bool(const recording& finished)>;
/// Gives null if the recording is not wanted.
using tracer = function_ref<std::unique_ptr<replay>(const recording_options& options, recording_test is_wanted)>;

std::unique_ptr<replay> trace_cheaper_form(recording_options options, tracer trace);

}  // namespace stan_math_like::detail
