// Between variables and the thread's recording.
#pragma once

#include "stan_math_like/record/recording.hpp"
#include "stan_math_like/rev/var.hpp"

namespace stan_math_like::detail {

inline recorded_value to_recorded(var x) { return {x.carried(), x.id()}; }
inline var from_recorded(recorded_value x) { return {x.constant, x.id}; }

var operate_on_traced(op code, var a, var b);

/// `a` where `condition` is non-zero, else `b`, with no decision.
var select_traced(scalar_id condition, var a, var b);

}  // namespace stan_math_like::detail
