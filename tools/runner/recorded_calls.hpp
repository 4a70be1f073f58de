// A call of a container function while a recording is made. One that cannot be traced becomes a step on the tape.
#pragma once

#include "tools/runner/library.hpp"

namespace stan_math_like::detail::runner {

/// For a function that reads no context, so that a recorded step may call it after the run that met it.
value call_pure(const user_function& function, value_span leading, value_span rest);

/// `function` must last as long as the model.
value record_call(const expr& call, const callee& function, context& c, kept_terms kept, value_span arguments);

}  // namespace stan_math_like::detail::runner
