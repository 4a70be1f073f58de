// A call of a container function while a recording is made. One that cannot be traced becomes a step on the tape.
#pragma once

#include "tools/runner/library.hpp"

namespace stan_math_like::detail::runner {

/// `function` must last as long as the model.
value record_call(const expr& call, const callee& function, context& c, kept_terms kept, value_span arguments);

}  // namespace stan_math_like::detail::runner
