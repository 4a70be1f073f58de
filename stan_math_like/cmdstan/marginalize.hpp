// `marginalize=NAME,...`: runs a method on the model with those parameters integrated out, and then checks the
// approximation by importance sampling.
#pragma once

#include "stan_math_like/cmdstan/methods.hpp"

namespace stan_math_like::detail {

void run_marginalized(void (*method)(const method_context&), const method_context& context);

}  // namespace stan_math_like::detail
