// Makes one recording of a function, and holds it to the tape.
#pragma once

#include <memory>
#include <set>
#include <span>
#include <vector>

#include "stan_math_like/platform/context_state.hpp"
#include "stan_math_like/replay/cheaper_form.hpp"
#include "stan_math_like/support/all_finite.hpp"

namespace stan_math_like::detail {

/// Loosely, since the two add in different orders. A value that the recording took for a constant is NaN.
bool agree(std::span<const double> replayed, std::span<const double> wanted);

/// As the context's settings ask.
recording_options options_in(const context_state& context, std::set<const void*>& lessons);

/// `body` gives the results, and may be called again after a lesson. Null if the recording is not wanted.
std::unique_ptr<replay> trace(std::span<const double> point, function_ref<std::vector<recorded_value>(recording&)> body,
                              const recording_options& given, recording_test is_wanted);

}  // namespace stan_math_like::detail
